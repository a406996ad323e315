// Takes what one bridge child says to the gate. It ends with that child.
import type { Core } from '../core.ts'
import { Failure, toFailure } from '../failure.ts'
import type { AcceptLines, Identify } from './bridge.ts'
import { LineClient } from './line-client.ts'
import type { Listeners } from './listeners.ts'
import type { Caller, FromChild, Send, Sent } from './messages.ts'
import { SocketClient } from './socket-client.ts'

export type Service = { identify: Identify } | { accept: AcceptLines }

function describe(error: unknown): string {
  const { code, message } = toFailure(error)
  return `${code}: ${message}`
}

export class Switchboard {
  readonly #core: Pick<Core, 'clients' | 'gate'>
  readonly #listeners: Listeners<Service>
  readonly #send: Send
  readonly #connections = new Map<number, SocketClient | LineClient>()
  readonly #calls = new Map<number, { cancelled: AbortController; lost: AbortController }>()
  #ended = false

  constructor(core: Pick<Core, 'clients' | 'gate'>, listeners: Listeners<Service>, send: Send) {
    this.#core = core
    this.#listeners = listeners
    // The next child counts its ids from 1 again, and must not hear this one's answers.
    this.#send = (message) => this.#ended || send(message)
  }

  handle(message: FromChild): void {
    const client = 'connection' in message ? this.#connections.get(message.connection) : undefined
    switch (message.type) {
      case 'call':
        this.#reply(message.id, this.#call(message))
        break
      case 'cancel':
        this.#calls.get(message.id)?.cancelled.abort()
        break
      case 'list':
        this.#reply(message.id, this.#list(message.caller))
        break
      case 'opened':
        this.#open(message)
        break
      case 'named':
        if (client instanceof SocketClient) client.introduce(message.name)
        break
      case 'line':
        if (client instanceof LineClient) client.deliver(message.message)
        break
      case 'closed':
        this.#connections.delete(message.connection)
        client?.close()
        break
      case 'listening':
        this.#listeners.onListening(message)
        break
    }
  }

  /** The child has died. Its calls go on, and their results are kept for their clients. */
  end(): void {
    this.#ended = true
    for (const { lost } of this.#calls.values()) lost.abort()
    for (const client of this.#connections.values()) client.close()
    this.#connections.clear()
  }

  #open({ connection, listener, peer }: Sent<'opened'>): void {
    const service = this.#listeners.serviceOf(listener)
    if (!service) return
    const client =
      'identify' in service
        ? new SocketClient(this.#core.clients, peer, service.identify)
        : new LineClient(connection, peer, service.accept, this.#send)
    this.#connections.set(connection, client)
  }

  #clientId(caller: Caller): Promise<string> {
    const client = this.#connections.get(caller.connection)
    if (client instanceof SocketClient) return client.clientId()
    throw new Failure('unavailable', 'This connection is closed. Connect again.')
  }

  async #list(caller: Caller): Promise<unknown> {
    return this.#core.gate.list(await this.#clientId(caller))
  }

  async #call({ id, caller, name, arguments: input, wantsProgress }: Sent<'call'>): Promise<unknown> {
    const cancelled = new AbortController()
    const lost = new AbortController()
    this.#calls.set(id, { cancelled, lost })
    try {
      const clientId = await this.#clientId(caller)
      if (cancelled.signal.aborted || lost.signal.aborted) return null
      return await this.#core.gate.call(clientId, {
        name,
        arguments: input,
        cancelled: cancelled.signal,
        lost: lost.signal,
        progress: (update) => wantsProgress && this.#send({ type: 'progress', id, update }),
      })
    } finally {
      this.#calls.delete(id)
    }
  }

  #reply(id: number, answer: Promise<unknown>): void {
    answer
      .then((value) => this.#send({ type: 'reply', id, value }))
      .catch((error) => this.#send({ type: 'reply', id, value: null, error: describe(error) }))
  }
}
