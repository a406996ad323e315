import { Play, Power } from 'lucide-react'
import { type ReactNode, useRef } from 'react'
import { Status } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { plural } from '../components/format.ts'
import { Switch } from '../components/toggles.tsx'
import { useArmed } from '../requests/arming.ts'
import { act } from '../store/commands.ts'
import { useApp } from '../store/state.ts'

/** Armed like an allowing button: it takes the kill switch's place, and a double click must not undo that. */
function EnableButton(): ReactNode {
  const button = useRef<HTMLButtonElement>(null)
  const armed = useArmed(button, 'enable')
  return (
    <Button
      ref={button}
      variant="primary"
      icon={Play}
      disabled={!armed}
      onClick={() => act('killSwitch.enable')}
    >
      Enable
    </Button>
  )
}

export function TopBar(): ReactNode {
  const { disabled, strict, connected, waiting } = useApp((state) => ({
    disabled: state.disabled !== null,
    strict: state.settings.strictApprovals,
    connected: state.clients.filter((client) => client.connected).length,
    waiting: state.requests.length,
  }))
  const summary = [
    waiting > 0 && `${plural(waiting, 'request')} waiting`,
    `${plural(connected, 'client')} connected`,
  ]
  return (
    <header className="top-bar" data-disabled={disabled || undefined}>
      <p className="top-bar-state" role="status">
        <Status tone={disabled ? 'failure' : waiting ? 'warning' : 'success'}>
          <strong>{disabled ? 'Disabled' : 'On'}</strong>
        </Status>
        <span className="muted truncate">
          {disabled ? 'Every call is refused' : summary.filter(Boolean).join(' · ')}
        </span>
      </p>
      <Switch label="Strict approvals" checked={strict} onChange={(on) => act('strict.set', { on })} />
      {disabled ? (
        <EnableButton />
      ) : (
        <Button variant="danger" icon={Power} onClick={() => act('killSwitch.disable')}>
          Disable everything
        </Button>
      )}
    </header>
  )
}
