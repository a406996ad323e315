import { ChevronDown, ChevronUp, CircleStop, Eye, Pencil, Play, RotateCw, Server, Trash2 } from 'lucide-react'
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
import { SecretForms } from './secret-form.tsx'
import { EditServer } from './server-dialog.tsx'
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
  const { id, name, workspace, file, target, state, toolCount, heldCount } = server
  const [open, setOpen] = useState(false)
  const [tone, status] = STATES[state.kind]
  const missing = server.secrets.filter(({ isSet, isOptional }) => !isSet && !isOptional)
  const wantsNoSecret = missing.length > 0 && missing.every(({ use }) => use === 'value')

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
          {state.kind === 'needs-secret' && wantsNoSecret ? 'Needs a value' : status}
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
          {!workspace && <Edit server={server} />}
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
      {server.secrets.length > 0 && <SecretForms server={server} />}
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
        <Button size="small" icon={Eye} onClick={heldCount > 0 ? () => act('server.review', { id }) : start}>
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

function Edit({ server }: { server: ServerView }): ReactNode {
  const [isOpen, setOpen] = useState(false)
  const open = (): void => setOpen(true)
  return (
    <>
      {'cause' in server.state ? (
        <Button size="small" icon={Pencil} onClick={open}>
          Edit
        </Button>
      ) : (
        <IconButton icon={Pencil} label="Edit" onClick={open} />
      )}
      {isOpen && <EditServer server={server} onClose={() => setOpen(false)} />}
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
