// What the window shows of the events that make up one row. Nothing here changes a stored event.
import type { AuditRecord, AuditRow, Category } from '../../../../preload/contract/audit.ts'
import { detailOf, type StoredEvent } from '../event.ts'
import { type Ending, statusOfAction, statusOfQuestion, type Topic } from './status.ts'

type Detail = Record<string, unknown> | null
/** Oldest first. The first one gives the row its id and its time. */
export type RowEvents = readonly [StoredEvent, ...StoredEvent[]]

/** The fields of a recorded plan that say what it acts on. */
export interface RecordedPlan {
  kind?: string
  as?: unknown
  command?: unknown
  text?: unknown
  keys?: unknown
  url?: unknown
  touches?: unknown
  task?: { for?: { purpose?: unknown } }
}

const LONGEST_LINE = 300
const DECISIONS = ['allow', 'ask', 'deny'] as const

export function shorten(text: string): string {
  return text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE - 1).toWellFormed()}…` : text
}

export function planOf(detail: Detail): RecordedPlan {
  return detail?.plan ?? {}
}

function writtenPaths({ kind, touches }: RecordedPlan): string[] {
  if (kind !== 'files' || !Array.isArray(touches)) return []
  return touches.filter((touch) => touch?.access === 'write').map((touch) => String(touch.path))
}

/** The paths that the result names. A write that has no result may well have happened, so its plan counts. */
export function changedPaths(plan: RecordedPlan, result: AuditRecord['result']): string[] {
  if (!result) return writtenPaths(plan)
  return Array.isArray(result.detail?.paths) ? result.detail.paths.map(String) : []
}

/** The command that was run, or what was typed into a terminal. */
export function commandOf(plan: RecordedPlan, result: Detail | undefined): string | null {
  if (typeof plan.command === 'string') return plan.command
  if (plan.kind !== 'typing') return null
  const text = result?.typed ?? plan.text
  const keys = Array.isArray(plan.keys) ? plan.keys.map((key) => `<${key}>`) : []
  return [typeof text === 'string' ? text.trimEnd() : '', ...keys].join(' ').trim() || null
}

function categoryOfCall(plan: RecordedPlan, result: AuditRecord['result']): Category {
  if (changedPaths(plan, result).length > 0) return 'change'
  if (plan.kind === 'files') return writtenPaths(plan).length > 0 ? 'call' : 'read'
  const isTypedIntoTerminal = plan.kind === 'typing' && plan.as !== 'run'
  const isRunOfUser = plan.kind === 'task' && result?.detail?.run_id !== undefined
  if (plan.kind === 'command' || isTypedIntoTerminal || isRunOfUser) return 'command'
  return plan.kind === 'site' ? 'site' : 'call'
}

function isPartOfQuestion({ kind }: StoredEvent): boolean {
  return kind === 'request' || kind === 'answer' || kind === 'refusal'
}

function toolOf({ kind, tool }: StoredEvent, detail: Detail): string | null {
  const name = kind === 'request' ? (detail?.tool ?? tool) : tool
  return name ? String(name) : null
}

function topicOf(subject: StoredEvent, detail: Detail): Topic {
  if (detail?.kind === 'task') return 'task'
  if ((detail?.kind ?? 'call') !== 'call') return 'other'
  return toolOf(subject, detail) === null ? 'own tool' : 'call'
}

type Account = Pick<AuditRecord, 'category' | 'decision' | 'status' | 'detail' | 'result'> & {
  /** The event that says what the row is about. */
  subject: StoredEvent
  /** The event that says who decided. */
  decider: StoredEvent
  /** The event that says how it ended. */
  end: StoredEvent
}

/** A row in which nothing ran: a refusal, or a request and what became of it. */
function accountOfQuestion(events: RowEvents): Account {
  const [first] = events
  const refusal = events.findLast(({ kind, outcome }) => kind === 'refusal' && outcome !== 'cancelled')
  // The request of a cancelled call stays open, so its answer may come later.
  const end = refusal ?? events.at(-1) ?? first
  const subject = events.findLast(({ kind }) => kind === 'refusal') ?? first
  const detail = detailOf(subject)
  const topic = topicOf(subject, detail)
  const status = statusOfQuestion(end, topic)
  const decision = status === 'Refused' ? 'deny' : end.decision === 'allow' ? 'allow' : 'ask'
  // Pairings and the like are no calls, and nobody decided a call that was cancelled before any request.
  const isCounted = topic !== 'other' && (decision !== 'ask' || first.kind !== 'refusal')
  return {
    category: status === 'Refused' ? 'refusal' : first.kind === 'refusal' ? 'call' : 'control',
    decision: isCounted ? decision : null,
    status,
    detail,
    result: null,
    subject,
    decider: end,
    end,
  }
}

/** A row in which a client, the user or Drawbridge did something. */
function accountOfAction(subject: StoredEvent, later: readonly StoredEvent[]): Account {
  const isCall = subject.kind === 'call'
  const ends = later.filter((event) =>
    isCall
      ? event.call_id === subject.id && (event.kind === 'result' || event.kind === 'exit')
      : !isPartOfQuestion(event),
  )
  const [firstEnd] = ends
  const end = ends.at(-1) ?? subject
  // A call that never ended has no result, so what it noted as it went is all that there is to show.
  const soFar = isCall && !firstEnd ? later.filter(({ kind }) => kind === 'system').map(detailOf) : []
  const detail = soFar.length > 0 ? { ...detailOf(subject), done_so_far: soFar } : detailOf(subject)
  const ending: Ending = Object.assign({}, ...ends.map(detailOf))
  const result = firstEnd ? { id: firstEnd.id, summary: String(firstEnd.summary), detail: ending } : null
  // A call can ask for more as it goes, and it fails if that is refused.
  const refusal = isCall && end.outcome !== 'ok' && later.findLast(isPartOfQuestion)
  if (refusal && refusal.decision === 'deny')
    return {
      category: 'refusal',
      decision: 'deny',
      status: 'Refused',
      detail,
      result,
      subject,
      decider: refusal,
      end,
    }
  return {
    category: isCall ? categoryOfCall(planOf(detail), result) : 'control',
    decision: (isCall && DECISIONS.find((name) => name === subject.decision)) || null,
    status: statusOfAction(subject.kind, end.outcome, result ? ending : (detail ?? {})),
    detail,
    result,
    subject,
    decider: subject,
    end,
  }
}

export function recordOf(events: RowEvents): AuditRecord {
  const [first] = events
  const action = events.find((event) => !isPartOfQuestion(event))
  const { subject, decider, end, ...account } = action
    ? accountOfAction(action, events.slice(events.indexOf(action) + 1))
    : accountOfQuestion(events)
  const ending = account.result?.detail
  const command = commandOf(planOf(account.detail), ending)
  const purpose = planOf(account.detail).task?.for?.purpose
  const summary = typeof purpose === 'string' ? `${subject.summary}: ${purpose}` : String(subject.summary)
  // A refusal that has no detail is of the call itself.
  const isStepRefused = action && decider.detail !== null && decider.summary !== subject.summary
  return {
    ...account,
    id: first.id,
    at: timeOf(first),
    kind: subject.kind,
    client: subject.client_id === null ? null : { id: subject.client_id, name: String(subject.client_name) },
    tool: toolOf(subject, account.detail),
    summary: isStepRefused ? `${summary}, then ${decider.summary}` : summary,
    command: command && shorten(command),
    decidedBy: decider.decided_by,
    outcome: end.outcome,
    exitCode: typeof ending?.exit_code === 'number' ? ending.exit_code : null,
    durationMs: end.duration_ms,
    events: events.map((event) => ({
      id: event.id,
      at: timeOf(event),
      kind: String(event.kind),
      note: String(event.decided_by ?? event.outcome ?? (event.kind === 'system' ? event.summary : '')),
    })),
    isSigned: events.every(({ key_id }) => key_id !== null),
  }
}

/** An altered event can hold anything, and must still show. */
function timeOf({ at }: StoredEvent): number {
  return Math.max(0, new Date(Number(at)).getTime() || 0)
}

export function rowOf({
  detail: _detail,
  result: _result,
  events: _events,
  isSigned: _isSigned,
  ...row
}: AuditRecord): AuditRow {
  return row
}
