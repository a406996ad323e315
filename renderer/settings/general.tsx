import type { ReactNode } from 'react'
import { Badge } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { plural } from '../components/format.ts'
import { Card, Row, Section } from '../components/layout.tsx'
import { Switch } from '../components/toggles.tsx'
import { act } from '../store/commands.ts'
import { navigate } from '../store/route.ts'
import { useApp } from '../store/state.ts'

export function General(): ReactNode {
  const { shortcut, isShortcutCertain, startAtLogin } = useApp((state) => state.desktop)
  const strict = useApp((state) => state.settings.strictApprovals)
  const entries = useApp((state) => state.allowlist.length)
  const modifier = useApp((state) => (state.app.platform === 'darwin' ? 'Cmd' : 'Ctrl'))
  const reach = isShortcutCertain
    ? 'Works in any program.'
    : 'A Wayland desktop can refuse it without saying so. Try it once.'
  return (
    <Section title="General">
      <Card>
        <Row
          title="Ask before writes and commands"
          detail="Also in allowed folders. This is the switch at the top of every page, and in the tray."
          actions={
            <Badge tone={strict ? 'success' : 'neutral'}>{strict ? 'Strict is on' : 'Strict is off'}</Badge>
          }
        />
        <Row
          title="Standing rules"
          detail={`${plural(entries, 'entry', 'entries')} on the allowlist.`}
          actions={
            <Button size="small" onClick={() => navigate('allowlist')}>
              Edit rules
            </Button>
          }
        />
        <Row
          title="Start at login"
          detail="Starts in the tray, without opening this window."
          actions={
            <Switch
              label="Start at login"
              hideLabel
              checked={startAtLogin}
              onChange={(on) => act('desktop.startAtLogin', { on })}
            />
          }
        />
        <Row
          title="Kill switch shortcut"
          detail={
            <>
              {shortcut ? reach : 'This desktop did not grant one.'} In a terminal,{' '}
              <code>drawbridge disable</code> works even if the app hangs.
            </>
          }
          actions={shortcut && <kbd>{shortcut.replace(/CommandOrControl|CmdOrCtrl/, modifier)}</kbd>}
        />
        <Row
          title="Quit Drawbridge"
          detail="Ends every job, server, run and grant. Closing the window leaves them going. Desktop apps stay open."
          actions={
            <Button size="small" onClick={() => act('desktop.quit')}>
              Quit
            </Button>
          }
        />
      </Card>
    </Section>
  )
}
