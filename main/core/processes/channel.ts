// The socket to one keeper: orders out, each with its answer, and events in.

import { Socket } from 'node:net'
import { constants } from 'node:os'
import type { Descriptors } from '../../lib/descriptors.ts'
import { expected } from '../../lib/diagnostics.ts'
import type { Failure } from '../../model/failure.ts'
import { after } from './deadline.ts'
import { EVENT, EVENT_BYTES, encodeOrder, type KeeperOrder } from './wire.ts'

export interface KeeperEvent {
  kind: number
  id: number
  a: number
  b: number
}

export interface ChannelListener {
  /** Everything that is not an answer. */
  onEvent(event: KeeperEvent): void
  /** An order has gone unanswered for `patienceMs`. */
  onSilence(): void
  patienceMs: number
}

const { EAGAIN, ENOBUFS, ETOOMANYREFS = 109 } = constants.errno as Record<string, number>
const RETRY_MS = 2

export class Channel {
  readonly #system: Descriptors
  readonly #descriptor: number
  readonly #listener: ChannelListener
  readonly #socket: Socket
  readonly #unanswered = new Map<number, PromiseWithResolvers<KeeperEvent>>()
  readonly #unsent: { id: number; bytes: Buffer; descriptors: readonly number[] }[] = []
  #partial: Buffer = Buffer.alloc(0)
  #lastId = 0
  #stopWatchdog: (() => void) | null = null
  #refusal: Failure | null = null

  constructor(system: Descriptors, descriptor: number, listener: ChannelListener) {
    this.#system = system
    this.#descriptor = descriptor
    this.#listener = listener
    // Node reads, and the addon writes, since Node cannot attach descriptors. Half open, because the
    // number must stay this socket's until `close`.
    this.#socket = new Socket({ fd: descriptor, readable: true, writable: true, allowHalfOpen: true })
    this.#socket.on('data', (bytes: Buffer) => this.#take(bytes)).on('error', expected('A close follows'))
  }

  /** The order's descriptors must stay open until the answer. */
  send(order: KeeperOrder): { id: number; answer: Promise<KeeperEvent> } {
    if (this.#refusal) throw this.#refusal
    this.#lastId = (this.#lastId % 0x7fffffff) + 1
    const id = this.#lastId
    this.#unsent.push({ id, bytes: encodeOrder(id, order), descriptors: order.descriptors ?? [] })
    const answer = Promise.withResolvers<KeeperEvent>()
    this.#unanswered.set(id, answer)
    if (this.#unsent.length === 1) this.#flush()
    if (!this.#stopWatchdog) this.#resetWatchdog()
    return { id, answer: answer.promise }
  }

  /** Does nothing if that order has had its answer, as nearly all have. So the error, which is costly, is made only if needed. */
  abandon(id: number, why: () => Failure): void {
    this.#unanswered.get(id)?.reject(why())
    if (this.#unanswered.delete(id)) this.#resetWatchdog()
  }

  close(): void {
    this.#socket.destroy()
  }

  refuse(why: Failure): void {
    this.#refusal ??= why
    this.#unsent.length = 0
    for (const { reject } of this.#unanswered.values()) reject(why)
    this.#unanswered.clear()
    this.#resetWatchdog()
  }

  #flush(): void {
    for (let next = this.#unsent[0]; next && !this.#socket.destroyed; next = this.#unsent[0]) {
      const sent = this.#system.send(this.#descriptor, next.bytes, next.descriptors)
      if ([EAGAIN, ENOBUFS, ETOOMANYREFS].includes(-sent))
        return void setTimeout(() => this.#flush(), RETRY_MS)
      if (sent === -constants.errno.EBADF) this.#answer({ kind: EVENT.failed, id: next.id, a: -sent, b: 0 })
      // After any other error the keeper is gone, and whoever started it closes this channel.
      if (sent < 0 || sent === next.bytes.length) this.#unsent.shift()
      else Object.assign(next, { bytes: next.bytes.subarray(sent), descriptors: [] })
    }
  }

  #take(arrived: Buffer): void {
    const bytes = this.#partial.length ? Buffer.concat([this.#partial, arrived]) : arrived
    let at = 0
    for (; at + EVENT_BYTES <= bytes.length; at += EVENT_BYTES) {
      const field = (index: number): number => bytes.readInt32LE(at + index * 4)
      const event = { kind: field(0), id: field(1), a: field(2), b: field(3) }
      if (event.kind === EVENT.done || event.kind === EVENT.failed) this.#answer(event)
      else this.#listener.onEvent(event)
    }
    this.#partial = bytes.subarray(at)
  }

  #answer(event: KeeperEvent): void {
    this.#unanswered.get(event.id)?.resolve(event)
    if (this.#unanswered.delete(event.id)) this.#resetWatchdog()
  }

  #resetWatchdog(): void {
    this.#stopWatchdog?.()
    const { patienceMs, onSilence } = this.#listener
    this.#stopWatchdog = this.#unanswered.size > 0 ? after(patienceMs, onSilence) : null
  }
}
