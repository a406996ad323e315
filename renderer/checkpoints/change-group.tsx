// What one author changed, by folder, a page at a time.
import { Folder } from 'lucide-react'
import { Fragment, type ReactNode, useState } from 'react'
import type { ChangeRow, Group, UndoOrder } from '../../preload/contract/timeline.ts'
import { Badge } from '../components/badge.tsx'
import { Code } from '../components/code.tsx'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row } from '../components/layout.tsx'
import { More } from '../components/more.tsx'
import { Callout } from '../components/states.tsx'
import styles from './changes.module.css'
import { FileDiff } from './file-diff.tsx'
import { UndoButton } from './undo-button.tsx'
import { authorOf, GROUNDS, StatusBadge } from './words.tsx'

const PAGE = 25

export interface RowActions {
  isSideBySide: boolean
  isTicked(row: ChangeRow): boolean
  tick(rows: readonly ChangeRow[], isTicked: boolean): void
  undo(rows: readonly ChangeRow[], more?: Pick<UndoOrder, 'hunk' | 'overwrites'>): void
  /** Asks before it undoes. */
  confirm(title: string, rows: readonly ChangeRow[], more?: Pick<UndoOrder, 'overwrites'>): void
}

function folderOf({ path }: ChangeRow): string {
  return path.slice(0, path.lastIndexOf('/') + 1)
}

export function ChangeGroup({
  group,
  rows,
  actions,
}: {
  group: Group
  rows: ChangeRow[]
  actions: RowActions
}): ReactNode {
  const [limit, setLimit] = useState(PAGE)
  const author = authorOf(group, group.bases)
  const ordered = [...Map.groupBy(rows, folderOf)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([, inside]) => inside)
  const ticked = rows.filter(actions.isTicked).length
  return (
    <Card>
      <Row
        title={
          <Tick
            label={`All changes by ${author}`}
            isTicked={ticked === rows.length}
            onTick={(is) => actions.tick(rows, is)}
          >
            <Inert text={author} />
          </Tick>
        }
        detail={group.bases.map((basis) => GROUNDS[basis]).join(' ')}
        meta={`${ticked.toLocaleString('en')} of ${plural(rows.length, 'change')} ticked`}
      />
      {[...Map.groupBy(ordered.slice(0, limit), folderOf)].map(([folder, inside]) => (
        <Fragment key={folder}>
          {folder && (
            <div className={styles.folder}>
              <Folder aria-hidden />
              <Inert text={folder} mono />
              <UndoButton
                onUndo={() =>
                  actions.confirm(
                    'Undo this folder?',
                    rows.filter(({ path }) => path.startsWith(folder)),
                  )
                }
              >
                Undo folder
              </UndoButton>
            </div>
          )}
          <List label="Changed files">
            {inside.map((row) => (
              <Change key={row.key} row={row} actions={actions} />
            ))}
          </List>
        </Fragment>
      ))}
      <More count={Math.min(PAGE * 4, rows.length - limit)} onClick={() => setLimit(limit + PAGE * 4)} />
    </Card>
  )
}

function Change({ row, actions }: { row: ChangeRow; actions: RowActions }): ReactNode {
  const { path, notes, commits, conflict, before, after } = row
  return (
    <Row
      title={
        <Tick label={path} isTicked={actions.isTicked(row)} onTick={(is) => actions.tick([row], is)}>
          <Inert text={path} mono />
        </Tick>
      }
      detail={notes.length > 0 && <Inert text={notes.join('\n')} multiline limit={4000} />}
      meta={
        <span className="cluster">
          {row.runsProgram && <Badge tone="warning">Can run a program</Badge>}
          {conflict && <Badge tone="warning">Conflict</Badge>}
          <StatusBadge status={row.status} />
        </span>
      }
      actions={<UndoButton onUndo={() => actions.undo([row])}>Undo</UndoButton>}
    >
      {(conflict || commits.length > 0 || before !== after) && (
        <div className="stack">
          {conflict && (
            <Callout
              tone="warning"
              actions={
                conflict.canOverwrite && (
                  <UndoButton
                    onUndo={() =>
                      actions.confirm('Overwrite the later changes?', [row], { overwrites: true })
                    }
                  >
                    Use the earlier version
                  </UndoButton>
                )
              }
            >
              <Inert text={conflict.why} limit={2000} /> An undo overwrites none of that.
            </Callout>
          )}
          {conflict?.lines && <Code label="The lines in conflict" text={conflict.lines} />}
          {commits.length > 0 && (
            <div className={styles.commits}>
              {commits.map(({ id, subject, author }, index) => (
                <p key={index}>
                  <span className="mono muted">{id.slice(0, 7)}</span> <Inert text={subject} />{' '}
                  <span className="small muted">
                    <Inert text={author} limit={100} />
                  </span>
                </p>
              ))}
            </div>
          )}
          {before !== after && (
            <FileDiff
              key={`${before} ${after}`}
              row={row}
              isSideBySide={actions.isSideBySide}
              onUndoHunk={(hunk) => actions.undo([row], { hunk })}
            />
          )}
        </div>
      )}
    </Row>
  )
}

interface TickProps {
  label: string
  isTicked: boolean
  onTick(isTicked: boolean): void
  children: ReactNode
}

/** Unlike `Checkbox`, it can show a name that someone else chose. */
function Tick({ label, isTicked, onTick, children }: TickProps): ReactNode {
  return (
    <label className="checkbox">
      <input
        type="checkbox"
        aria-label={label}
        checked={isTicked}
        onChange={({ target }) => onTick(target.checked)}
      />
      {children}
    </label>
  )
}
