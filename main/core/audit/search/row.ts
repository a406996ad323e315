// What the window shows of an event and its result.
import type { AuditRecord, AuditRow, Category } from '../../../../preload/contract/audit.ts'
import { detailOf, type StoredEvent } from '../event.ts'

/** The fields of a recorded plan that say what it acts on. */
export interface RecordedPlan {
  kind?: string
  command?: unknown
  url?: unknown
  touches?: unknown
}

const LONGEST_LINE = 300

export function shorten(text: string): string {
  return text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE - 1).toWellFormed()}…` : text
}

export function planOf(detail: Record<string, unknown> | null): RecordedPlan {
  return detail?.plan ?? {}
}

export function writtenPaths({ touches }: RecordedPlan): string[] {
  if (!Array.isArray(touches)) return []
  return touches.filter((touch) => touch?.access === 'write').map((touch) => String(touch.path))
}

export function categoryOf({ kind }: StoredEvent, plan: RecordedPlan): Category {
  if (kind === 'refusal') return 'refusal'
  if (kind !== 'call') return 'control'
  if (plan.kind === 'files') return writtenPaths(plan).length > 0 ? 'change' : 'read'
  if (plan.kind === 'command' || plan.kind === 'typing') return 'command'
  return plan.kind === 'site' ? 'site' : 'call'
}

export function recordOf(event: StoredEvent, result: StoredEvent | undefined): AuditRecord {
  const detail = detailOf(event)
  const plan = planOf(detail)
  const outcome = result ? detailOf(result) : null
  return {
    id: event.id,
    // An altered row can hold anything, and must still show.
    at: Math.max(0, new Date(Number(event.at)).getTime() || 0),
    kind: event.kind,
    category: categoryOf(event, plan),
    client: event.client_id === null ? null : { id: event.client_id, name: String(event.client_name) },
    tool: event.tool && String(event.tool),
    summary: String(event.summary),
    command: typeof plan.command === 'string' ? shorten(plan.command) : null,
    decision: event.decision,
    decidedBy: event.decided_by,
    outcome: (result ?? event).outcome,
    exitCode: typeof outcome?.exit_code === 'number' ? outcome.exit_code : null,
    durationMs: (result ?? event).duration_ms,
    detail,
    result: result ? { id: result.id, summary: String(result.summary), detail: outcome } : null,
    isSigned: event.key_id !== null,
  }
}

export function rowOf({
  detail: _detail,
  result: _result,
  isSigned: _isSigned,
  ...row
}: AuditRecord): AuditRow {
  return row
}
