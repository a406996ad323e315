// Drives opencode through its HTTP server, and stays subscribed to its events.

import { finished } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { Backoff } from '../../../lib/backoff.ts'
import { doNothing, expected } from '../../../lib/diagnostics.ts'
import { splitLines } from '../../../lib/lines.ts'
import type { Driver, Listener } from '../driver.ts'
import { IdentityFailure, sessionPath } from './api.ts'
import { type Conversation, ConversationMirror } from './conversation-mirror.ts'
import { eventSchema } from './events.ts'

/** opencode never answers a request that reaches it while it is starting. */
const GREETING_MS = 3000
const RETRY_MS = [100, 200, 400, 800, 1600, 3200, 6400, 15_000]
const STEADY_MS = 15_000

export class HttpDriver implements Driver {
  readonly channel = 'http'
  readonly #conversation: Conversation
  readonly #listener: Listener
  readonly #follower: ConversationMirror
  readonly #onImpostor: (failure: IdentityFailure) => void
  #dropStream: (() => void) | undefined
  #failure: IdentityFailure | null = null

  /** @param onImpostor Called once. From then on, nothing is sent to the port. */
  constructor(
    conversation: Conversation,
    listener: Listener,
    onImpostor: (failure: IdentityFailure) => void,
  ) {
    this.#conversation = conversation
    this.#listener = listener
    this.#onImpostor = onImpostor
    this.#follower = new ConversationMirror(conversation, listener)
  }

  /** Resolves after the first attempt, whatever came of it, and goes on until the run ends. */
  subscribe(): Promise<void> {
    return new Promise((attempted) => void this.#stayConnected(attempted).finally(attempted))
  }

  async deliver(text: string, key: string): Promise<void> {
    await this.#post('prompt_async', { parts: [{ id: key, type: 'text', text }] })
  }

  async interrupt(): Promise<void> {
    await this.#post('abort', {})
  }

  async #post(action: string, body: object): Promise<void> {
    const { api, sessionId } = this.#conversation
    if (this.#failure) throw this.#failure
    try {
      await api.verify(sessionId)
      await api.call(`${sessionPath(sessionId)}/${action}`, body)
    } catch (error) {
      this.#noteFailure(error)
      throw error
    }
  }

  async #stayConnected(attempted: () => void): Promise<void> {
    const { signal } = this.#conversation.api
    const backoff = new Backoff(RETRY_MS, STEADY_MS)
    while (!signal.aborted && !this.#failure) {
      const since = Date.now()
      await this.#listen(attempted).catch((error) => this.#noteFailure(error))
      if (this.#failure) return
      this.#listener.setReachable(false)
      this.#follower.withdrawQuestions()
      attempted()
      await sleep(backoff.next(Date.now() - since), undefined, { signal, ref: false }).catch(
        expected('The wait was cut short'),
      )
    }
  }

  async #listen(connected: () => void): Promise<void> {
    const { api, sessionId } = this.#conversation
    await api.verify(sessionId, GREETING_MS)
    // Opened first and read after catching up, so that nothing falls between the two.
    const stream = await api.open('/event')
    const ended = finished(stream).catch(expected('Any end will do'))
    this.#dropStream = (): void => void stream.destroy()
    try {
      await this.#follower.catchUp()
      stream.on('data', splitLines({ onLine: (line) => this.#handleLine(line), onTooLong: doNothing }))
      this.#listener.setReachable(true)
      connected()
      await ended
    } finally {
      stream.destroy()
    }
  }

  #handleLine(line: string): void {
    if (!line.startsWith('data:')) return
    try {
      const { data: event } = eventSchema.safeParse(JSON.parse(line.slice('data:'.length)))
      if (event) this.#follower.hear(event)
    } catch {
      this.#dropStream?.()
    }
  }

  #noteFailure(error: unknown): void {
    if (!(error instanceof IdentityFailure) || this.#failure) return
    this.#failure = error
    this.#dropStream?.()
    this.#follower.withdrawQuestions()
    this.#onImpostor(error)
  }
}
