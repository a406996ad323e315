import { CircleStop, Play, Trash2 } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { RunView } from '../../preload/contract/agents.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { Inert, Path } from '../components/inert.tsx'
import { Card, CardPart, Facts } from '../components/layout.tsx'
import { Callout } from '../components/states.tsx'
import { Countdown, RelativeTime } from '../components/time.tsx'
import { act } from '../store/commands.ts'
import styles from './agents.module.css'
import { AttachedNotes } from './attached-notes.tsx'
import { MessageBox } from './message-box.tsx'
import { showRun } from './route.ts'
import { RunStatus } from './run-state.tsx'
import { TranscriptView } from './transcript-view.tsx'

export function RunPanel({ run }: { run: RunView }): ReactNode {
  const { id, setup, ended } = run
  const [isRemoving, setIsRemoving] = useState(false)
  const isAttached = setup.kind === 'attached'
  const remove = async (): Promise<boolean> => {
    const isRemoved = await act('run.remove', { id })
    if (isRemoved) showRun(undefined)
    return isRemoved
  }
  return (
    <section aria-label="Selected run">
      <Card>
        <CardPart>
          <div className="cluster">
            <h2 className={styles.name}>
              <Inert text={run.agent} limit={80} /> <span className="mono small muted">{id}</span>
            </h2>
            <span className="grow">
              <RunStatus run={run} />
            </span>
            {!isAttached && !ended && (
              <Button size="small" icon={CircleStop} onClick={() => void act('run.stop', { id })}>
                Stop
              </Button>
            )}
            {!isAttached && ended && (
              <Button size="small" icon={Play} onClick={() => void act('run.resume', { id })}>
                Resume
              </Button>
            )}
            {(isAttached || ended) && (
              <Button size="small" variant="ghost" icon={Trash2} onClick={() => setIsRemoving(true)}>
                Remove
              </Button>
            )}
          </div>
          <Facts rows={factsOf(run)} />
          {run.alarm && (
            <Callout tone="failure" title="Authentication failed">
              <Inert text={run.alarm} />
            </Callout>
          )}
          {isAttached && <AttachedNotes run={run} />}
        </CardPart>
        <TranscriptView run={run} />
        {!ended && <MessageBox run={run} />}
      </Card>
      {isRemoving && (
        <Confirmation
          title={isAttached ? 'Remove this server?' : 'Remove this run?'}
          action="Remove"
          onClose={() => setIsRemoving(false)}
          onConfirm={remove}
        >
          <p>
            {isAttached
              ? 'Drawbridge forgets it and its password. The server keeps running.'
              : "Its conversation and its workers' are deleted. Files, worktrees, branches and the audit log stay."}
          </p>
        </Confirmation>
      )}
    </section>
  )
}

function factsOf({ setup, folder, branch, starter, startedAt, ended }: RunView): [string, ReactNode][] {
  const place = <Path path={folder} />
  if (setup.kind === 'attached') {
    return [
      ['Folder', place],
      ['Server', `Port ${setup.port}, started by you and not confined`],
    ]
  }
  const { readOnly, internet, ports, workers } = setup.scope
  const scope = [
    readOnly && 'Read-only',
    internet ? 'Internet' : 'No internet',
    ports.length > 0 && `Local ${ports.length > 1 ? 'ports' : 'port'} ${ports.join(', ')}`,
    workers > 0 && `Up to ${workers} ${workers > 1 ? 'workers' : 'worker'}`,
    branch && `Branch ${branch}`,
  ]
  const started = (
    <>
      <RelativeTime at={startedAt} /> by{' '}
      {'name' in starter ? <Inert text={starter.name} limit={80} /> : 'you'}
      {!ended && (
        <>
          , ends in <Countdown until={setup.deadline} />
        </>
      )}
    </>
  )
  return [
    ['Folder', place],
    ['Scope', scope.filter(Boolean).join(' · ')],
    ['Started', started],
  ]
}
