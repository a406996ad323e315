// The tool calls that one bridge child has in flight.
import type { CallToolResult } from '@modelcontextprotocol/server'
import type { Gate } from '../../core/gate/gate.ts'
import type { ClientInput } from '../../model/client-input.ts'
import type { Send, Sent } from './messages.ts'

/** A call whose answer was lost can still be cancelled for this long. */
const CANCELLABLE_MS = 60_000

interface Running {
  connection: number
  cancelled: AbortController
  lost: AbortController
}

export class Calls {
  readonly #gate: Gate
  readonly #send: Send
  readonly #running = new Map<number, Running>()
  /** Answers that the child has not passed on yet. They are lost too if it dies, or is killed for freezing. */
  readonly #answered = new Map<number, AbortController>()

  constructor(gate: Gate, send: Send) {
    this.#gate = gate
    this.#send = send
  }

  /** Null when nobody waits for the result any more. */
  async run(
    call: Sent<'call'>,
    caller: Promise<string>,
    input?: ClientInput,
  ): Promise<CallToolResult | null> {
    const { id, connection } = call
    const cancelled = new AbortController()
    const lost = new AbortController()
    this.#running.set(id, { connection, cancelled, lost })
    try {
      const clientId = await caller
      if (cancelled.signal.aborted || lost.signal.aborted) return null
      const result = await this.#gate.call(clientId, {
        name: call.name,
        arguments: call.arguments,
        cancelled: cancelled.signal,
        lost: lost.signal,
        input,
        progress: (update) => call.wantsProgress && this.#send({ type: 'progress', id, update }),
      })
      if (lost.signal.aborted) return null
      if (!cancelled.signal.aborted && !call.isHarmless) this.#answered.set(id, lost)
      return result
    } finally {
      if (lost.signal.aborted) setTimeout(() => this.#running.delete(id), CANCELLABLE_MS).unref()
      else this.#running.delete(id)
    }
  }

  cancel(id: number): void {
    this.#running.get(id)?.cancelled.abort()
  }

  lose(id: number): void {
    this.#running.get(id)?.lost.abort()
  }

  passedOn(id: number): void {
    this.#answered.delete(id)
  }

  loseAll(): void {
    for (const id of this.#running.keys()) this.lose(id)
    for (const lost of this.#answered.values()) lost.abort()
  }

  /** The ids of one connection's calls. */
  on(connection: number): number[] {
    return [...this.#running].filter(([, call]) => call.connection === connection).map(([id]) => id)
  }
}
