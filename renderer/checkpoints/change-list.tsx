// The changed files as one diff, a page at a time.
import { type ReactNode, useState } from 'react'
import type { FileChange, Review } from '../../preload/contract/checkpoints.ts'
import { Badge, type Tone } from '../components/badge.tsx'
import { Button } from '../components/button.tsx'
import { Diff } from '../components/code.tsx'
import { TextField } from '../components/fields.tsx'
import { plural } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Card, List, Row } from '../components/layout.tsx'
import { More } from '../components/more.tsx'
import { Callout, Empty, ErrorState } from '../components/states.tsx'
import { useQuery } from '../store/commands.ts'

const PAGE = 25
const STATUSES: Record<FileChange['status'], { label: string; tone: Tone }> = {
  added: { label: 'Added', tone: 'success' },
  changed: { label: 'Changed', tone: 'info' },
  deleted: { label: 'Deleted', tone: 'warning' },
}

export function StatusBadge({ status }: Pick<FileChange, 'status'>): ReactNode {
  return <Badge tone={STATUSES[status].tone}>{STATUSES[status].label}</Badge>
}

function FileDiff({ path, before, after }: FileChange): ReactNode {
  const { value, error, reload } = useQuery('checkpoints.diff', { path, before, after })
  if (error) return <ErrorState message={error} onRetry={reload} />
  if (!value) return <p className="small muted">Loading the diff…</p>
  // The row already names the file.
  const hunks = value.diff.split('\n').slice(2).join('\n')
  return (
    <>
      {hunks ? <Diff text={hunks} maxHeight={480} /> : <p className="small muted">No lines differ.</p>}
      {value.isCut && <Callout tone="warning">This diff is too long, and stops early.</Callout>}
    </>
  )
}

interface Props {
  review: Review
  isBusy: boolean
  onRestore(change: FileChange): void
}

export function ChangeList({ review: { changes, changeCount }, isBusy, onRestore }: Props): ReactNode {
  const [filter, setFilter] = useState('')
  const [limit, setLimit] = useState(PAGE)
  const matching = changes.filter(({ path }) => path.toLowerCase().includes(filter.toLowerCase()))
  return (
    <>
      {(changes.length > PAGE || filter) && (
        <TextField label="Filter by path" value={filter} onChange={setFilter} />
      )}
      {changeCount > changes.length && (
        <Callout tone="warning">
          Only {plural(changes.length, 'file')} are listed. Restore all covers the rest too.
        </Callout>
      )}
      <Card>
        {matching.length === 0 && <Empty title="No changed file matches" />}
        <List label="Changed files">
          {matching.slice(0, limit).map((change) => (
            <Row
              key={change.path}
              title={<Inert text={change.path} mono />}
              detail={change.note}
              meta={<StatusBadge status={change.status} />}
              actions={
                <Button size="small" disabled={isBusy} onClick={() => onRestore(change)}>
                  Restore
                </Button>
              }
            >
              {change.before !== change.after && <FileDiff {...change} />}
            </Row>
          ))}
        </List>
        <More
          count={Math.min(PAGE * 4, matching.length - limit)}
          onClick={() => setLimit(limit + PAGE * 4)}
        />
      </Card>
    </>
  )
}
