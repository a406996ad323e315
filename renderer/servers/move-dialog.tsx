// Shows the servers in the clients' own configs, and moves them only as shown.
import { type ReactNode, useState } from 'react'
import type { FoundServerView, MoveChoice } from '../../preload/contract/server-moves.ts'
import { Badge } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { Diff } from '../components/code.tsx'
import { Dialog, reveal } from '../components/dialog.tsx'
import { Select } from '../components/fields.tsx'
import { plural } from '../components/format.ts'
import { Inert, Path } from '../components/inert.tsx'
import { Card, List, Row } from '../components/layout.tsx'
import { Callout, ErrorState, Loading } from '../components/states.tsx'
import { send, useQuery, useTask } from '../store/commands.ts'
import { toast } from '../store/toasts.ts'

const CHOICES = [
  { value: 'stay', label: 'Leave it' },
  { value: 'move', label: 'Move it' },
  { value: 'unconfined', label: 'Move, unconfined' },
] as const

export function MoveDialog({ onClose }: { onClose(): void }): ReactNode {
  const [choices, setChoices] = useState<Record<string, MoveChoice>>({})
  const { value: preview, error, reload } = useQuery('move.preview', { choices })
  const moving = useTask()
  const servers = preview?.servers ?? []
  const count = servers.filter(({ choice }) => choice !== 'stay').length
  const isCurrent = servers.every(
    ({ key, choice, obstacle }) => obstacle || (choices[key] ?? choice) === choice,
  )

  async function move(hash: string): Promise<void> {
    if (!(await moving.run(() => send('move.make', { choices, hash })))) return reload()
    toast('Moved. Restart each client, so that it stops its own copies.')
    onClose()
  }

  return (
    <Dialog
      wide
      title="Move my servers"
      onClose={onClose}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button
            variant="primary"
            disabled={count === 0 || !isCurrent || moving.busy}
            onClick={() => preview && move(preview.hash)}
          >
            Move {plural(count, 'server')}
          </Button>
        </>
      }
    >
      {error && <ErrorState message={error} onRetry={reload} />}
      {!error && !preview && <Loading />}
      {moving.error && (
        <div role="alert" ref={reveal}>
          <Callout tone="warning">
            <Inert text={moving.error} /> Below is the move as it would be now.
          </Callout>
        </div>
      )}
      {preview && (
        <p>
          {servers.length === 0
            ? 'There are no servers to move in the configs of Claude Desktop, Claude Code, Cursor, VS Code, Codex or opencode.'
            : 'A moved server leaves its client’s config, and reaches all your clients through Drawbridge. A client’s own rules that deny or ask about that server’s tools stop applying, so turn those tools off here afterwards. You can undo the move.'}
        </p>
      )}
      {preview?.cautions.map((caution) => (
        <Callout key={caution} tone="warning">
          <Inert text={caution} />
        </Callout>
      ))}
      {servers.length > 0 && (
        <Card>
          <List label="Found servers">
            {servers.map((server) => (
              <Found
                key={server.key}
                server={server}
                choice={choices[server.key] ?? server.choice}
                onChange={(choice) => setChoices({ ...choices, [server.key]: choice })}
              />
            ))}
          </List>
        </Card>
      )}
      {preview?.diffs.map(({ path, diff }) => (
        <Diff key={path} text={diff} label={path} maxHeight={240} />
      ))}
    </Dialog>
  )
}

function Found({
  server,
  choice,
  onChange,
}: {
  server: FoundServerView
  choice: MoveChoice
  onChange(choice: MoveChoice): void
}): ReactNode {
  const { name, newName, app, project, target, obstacle, needsUnconfined, notes } = server
  const isRenamed = choice !== 'stay' && !obstacle && newName !== name
  const lines = obstacle ? [obstacle] : [...(isRenamed ? [`It will be named ${newName}.`] : []), ...notes]
  return (
    <Row
      title={
        <>
          <Inert text={name} limit={100} />
          <Badge>{app}</Badge>
          {project && <Path path={project} />}
        </>
      }
      detail={target && <Inert text={target} mono truncate limit={1000} />}
      meta={obstacle && 'Stays'}
      actions={
        !obstacle && (
          <Select
            label={`What to do with ${newName} of ${app}`}
            hideLabel
            value={choice}
            options={needsUnconfined ? CHOICES : CHOICES.slice(0, 2)}
            onChange={onChange}
          />
        )
      }
    >
      {needsUnconfined && (
        <Callout tone="warning">
          {choice === 'unconfined' ? (
            'It can do whatever you can, and so can any client that may call its tools.'
          ) : (
            <Inert text={`It may not work confined. ${needsUnconfined}`} />
          )}
        </Callout>
      )}
      {lines.length > 0 && (
        <p className="small muted">
          <Inert text={lines.join(' ')} limit={2000} />
        </p>
      )}
    </Row>
  )
}
