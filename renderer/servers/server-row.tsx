import { ChevronDown, ChevronUp, CircleStop, Eye, Play, RotateCw, Server, Trash2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { ServerState, ServerView } from '../../preload/contract/servers.ts'
import { Badge, Status, type Tone } from '../components/badge.tsx'
import { Button, IconButton } from '../components/button.tsx'
import { Dialog } from '../components/dialog.tsx'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Row } from '../components/layout.tsx'
import { Countdown } from '../components/time.tsx'
import { act } from '../store/commands.ts'
import { Details } from './details.tsx'
import { SecretForm } from './secret-form.tsx'
import { SignIn } from './sign-in.tsx'

const STATES: Record<ServerState['kind'], [Tone, string]> = {
  starting: ['info', 'Starting'],
  running: ['success', 'Running'],
  asking: ['warning', 'Waiting for you'],
  denied: ['neutral', 'Denied'],
  'needs-secret': ['warning', 'Needs a secret'],
  'needs-sign-in': ['warning', 'Needs a sign-in'],
  idle: ['neutral', 'Idle, starts on use'],
  stopped: ['neutral', 'Stopped'],
  disabled: ['neutral', 'Off'],
  restarting: ['warning', 'Restarting'],
  failed: ['failure', 'Failed'],
  broken: ['failure', 'Broken'],
  skipped: ['neutral', 'Skipped'],
}

export function ServerRow({ server }: { server: ServerView }): ReactNode {
  const { id, name, workspace, file, target, state, toolCount, heldCount, secrets } = server
  const [open, setOpen] = useState(false)
  const [tone, status] = STATES[state.kind]
  const missing = state.kind === 'needs-secret' ? secrets.filter(({ isSet }) => !isSet) : []

  return (
    <Row
      icon={Server}
      tone={tone}
      title={
        <>
          <Inert text={name} limit={100} />
          {workspace && file !== workspace && <Badge>{file.slice(workspace.length + 1)}</Badge>}
          {server.isUnconfined && <Badge tone="warning">Unconfined</Badge>}
          {heldCount > 0 && <Badge tone="warning">{plural(heldCount, 'tool')} held</Badge>}
        </>
      }
      detail={target && <Inert text={target} mono truncate={!open} limit={1000} />}
      meta={
        <Status tone={tone}>
          {status}
          {state.kind === 'running' && `, ${plural(toolCount, 'tool')}`}
          {state.kind === 'restarting' && (
            <span>
              {' in '}
              <Countdown until={state.at} />
            </span>
          )}
        </Status>
      }
      actions={
        <>
          {target && <Controls server={server} />}
          {!workspace && <Remove server={server} />}
          {target && (
            <IconButton
              icon={open ? ChevronUp : ChevronDown}
              label={open ? 'Hide details' : 'Show details'}
              aria-expanded={open}
              onClick={() => setOpen(!open)}
            />
          )}
        </>
      }
    >
      {'cause' in state && (
        <p className="small">
          <Inert text={state.cause} multiline />
        </p>
      )}
      {state.kind === 'needs-sign-in' && <SignIn id={id} state={state} />}
      {missing.map((secret) => (
        <SecretForm key={secret.name} id={id} secret={secret} />
      ))}
      {open && target && <Details server={server} />}
    </Row>
  )
}

function Controls({ server: { id, state, heldCount } }: { server: ServerView }): ReactNode {
  const start = (): Promise<boolean> => act('server.start', { id })
  const isAlive = ['starting', 'running', 'restarting'].includes(state.kind)
  return (
    <>
      {(state.kind === 'denied' || heldCount > 0) && (
        <Button size="small" icon={Eye} onClick={start}>
          Review
        </Button>
      )}
      {['stopped', 'failed', 'broken', 'idle'].includes(state.kind) && (
        <Button size="small" icon={Play} onClick={start}>
          Start
        </Button>
      )}
      {isAlive && <IconButton icon={RotateCw} label="Restart" onClick={start} />}
      {(isAlive || ['asking', 'idle', 'needs-sign-in'].includes(state.kind)) && (
        <Button size="small" icon={CircleStop} onClick={() => act('server.stop', { id })}>
          Stop
        </Button>
      )}
    </>
  )
}

function Remove({ server: { id, name } }: { server: ServerView }): ReactNode {
  const [asking, setAsking] = useState(false)
  const close = (): void => setAsking(false)
  return (
    <>
      <IconButton icon={Trash2} label="Remove" onClick={() => setAsking(true)} />
      {asking && (
        <Dialog
          title="Remove this server?"
          onClose={close}
          actions={
            <>
              <Button onClick={close}>Cancel</Button>
              <Button variant="primary" onClick={() => act('server.remove', { id }).then(close)}>
                Remove server
              </Button>
            </>
          }
        >
          <p>
            <strong>
              <Inert text={name} />
            </strong>{' '}
            is stopped and taken out of settings.json, and its secrets are deleted from the keychain.
          </p>
        </Dialog>
      )}
    </>
  )
}
