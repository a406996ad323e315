// What differs from one checkpoint, and the ways back to it.
import { CircleCheck, RefreshCw } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Checkpoint, FileChange, Restored } from '../../preload/contract/checkpoints.ts'
import { Button } from '../components/button.tsx'
import { Confirmation } from '../components/dialog.tsx'
import { plural } from '../components/format.ts'
import { Inert, Path } from '../components/inert.tsx'
import { Card, Section } from '../components/layout.tsx'
import { Callout, Empty, ErrorState, Loading } from '../components/states.tsx'
import { send, useQuery, useTask } from '../store/commands.ts'
import { ChangeList } from './change-list.tsx'
import { LeftOutList } from './left-out.tsx'

function Outcome({ restored, onUndo }: { restored: Restored; onUndo(id: string): void }): ReactNode {
  const { count, undoId, problems, problemCount } = restored
  return (
    <div role="status">
      <Callout
        tone={problemCount > 0 ? 'warning' : 'success'}
        title={`Restored ${plural(count, 'file')}${problemCount > 0 ? `, and left ${problemCount}` : ''}`}
        actions={
          undoId && (
            <Button size="small" onClick={() => onUndo(undoId)}>
              Undo restore
            </Button>
          )
        }
      >
        {problems.length > 0 && <Inert text={problems.join('\n')} multiline />}
      </Callout>
    </div>
  )
}

export function ReviewOf({ checkpoint, revision }: { checkpoint: Checkpoint; revision: unknown }): ReactNode {
  const { id, folder, isLate, cause } = checkpoint
  const { value: review, error, reload } = useQuery('checkpoints.review', { id }, revision)
  const task = useTask()
  const [restored, setRestored] = useState<Restored | null>(null)
  const [asking, ask] = useState<FileChange | 'all' | null>(null)

  async function restore(order: { id: string; path?: string; acceptsLoss?: boolean }): Promise<boolean> {
    ask(null)
    setRestored(null)
    return task.run(async () => {
      const outcome = await send('checkpoints.restore', order)
      const isCleanUndo = order.id !== id && outcome.problemCount === 0
      setRestored(isCleanUndo ? null : outcome)
    })
  }

  if (error) return <ErrorState message={error} onRetry={reload} />
  if (!review) return <Loading label="Comparing the folder with its checkpoint…" />
  const unseen = review.leftOut.filter(({ status }) => status !== null).length
  return (
    <>
      {isLate && (
        <Callout tone="warning" title="This checkpoint was late">
          The client began before it was complete, so its first changes may be missing here.
        </Callout>
      )}
      {task.busy && <Loading label="Restoring…" />}
      {task.error && <ErrorState title="The restore failed" message={task.error} />}
      {restored && <Outcome restored={restored} onUndo={(undoId) => restore({ id: undoId })} />}
      {unseen > 0 && (
        <Callout tone="warning">
          {plural(unseen, 'path')} that the checkpoint leaves out changed too, and cannot be restored. See
          Left out, below.
        </Callout>
      )}
      <Section
        title={plural(review.changeCount, 'changed file')}
        description={
          <>
            In <Path path={folder} />
            {cause === 'restore' && ', among the files that the restore set'}
          </>
        }
        actions={
          <>
            <Button icon={RefreshCw} onClick={reload}>
              Refresh
            </Button>
            <Button
              variant="primary"
              disabled={task.busy || review.changeCount === 0}
              onClick={() => ask('all')}
            >
              Restore all
            </Button>
          </>
        }
      >
        {review.changeCount === 0 ? (
          <Card>
            <Empty icon={CircleCheck} title="Nothing differs from the checkpoint" />
          </Card>
        ) : (
          <ChangeList
            review={review}
            isBusy={task.busy}
            onRestore={(change) => (change.isLossy ? ask(change) : restore({ id, path: change.path }))}
          />
        )}
      </Section>
      <LeftOutList review={review} />
      {asking === 'all' && (
        <Confirmation
          title="Restore the folder?"
          action="Restore folder"
          onClose={() => ask(null)}
          onConfirm={() => restore({ id })}
        >
          <p>
            Changed and deleted files in <Path path={folder} /> come back, and new ones are removed, your own
            work since the checkpoint included. Commits stay. You can undo this.
          </p>
        </Confirmation>
      )}
      {asking && asking !== 'all' && (
        <Confirmation
          title="Restore without undo?"
          action="Restore for good"
          onClose={() => ask(null)}
          onConfirm={() => restore({ id, path: asking.path, acceptsLoss: true })}
        >
          <p>
            <Inert text={asking.path} mono /> is too large to keep, so what it holds now will be lost.
          </p>
        </Confirmation>
      )}
    </>
  )
}
