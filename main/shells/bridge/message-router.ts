// Takes what one bridge child says to the right part of main. It ends with that child.
import type { Needs } from '../../core/needs.ts'
import type { AcceptLines, Bearer, HttpOptions, Identify, PlainResponse } from '../../model/bridge.ts'
import { Failure } from '../../model/failure.ts'
import { Calls } from './calls.ts'
import { ClientQuestions } from './client-questions.ts'
import { ContentRequests } from './content-requests.ts'
import { LineClient } from './line-client.ts'
import type { Listeners } from './listeners.ts'
import type { FromChild, Send, Sent } from './messages.ts'
import { SocketClient } from './socket-client.ts'
import { TokenClient } from './token-client.ts'
import type { TokenPresence } from './token-presence.ts'

export type Service =
  { identify: Identify; atOnce?: boolean } | { accept: AcceptLines } | { http: HttpOptions }

export class MessageRouter {
  readonly #core: Needs<'clients' | 'gate'>
  readonly #listeners: Listeners<Service>
  readonly #presence: TokenPresence
  readonly #send: Send
  readonly #calls: Calls
  readonly #requests: ContentRequests
  readonly #questions: ClientQuestions
  readonly #connections = new Map<number, SocketClient | LineClient | TokenClient>()
  readonly #forwarded = new Map<number, AbortController>()
  #ended = false

  constructor(
    core: Needs<'clients' | 'gate' | 'content'>,
    listeners: Listeners<Service>,
    presence: TokenPresence,
    send: Send,
  ) {
    this.#presence = presence
    this.#core = core
    this.#listeners = listeners
    // The next child counts its ids from 1 again, and must not hear this one's answers.
    this.#send = (message) => this.#ended || send(message)
    this.#calls = new Calls(core.gate, this.#send)
    this.#requests = new ContentRequests(core.content, this.#send)
    this.#questions = new ClientQuestions(this.#send)
  }

  /** Gives the answer, if the message is a question. */
  handle(message: FromChild): Promise<unknown> | undefined {
    const client = 'connection' in message ? this.#connections.get(message.connection) : undefined
    switch (message.type) {
      case 'call':
        return this.#calls.run(message, this.#clientId(message.connection), this.#questions.inputFor(message))
      case 'request':
        return this.#requests.run(
          message,
          this.#clientId(message.connection),
          this.#questions.inputFor(message),
        )
      case 'answered':
        this.#questions.settle(message)
        break
      case 'cancel':
        this.#calls.cancel(message.id)
        this.#requests.cancel(message.id)
        break
      case 'lose':
        this.#calls.lose(message.id)
        this.#forwarded.get(message.id)?.abort()
        break
      case 'passedOn':
        this.#calls.passedOn(message.id)
        break
      case 'list':
        return this.#list(message.connection)
      case 'verify':
        return this.#verify(message)
      case 'forward':
        return this.#forward(message)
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
        this.#forget(message.connection)
        break
      case 'listening':
        this.#listeners.onListening(message)
        break
    }
    return undefined
  }

  /** Ends the HTTP requests of these bearers, and their calls. */
  cut(matches: (bearer: Bearer) => boolean): void {
    for (const [connection, client] of this.#connections) {
      if (!(client instanceof TokenClient && matches(client.bearer))) continue
      for (const id of this.#calls.on(connection)) this.#calls.cancel(id)
      this.#close(connection)
    }
  }

  /** Ends every HTTP request but calls, which the gate ends with an answer that says why. */
  cutStreams(): void {
    for (const [connection, client] of this.#connections) {
      if (client instanceof TokenClient) this.#closeUnlessCalling(connection)
    }
  }

  /** The child has died. Its calls go on, and their results are kept for their clients. */
  end(): void {
    this.#ended = true
    this.#calls.loseAll()
    this.#requests.cancelAll()
    this.#questions.end()
    for (const gone of this.#forwarded.values()) gone.abort()
    for (const connection of this.#connections.keys()) this.#forget(connection)
  }

  #open({ connection, listener, peer }: Sent<'opened'>): void {
    const service = this.#listeners.serviceOf(listener)
    if (!service || 'http' in service) return
    const client =
      'identify' in service
        ? new SocketClient(this.#core.clients, peer, service.identify)
        : new LineClient(connection, peer, service.accept, this.#send)
    this.#connections.set(connection, client)
    if ('identify' in service && service.atOnce && client instanceof SocketClient) client.introduce('')
  }

  #forget(connection: number): void {
    this.#connections.get(connection)?.close()
    this.#connections.delete(connection)
  }

  #close(connection: number): void {
    this.#forget(connection)
    this.#send({ type: 'close', connection })
  }

  #closeUnlessCalling(connection: number): void {
    if (this.#calls.on(connection).length === 0) this.#close(connection)
  }

  async #clientId(connection: number): Promise<string> {
    const client = this.#connections.get(connection)
    if (client && 'clientId' in client) return client.clientId()
    throw new Failure('unavailable', 'This connection is closed. Connect again.')
  }

  async #list(connection: number): Promise<unknown> {
    return this.#core.gate.list(await this.#clientId(connection))
  }

  #http(listener: number): HttpOptions {
    const service = this.#listeners.serviceOf(listener)
    if (service && 'http' in service) return service.http
    throw new Failure('unavailable', 'Remote access is off.')
  }

  async #verify({ connection, listener, token, origin }: Sent<'verify'>): Promise<string | null> {
    const bearer = await this.#http(listener).verify(token, `${origin}/mcp`)
    if (!bearer || this.#ended) return null
    const onExpiry = (): void => this.#closeUnlessCalling(connection)
    this.#connections.set(connection, new TokenClient(this.#presence, bearer, onExpiry))
    return bearer.clientId
  }

  async #forward({ id, listener, request }: Sent<'forward'>): Promise<PlainResponse> {
    const gone = new AbortController()
    this.#forwarded.set(id, gone)
    try {
      return await this.#http(listener).handle(request, gone.signal)
    } finally {
      this.#forwarded.delete(id)
    }
  }
}
