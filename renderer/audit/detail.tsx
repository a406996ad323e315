// One row in full: who asked, what decided, the plan, the outcome, and for a change to files its diff and Undo.
import { Undo2 } from 'lucide-react'
import type { ReactNode } from 'react'
import { type AuditRecord, DECISION_LABELS } from '../../preload/contract/audit.ts'
import { Button } from '../components/button.tsx'
import { Code, Diff } from '../components/code.tsx'
import { Dialog } from '../components/dialog.tsx'
import { formatDuration } from '../components/format.ts'
import { Inert } from '../components/inert.tsx'
import { Facts } from '../components/layout.tsx'
import { Callout, ErrorState, Loading } from '../components/states.tsx'
import { send, useQuery, useTask } from '../store/commands.ts'
import { toast } from '../store/toasts.ts'
import { formatWhen, StatusBadge } from './labels.tsx'
import { useHead } from './use-head.ts'

function Change({ id }: { id: string }): ReactNode {
  const { value: change, error, reload } = useQuery('change.get', { id })
  const undoing = useTask()
  if (error) {
    return (
      <Callout title="The diff is not available">
        <Inert text={error} multiline />
      </Callout>
    )
  }
  if (!change) return <Loading />

  async function undo(): Promise<void> {
    if (await undoing.run(() => send('change.undo', { id }))) toast('The change was undone.')
    reload()
  }
  const remark =
    undoing.error ?? change.obstacle ?? (change.isCut ? 'The diff is too long to show whole.' : '')
  return (
    <>
      <Diff label="Diff" text={change.diff} maxHeight={280} />
      <div className="cluster">
        <Button icon={Undo2} disabled={!change.canUndo || undoing.busy} onClick={undo}>
          Undo
        </Button>
        <span className="small muted grow" role="status">
          <Inert text={remark} multiline />
        </span>
      </div>
    </>
  )
}

function Json({ label, value }: { label: string; value: unknown }): ReactNode {
  const text = JSON.stringify(value ?? {}, null, 2)
  return text === '{}' ? null : <Code label={label} text={text} maxHeight={220} />
}

function factsOf(record: AuditRecord): [string, ReactNode][] {
  const { client, tool, decision, decidedBy, outcome, durationMs } = record
  const decided = [decision && DECISION_LABELS[decision], decidedBy].filter(Boolean).join(': ')
  const facts: [string, ReactNode][] = [
    ['When', new Date(record.at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' })],
    ['Client', client && <Inert key="client" text={`${client.name} (${client.id})`} />],
    ['Tool', tool && <Inert key="tool" text={tool} mono />],
    [decision ? 'Decision' : 'By', decided && <Inert key="decided" text={decided} limit={1100} />],
    [
      'Outcome',
      <span key="outcome" className="cluster">
        <StatusBadge row={record} />
        {outcome && outcome !== 'ok' && <Inert text={String(outcome)} mono />}
        {record.kind === 'call' && outcome === null && 'It is still running, or Drawbridge ended first.'}
        {durationMs !== null && <span className="muted">{formatDuration(durationMs)}</span>}
      </span>,
    ],
    ['Signature', !record.isSigned && 'None: it was recorded without a keychain.'],
  ]
  return facts.filter(([, value]) => value)
}

function historyOf({ events }: AuditRecord): string {
  return events.map(({ id, at, kind, note }) => `${id}  ${formatWhen(at)}  ${kind}  ${note}`).join('\n')
}

function Body({ record }: { record: AuditRecord }): ReactNode {
  const { plan, ...rest } = record.detail ?? {}
  const command = (plan as { command?: unknown } | undefined)?.command ?? record.command
  const changeId = record.result?.detail?.change_id
  return (
    <>
      <strong>
        <Inert text={record.summary} limit={1100} />
      </strong>
      <Facts rows={factsOf(record)} />
      {typeof command === 'string' && <Code label="Command" text={command} maxHeight={220} />}
      {typeof changeId === 'string' && <Change id={changeId} />}
      <Json label="Plan" value={plan} />
      <Json label="Detail" value={rest} />
      <Json label="Result" value={record.result?.detail} />
      {record.events.length > 1 && <Code label="Events" text={historyOf(record)} maxHeight={220} />}
    </>
  )
}

export function Detail({ id, onClose }: { id: number; onClose(): void }): ReactNode {
  const { value, error, reload } = useQuery('audit.record', { id }, useHead(1000))
  return (
    <Dialog title={`Event ${id}`} onClose={onClose} wide>
      {error ? (
        <ErrorState message={error} onRetry={reload} />
      ) : value ? (
        <Body record={value} />
      ) : (
        <Loading />
      )}
    </Dialog>
  )
}
