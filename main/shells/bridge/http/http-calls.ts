// Keeps a call that is sent again after a broken stream from running twice.
//
// When a call's stream closes early, main hears that its answer is lost: the action goes on, and the
// gate gives its result to the same call sent again. But closing the stream is also the only way in
// which a modern client cancels. The two differ in that a broken call comes back. So one that has
// not come back after a moment is cancelled, and a later repeat is told of that once, and does not run.

import { hash } from 'node:crypto'
import { doNothing } from '../../../lib/diagnostics.ts'
import { type CallAnswer, failed, type MainLink, type ToolCall } from '../child/main-link.ts'
import type { Exchange } from './exchange.ts'

const RESEND_MS = 1500
const KEPT_MS = 60_000

const INTERRUPTED = failed(
  'conflict: This same call was interrupted a moment ago, and may have run in part or in full. It was not run again. Check its effects, and send it once more to run it anew.',
)

/** What a broken call has left for its repeat. With no result, the repeat goes to the gate. */
interface BrokenCall {
  key: string
  result?: CallAnswer
  timer?: NodeJS.Timeout
}

export interface HttpCall {
  answer: Promise<CallAnswer | null>
  cancel(): void
}

export class HttpCalls {
  readonly #main: MainLink
  readonly #brokenCalls = new Set<BrokenCall>()

  constructor(main: MainLink) {
    this.#main = main
  }

  start({ connection, clientId, response }: Exchange, call: ToolCall, closingCancels: boolean): HttpCall {
    if (response.closed) return { answer: Promise.resolve(null), cancel: doNothing }
    const keyOf = (): string => hash('sha256', JSON.stringify([clientId, call.name, call.arguments]))
    const kept = this.#brokenCalls.size > 0 ? this.#take(keyOf()) : undefined
    const { id, answer } = kept ? { id: 0, answer: Promise.resolve(kept) } : this.#main.call(connection, call)
    let cancelled = false
    const cancel = (): void => {
      cancelled = true
      this.#main.tell({ type: 'cancel', id })
    }

    let delivered = false
    // Node emits 'finish' for a response whose connection broke while it was being written, too.
    response.on('finish', () => {
      delivered = !response.req.socket.destroyed
    })
    response.on('close', () => {
      void answer.then(() => this.#main.tell({ type: 'passedOn', id }))
      if (delivered || cancelled) return
      this.#main.tell({ type: 'lose', id })
      const brokenCall: BrokenCall = { key: keyOf() }
      this.#brokenCalls.add(brokenCall)
      if (closingCancels) {
        brokenCall.timer = setTimeout(() => {
          cancel()
          this.#keep(brokenCall, INTERRUPTED)
        }, RESEND_MS)
      } else {
        this.#keep(brokenCall, undefined)
      }
      // A result means that main had answered before it heard of the loss, and so keeps nothing.
      void answer.then((result) => result && this.#keep(brokenCall, result))
    })
    return { answer, cancel }
  }

  #keep(brokenCall: BrokenCall, result: CallAnswer | undefined): void {
    clearTimeout(brokenCall.timer)
    brokenCall.result = result
    brokenCall.timer = setTimeout(() => this.#brokenCalls.delete(brokenCall), KEPT_MS)
  }

  #take(key: string): CallAnswer | undefined {
    const brokenCall = this.#brokenCalls.values().find((brokenCall) => brokenCall.key === key)
    if (!brokenCall) return undefined
    clearTimeout(brokenCall.timer)
    this.#brokenCalls.delete(brokenCall)
    return brokenCall.result
  }
}
