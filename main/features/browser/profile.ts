// Main's end of the link to one browser profile's extension.

import type { LineLink } from '../../model/bridge.ts'
import { Failure } from '../../model/failure.ts'
import { ANSWERS } from './answers.ts'
import type { BrowserOrder, ClientScope, FromExtension, OrderName, Orders, ToExtension } from './protocol.ts'

/** The browser closes the port on a message above 1 MiB, and base64 adds a third. */
const CHUNK_BYTES = 720 * 1024
const ANSWERS_WITHIN_MS = 10_000
/** After a step's own deadline, for it to say what it saw. */
const GRACE_MS = 8000

export interface OrderOptions {
  once?: readonly string[]
  signal?: AbortSignal
  bytes?: Buffer
}

export class Profile {
  /** Its own id among the clients. */
  readonly id: string
  readonly #link: LineLink
  readonly #scopeOf: (clientId: string) => ClientScope
  readonly #whyGone: () => Failure
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>()
  /** The scope that the extension has for each client, as JSON. */
  readonly #told = new Map<string, string>()
  #count = 0
  #isClosed = false

  /** @param whyGone What an order fails with once the link has closed. */
  constructor(id: string, link: LineLink, scopeOf: (clientId: string) => ClientScope, whyGone = goneFailure) {
    this.#whyGone = whyGone
    this.id = id
    this.#link = link
    this.#scopeOf = scopeOf
  }

  async order<Name extends OrderName>(
    client: string,
    name: Name,
    terms: Orders[Name]['takes'],
    { once = [], signal, bytes = Buffer.alloc(0) }: OrderOptions = {},
  ): Promise<Orders[Name]['gives']> {
    signal?.throwIfAborted()
    if (this.#isClosed) throw this.#whyGone()
    const id = ++this.#count
    const answer = Promise.withResolvers<unknown>()
    const giveUp = (reason: unknown): void => {
      this.send({ type: 'cancel', id })
      answer.reject(reason)
    }
    const abort = (): void => giveUp(signal?.reason)
    const timer = setTimeout(
      () => giveUp(new Failure('unavailable', 'The browser did not answer in time. Look at the tab again.')),
      'until' in terms ? Number(terms.until) - Date.now() + GRACE_MS : ANSWERS_WITHIN_MS,
    )
    this.#waiting.set(id, answer)
    signal?.addEventListener('abort', abort)
    try {
      this.#tell(client)
      for (let at = 0; at < bytes.length; at += CHUNK_BYTES)
        this.send({ type: 'chunk', id, data: bytes.toString('base64', at, at + CHUNK_BYTES) })
      this.send({ type: 'order', id, client, once, order: { name, ...terms } as BrowserOrder })
      return ANSWERS[name].parse(await answer.promise)
    } finally {
      clearTimeout(timer)
      signal?.removeEventListener('abort', abort)
      this.#waiting.delete(id)
    }
  }

  /** Tells the extension of every scope that has changed. */
  updateScopes(): void {
    for (const client of this.#told.keys()) this.#tell(client)
  }

  hear(message: Extract<FromExtension, { id: number }>): void {
    const answer = this.#waiting.get(message.id)
    if (message.type === 'done') answer?.resolve(message.value)
    else answer?.reject(new Failure(message.code, message.message))
  }

  send(message: ToExtension): void {
    this.#link.send(message)
  }

  close(): void {
    this.#isClosed = true
    this.#link.close()
    for (const answer of this.#waiting.values()) answer.reject(this.#whyGone())
  }

  #tell(client: string): void {
    const scope = this.#scopeOf(client)
    const text = JSON.stringify(scope)
    if (this.#told.get(client) !== text) this.send({ type: 'scope', client, scope })
    this.#told.set(client, text)
  }
}

export function goneFailure(): Failure {
  return new Failure(
    'unavailable',
    'The browser is not connected. Ask the user to open it, then call browser_tabs.',
  )
}
