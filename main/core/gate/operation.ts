// What the gate takes beside tool calls, and how everything that it allows is recorded.

import { logged } from '../../lib/diagnostics.ts'
import type { Action } from '../../model/action.ts'
import type { Allow } from '../../model/decision.ts'
import { toFailure } from '../../model/failure.ts'
import type { Block } from '../../model/request.ts'
import type { AuditEntry, Outcome, Recorder } from '../audit/entry.ts'
import { Cancelled } from './attempt.ts'

/**
 * What a client does without calling a tool, such as a connection out of its sandbox. It is decided like a
 * call, but waits for the user until its request ends. Identical operations share one request, and each runs
 * on its own, so an "Allow once" that gives no grant lets only one of them through.
 */
export interface ClientOperation<T> {
  clientId: string
  /** Stands in the tool's column of the audit log, as in "connection". */
  name: string
  action: Action
  /** Follows "NAME wants to". */
  summary: string
  preview?: Block[]
  /** Fires when the operation is no longer wanted. Its request stays, for the next try. */
  signal: AbortSignal
  /** Settle it once the action has started: identical operations that were held with it wait until then. */
  run(allow: Allow, outcome: Outcome): T | Promise<T>
}

/** What the user or Drawbridge itself does. It was decided already, by what `decidedBy` names. */
export interface DecidedOperation<T> {
  event: AuditEntry & { decidedBy: string }
  /** A loosening is recorded first or refused. A tightening is never refused, and is recorded when it can be. */
  effect: 'tightens' | 'loosens'
  /** The kill switch does not refuse this loosening. */
  whileDisabled?: boolean
  run(outcome: Outcome): T | Promise<T>
}

function outcomeOfExit({ exit_code, stopped_by }: Outcome['detail']): string {
  if (exit_code === 0) return 'ok'
  return stopped_by ? 'stopped' : 'error'
}

/** Runs an action whose intent is stored as the event `callId`, and records how it ended. */
export async function recordResult<T>(
  audit: Pick<Recorder, 'note'>,
  { client, tool, summary, callId }: AuditEntry & { callId: number },
  run: (outcome: Outcome) => T | Promise<T>,
): Promise<T> {
  const startedAt = performance.now()
  const outcome: Outcome = { isError: false, detail: {} }
  const finish = (how: string, kind: 'result' | 'exit' = 'result', detail = outcome.detail): void =>
    audit.note({
      kind,
      client,
      tool,
      summary,
      callId,
      outcome: how,
      durationMs: performance.now() - startedAt,
      detail,
    })
  try {
    const result = await run(outcome)
    finish(outcome.isError ? 'error' : 'ok')
    outcome.exit
      ?.then((detail) => finish(outcomeOfExit(detail), 'exit', detail))
      .catch(logged('Recording an exit'))
    return result
  } catch (error) {
    const failure = toFailure(error)
    outcome.detail.error = failure.message
    finish(failure instanceof Cancelled ? 'cancelled' : failure.code)
    throw failure
  }
}
