// What the audit log is told of a call, or of a step of one, that did not run.
import type { Client } from '../../model/client.ts'
import type { Failure } from '../../model/failure.ts'
import type { AuditEntry } from '../audit/entry.ts'
import { Refused } from './approval-flow.ts'
import { type Attempt, Cancelled } from './attempt.ts'
import type { Planned } from './planned.ts'

/** What is known of a call or operation so far, for the record of its refusal. */
export interface KnownSoFar {
  client: Client | undefined
  name: string
  summary?: string
  planned?: Planned
  /** Running it again would not be harmless. */
  isWorthKeeping?: boolean
  /** Its result's fields have a schema. */
  hasSchema?: boolean
}

function deciderOf(failure: Failure): string {
  if (failure instanceof Refused) return failure.decidedBy
  return failure.code === 'disabled' ? 'the kill switch' : failure.message
}

export function refusalEntry(
  failure: Failure,
  attempt: Attempt,
  { client, name, summary, planned }: KnownSoFar,
): AuditEntry {
  const requestId = attempt.waitedFor?.requestId
  return {
    kind: 'refusal',
    client,
    tool: name,
    summary: planned?.summary ?? summary ?? `call ${name}`,
    decision: 'deny',
    decidedBy: deciderOf(failure),
    outcome: failure instanceof Cancelled ? 'cancelled' : failure.code,
    durationMs: Date.now() - attempt.startedAt,
    callId: attempt.callId,
    detail: planned && { plan: planned.recorded(), ...(requestId && { request_id: requestId }) },
  }
}
