// Results whose caller was cut off. The same call, sent again, gets the result and does not run twice.
import type { CallToolResult } from '@modelcontextprotocol/server'
import { digest } from '../../lib/digest.ts'
import type { Attempt } from './attempt.ts'
import type { Call } from './call.ts'

const KEPT_MS = 2 * 60_000

interface KeptResult {
  key: string
  attempt: Attempt
  result: Promise<CallToolResult>
}

export class Undelivered {
  readonly #kept = new Set<KeptResult>()

  keep(attempt: Attempt, call: Call, result: Promise<CallToolResult>): void {
    const kept = { key: keyOf(attempt, call), attempt, result }
    const drop = (): void => void this.#kept.delete(kept)
    this.#kept.add(kept)
    call.cancelled.addEventListener('abort', drop)
    void result.then(() => setTimeout(drop, KEPT_MS).unref())
  }

  /** From here on it is the new attempt that can cancel the action. */
  take(attempt: Attempt, call: Call): Promise<CallToolResult> | undefined {
    if (this.#kept.size === 0) return undefined
    const key = keyOf(attempt, call)
    const kept = this.#kept.values().find((one) => one.key === key)
    if (!kept) return undefined
    this.#kept.delete(kept)
    kept.attempt.end()
    attempt.hasRun = true
    attempt.signal.addEventListener('abort', () => kept.attempt.stop(attempt.signal.reason))
    return attempt.unlessStopped(kept.result)
  }

  clear(): void {
    this.#kept.clear()
  }
}

function keyOf({ clientId }: Attempt, call: Call): string {
  return digest([clientId, call.name, call.arguments ?? {}])
}
