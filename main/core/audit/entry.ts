// What the rest of main tells the audit log.
import type { ClientRef } from '../../model/client.ts'

export type EventKind =
  /** The intent, stored before the action. */
  | 'call'
  /** How a call ended. */
  | 'result'
  /** How the job or terminal ended that a call left running. */
  | 'exit'
  | 'refusal'
  | 'request'
  | 'answer'
  | 'grant'
  | 'pairing'
  | 'consent'
  | 'receipt'
  | 'settings'
  | 'kill'
  | 'enable'
  /** What the user did in the window: Stop, Take over, Undo, Restore. */
  | 'user'
  /** What happened to the app or to something that it supervises. */
  | 'system'

export interface AuditEntry {
  kind: EventKind
  client?: ClientRef | null
  tool?: string
  summary: string
  decision?: 'allow' | 'ask' | 'deny'
  /** The rule or the answer that decided. */
  decidedBy?: string
  /** "ok", "error", "cancelled" or a failure's code. */
  outcome?: string
  durationMs?: number
  /** The id of the call's event, for its result, its exit, and what it asks for as it runs. */
  callId?: number
  /** JSON: the plan, an outcome's fields. The log redacts it and cuts it to size. */
  detail?: Record<string, unknown>
}

/** What an action adds to the record of its result. */
export interface Outcome {
  isError: boolean
  detail: Record<string, unknown>
  /** Resolves when what the action left running has ended, with the detail of that end. */
  exit?: Promise<Record<string, unknown>>
}

export interface Recorder {
  /** Stores the event before it returns, and gives its id. Throws an `unavailable` Failure if it cannot: do not act then. */
  record(entry: AuditEntry): number
  /** For what has already happened, tightening above all. Never throws; what cannot be stored now is stored when it can be. */
  note(entry: AuditEntry): void
}
