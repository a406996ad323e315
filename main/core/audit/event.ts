// An event as the table `events` holds it. The fields are the columns.
import type { AuditEntry, EventKind } from './entry.ts'
import { cleanDetail, cleanText } from './redact.ts'

/** An event that has no place in the chain yet. */
export type EventDraft = {
  /** Epoch milliseconds. */
  at: number
  /** Only the log itself writes a `break`: it found that the file was not as it had left it. */
  kind: EventKind | 'break'
  client_id: string | null
  client_name: string | null
  tool: string | null
  summary: string
  decision: NonNullable<AuditEntry['decision']> | null
  decided_by: string | null
  outcome: string | null
  duration_ms: number | null
  call_id: number | null
  /** JSON. */
  detail: string | null
}

export type StoredEvent = EventDraft & {
  id: number
  /** Names the key behind `mac`. Both are null for an event written without a keychain. */
  key_id: string | null
  hash: string
  mac: string | null
}

/** What an event's hash covers, in order. */
export const HASHED_COLUMNS = [
  'id',
  'at',
  'kind',
  'client_id',
  'client_name',
  'tool',
  'summary',
  'decision',
  'decided_by',
  'outcome',
  'duration_ms',
  'call_id',
  'detail',
  'key_id',
] as const

export const COLUMNS = [...HASHED_COLUMNS, 'hash', 'mac'] as const

const LONGEST_NAME = 200
const LONGEST_SENTENCE = 1000

export function toDraft(entry: AuditEntry, secrets: Iterable<string>): EventDraft {
  const text = (value: string | undefined, most: number): string | null =>
    value === undefined ? null : cleanText(value, most, secrets)
  const whole = (value: number | undefined): number | null =>
    value !== undefined && Number.isSafeInteger(Math.round(value)) ? Math.round(value) : null
  return {
    at: Date.now(),
    kind: entry.kind,
    client_id: text(entry.client?.id, LONGEST_NAME),
    client_name: text(entry.client?.name, LONGEST_NAME),
    tool: text(entry.tool, LONGEST_NAME),
    summary: cleanText(entry.summary, LONGEST_SENTENCE, secrets),
    decision: entry.decision ?? null,
    decided_by: text(entry.decidedBy, LONGEST_SENTENCE),
    outcome: text(entry.outcome, LONGEST_NAME),
    duration_ms: whole(entry.durationMs),
    call_id: whole(entry.callId),
    detail: entry.detail ? cleanDetail(entry.detail, secrets) : null,
  }
}

/** The detail of an event. One that was altered into something else is shown as it is. */
export function detailOf({ detail }: Pick<EventDraft, 'detail'>): Record<string, unknown> | null {
  if (detail === null) return null
  try {
    return { ...JSON.parse(detail) }
  } catch {
    return { unreadable: String(detail) }
  }
}
