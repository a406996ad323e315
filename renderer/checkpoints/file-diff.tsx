// One file's diff, in colour, with an undo for each hunk.
import { type ReactNode, useMemo, useState } from 'react'
import type { ChangeRow, UndoOrder } from '../../preload/contract/timeline.ts'
import { Button } from '../components/button.tsx'
import { plural } from '../components/format.ts'
import { Inert, marked } from '../components/inert.tsx'
import { Callout, ErrorState } from '../components/states.tsx'
import { useQuery } from '../store/commands.ts'
import styles from './changes.module.css'
import { type ColouredLine, coloured, type Hunk, hunksIn, sideBySide } from './hunks.ts'
import { UndoButton } from './undo-button.tsx'

const FIRST_LINES = 200
const MORE_LINES = 2000
const SIGNS = { added: '+', removed: '-', context: ' ', remark: '' }

interface Props {
  row: ChangeRow
  isSideBySide: boolean
  onUndoHunk(hunk: NonNullable<UndoOrder['hunk']>): void
}

/** Give it a key that changes with the row's content, so that no hunk of an earlier diff can be clicked. */
export function FileDiff({
  row: { path, before, after, hasHunks },
  isSideBySide,
  onUndoHunk,
}: Props): ReactNode {
  const { value, error, reload } = useQuery('timeline.diff', { path, before, after })
  const [limit, setLimit] = useState(FIRST_LINES)
  const hunks = useMemo(() => hunksIn(value?.diff ?? ''), [value])
  if (error) return <ErrorState message={error} onRetry={reload} />
  if (!value) return <p className="small muted">Loading the diff…</p>

  const total = hunks.reduce((sum, { lines }) => sum + lines.length, 0)
  let room = limit
  const shown = hunks.flatMap((hunk) => {
    const count = Math.min(room, hunk.lines.length)
    room -= count
    return count > 0 ? [{ hunk, count }] : []
  })
  const canUndoHunks = hasHunks && hunks.length > 1 && !value.isCut
  return (
    <>
      {total > 0 && (
        <figure className="code mono">
          {shown.map(({ hunk, count }) => (
            <div key={hunk.header}>
              {hunk.range && (
                <div className={styles.hunkHead}>
                  {hunk.header}
                  {canUndoHunks && count === hunk.lines.length && (
                    <UndoButton onUndo={() => hunk.range && onUndoHunk(hunk.range)}>Undo hunk</UndoButton>
                  )}
                </div>
              )}
              <Lines {...{ hunk, count, path, isSideBySide }} />
            </div>
          ))}
          {total > limit && (
            <div className="code-more">
              {plural(total - limit, 'line')} not shown
              <Button size="small" onClick={() => setLimit(limit + MORE_LINES)}>
                Show more
              </Button>
            </div>
          )}
        </figure>
      )}
      {total === 0 && !value.isCut && <p className="small muted">No lines differ.</p>}
      {value.isCut && <Callout tone="warning">This diff is too long to be shown whole.</Callout>}
    </>
  )
}

function Lines({
  hunk,
  count,
  path,
  isSideBySide,
}: {
  hunk: Hunk
  count: number
  path: string
  isSideBySide: boolean
}): ReactNode {
  const lines = useMemo(() => coloured(hunk.lines.slice(0, count), path), [hunk, count, path])
  return (
    <div className={styles.lines} data-sides={isSideBySide ? 2 : 1}>
      {(isSideBySide ? sideBySide(lines).flat() : lines).map((line, index) => (
        <Cell key={index} line={line} />
      ))}
    </div>
  )
}

function Cell({ line }: { line: ColouredLine | null }): ReactNode {
  if (!line) return <div />
  return (
    <div data-kind={line.kind}>
      {SIGNS[line.kind]}
      {line.kind === 'remark' && <Inert text={line.text} />}
      {line.kind !== 'remark' &&
        line.tokens.map(({ text, kind }, index) => (
          <span key={index} data-token={kind}>
            {marked(text, true)}
          </span>
        ))}
    </div>
  )
}
