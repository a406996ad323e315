// The clients found on this computer, each with the button that connects it.
import { AppWindow, Check, CodeXml, type LucideIcon, SquareTerminal } from 'lucide-react'
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react'
import type { AppId, AppView, Change } from '../../preload/contract/onboarding.ts'
import { Badge } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { Inert, Path } from '../components/inert.tsx'
import { Card, List, Row } from '../components/layout.tsx'
import { ErrorState, Loading } from '../components/states.tsx'
import { type Query, useQuery } from '../store/commands.ts'
import { useApp } from '../store/state.ts'
import { ChangeDialog } from './change-dialog.tsx'
import styles from './onboarding.module.css'
import { OwnToolsLabel } from './own-tools.tsx'
import { ownToolsOf } from './own-tools-advice.ts'

const ICONS: Record<AppId, LucideIcon> = {
  'claude-desktop': AppWindow,
  'claude-code': SquareTerminal,
  cursor: CodeXml,
  vscode: CodeXml,
  codex: SquareTerminal,
  opencode: SquareTerminal,
}
const CLAUDE_DESKTOP = /^claude-ai/

/** Looks again whenever the user comes back, perhaps from installing a client or mending its config. */
export function useApps(): Query<AppView[]> {
  const apps = useQuery('apps.find', undefined)
  const reload = useEffectEvent(apps.reload)
  useEffect(() => {
    const onFocus = (): void => reload()
    window.addEventListener('focus', onFocus)
    return () => window.removeEventListener('focus', onFocus)
  }, [])
  return apps
}

function AppRow({ app, onChanged }: { app: AppView; onChanged(): void }): ReactNode {
  const [action, setAction] = useState<Change['action'] | null>(null)
  const { name, state } = app
  const tools = ownToolsOf(app.id)
  const isPaired = useApp(({ clients }) =>
    clients.some(
      ({ name, origin }) => origin.kind === 'local' && (tools?.claims ?? CLAUDE_DESKTOP).test(name),
    ),
  )
  const isSetUp = state === 'configured'
  const note = {
    absent: null,
    found: null,
    outdated: 'Its drawbridge entry starts something else, or is switched off.',
    configured: isPaired ? null : `Now start or restart ${name}. You will be asked here to pair it.`,
    broken: app.problem,
  }[state]
  const verb = state === 'outdated' ? 'Update' : 'Connect'

  function close(): void {
    setAction(null)
    onChanged()
  }

  return (
    <>
      <Row
        icon={isSetUp ? Check : ICONS[app.id]}
        tone={isSetUp ? 'success' : state === 'broken' ? 'warning' : 'neutral'}
        title={
          <span className={styles.name}>
            {name}
            {isSetUp && <Badge tone="success">{isPaired ? 'In use' : 'Set up'}</Badge>}
            {tools && <OwnToolsLabel tools={tools} />}
          </span>
        }
        detail={
          <>
            <Path path={app.path} truncate />
            {note && (
              <div className={styles.note}>
                <Inert text={note} />
              </div>
            )}
          </>
        }
        actions={
          <>
            {app.canUndo && (
              <Button
                size="small"
                aria-label={`Undo the change to ${name}`}
                onClick={() => setAction('undo')}
              >
                Undo
              </Button>
            )}
            {state === 'broken' && (
              <Button size="small" onClick={onChanged}>
                Check again
              </Button>
            )}
            {!isSetUp && state !== 'broken' && (
              <Button size="small" aria-label={`${verb} ${name}`} onClick={() => setAction('connect')}>
                {verb}
              </Button>
            )}
          </>
        }
      />
      {action && <ChangeDialog app={app} action={action} onClose={close} />}
    </>
  )
}

export function AppList({ apps: { value, error, reload } }: { apps: Query<AppView[]> }): ReactNode {
  const [showsAll, setShowsAll] = useState(false)
  if (error) return <ErrorState message={error} onRetry={reload} />
  if (!value) return <Loading label="Looking for clients…" />
  const shown = value.filter(({ state }) => showsAll || state !== 'absent')
  const absent = value.filter((app) => !shown.includes(app))
  return (
    <Card>
      {shown.length > 0 && (
        <List label="Clients on this computer">
          {shown.map((app) => (
            <AppRow key={app.id} app={app} onChanged={reload} />
          ))}
        </List>
      )}
      {absent.length > 0 && (
        <div className={styles.absent}>
          <span className="small muted grow">Not found: {absent.map(({ name }) => name).join(', ')}.</span>
          <Button size="small" variant="ghost" onClick={() => setShowsAll(true)}>
            Set one up anyway
          </Button>
        </div>
      )}
    </Card>
  )
}
