// The thread's end of one session with a server.
import { setTimeout } from 'node:timers/promises'
import { SseError } from '@modelcontextprotocol/sdk/client/sse.js'
import { ErrorCode, type JSONRPCMessage, McpError } from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import type { Progress } from '../../../../core/gate/tool.ts'
import { expected } from '../../../../lib/diagnostics.ts'
import { RateLimiter } from '../../../../lib/rate-limiter.ts'
import { LONGEST_URI } from '../../content/catalog.ts'
import { Bearer } from '../../sign-in/thread/bearer.ts'
import { type ConnectOptions, FIRST_REQUEST_ID, type Fields, type LinkApi, type Method } from '../messages.ts'
import { NO_DEADLINE } from './legacy-peer.ts'
import { listCatalog } from './list-catalog.ts'
import { listTools } from './list-tools.ts'
import type { MainEnd } from './main-end.ts'
import { capabilitiesFor, connect, type Peer, type PeerOptions, rootsOf } from './peer.ts'
import { PipeTransport } from './pipe-transport.ts'
import { causeOf, replyWith, replyWithError } from './replies.ts'
import { ServerQuestions } from './server-questions.ts'
import { Web } from './web.ts'

const PING_WITHIN_MS = 10_000
const RELIST_EVERY_MS = 500
/** After this many updates of one call or resource, one passes every 100 ms. */
const UNTHROTTLED_UPDATES = 100

const progressSchema = z.object({
  progressToken: z.int().min(FIRST_REQUEST_ID),
  progress: z.number(),
  total: z.number().optional(),
  message: z.string().optional(),
})

type List = 'tools' | 'catalog'

export class Link implements LinkApi {
  readonly #main: MainEnd
  readonly #options: PeerOptions
  readonly #web: Web
  readonly #bearer: Bearer | null
  readonly #requests = new Map<number, AbortController>()
  readonly #subscribed = new Set<unknown>()
  readonly #updates = new RateLimiter(UNTHROTTLED_UPDATES, 100, 1)
  readonly #stale = { tools: Promise.withResolvers<void>(), catalog: Promise.withResolvers<void>() }
  #peer: Promise<Peer>
  #isProbing = false
  #isClosed = false

  constructor(main: MainEnd, options: ConnectOptions) {
    const { version, http } = options
    const questions = new ServerQuestions(main, rootsOf(options))
    this.#main = main
    this.#web = new Web(http?.company ?? {})
    this.#bearer = http?.oauth ? new Bearer(http, this.#web, main) : null
    this.#options = {
      version,
      http,
      capabilities: capabilitiesFor(options),
      pipes: new PipeTransport(main, (message) => this.#takeForMain(message)),
      fetch: this.#bearer?.fetch ?? this.#web.fetch,
      events: {
        onNotification: (method, params) => this.#hear(method, params),
        // The old transport's session ends with its stream.
        onError: (error) => (error instanceof SseError ? this.#end(error) : http && this.probe()),
        ask: (requests, id, signal) => questions.ask(this.#redact(requests), id, signal),
      },
    }
    this.#peer = connect(this.#options)
    this.#peer
      .then(({ isModern }) =>
        Promise.all([
          this.#follow('tools', listTools, (tools) => main.notify('tools', tools, !http && !isModern)),
          this.#follow('catalog', listCatalog, (catalog) => main.notify('catalog', catalog)),
        ]),
      )
      .catch((error) => this.#end(error))
  }

  read(bytes: Uint8Array): Promise<void> {
    return this.#options.pipes.read(bytes).catch((error) => this.#end(error))
  }

  async request(id: number, method: Method, params: Fields): Promise<void> {
    const controller = new AbortController()
    const onprogress = (update: Progress): void => this.#passProgress(id, update)
    const options = { ...NO_DEADLINE, id, signal: controller.signal, onprogress }
    this.#requests.set(id, controller)
    if (method === 'resources/subscribe') this.#subscribed.add(params.uri)
    if (method === 'resources/unsubscribe') this.#subscribed.delete(params.uri)
    const reply = await this.#inSession((peer) => peer.request(method, params, options)).then(
      (answer) => replyWith(method, answer),
      replyWithError,
    )
    this.#requests.delete(id)
    this.#main.notify('reply', id, this.#redact(reply))
  }

  cancel(id: number): void {
    const reason = 'The call was cancelled.'
    const params = { requestId: id, reason }
    const controller = this.#requests.get(id)
    if (controller) controller.abort(reason)
    else if (!this.#options.http)
      void this.#options.pipes.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params })
  }

  async probe(): Promise<void> {
    if (this.#isProbing || this.#isClosed) return
    this.#isProbing = true
    try {
      await this.#inSession((peer) => peer.ping({ timeout: PING_WITHIN_MS }))
    } catch (error) {
      if (Object(error).code !== ErrorCode.MethodNotFound)
        this.#end(`It no longer answers: ${causeOf(error)}`)
    }
    await setTimeout(1000)
    this.#isProbing = false
  }

  relistCatalog(): void {
    this.#stale.catalog.resolve()
  }

  sayGoodbye(): void {
    this.#peer
      .then((peer) => peer.sayGoodbye())
      .then(
        () => this.#end('It was stopped.'),
        (error) => this.#end(error),
      )
  }

  close(): void {
    this.#isClosed = true
    this.#peer.then((peer) => peer.close()).catch(expected('It never connected'))
    void this.#options.pipes.close()
    this.#web.close()
    this.#bearer?.close()
  }

  #redact<Value>(value: Value): Value {
    return this.#bearer ? this.#bearer.redact(value) : value
  }

  #end(error: unknown): void {
    this.#main.notify('end', causeOf(error))
  }

  /** If the server has forgotten the session, `use` runs once more in a new one. */
  async #inSession<T>(use: (peer: Peer) => Promise<T>): Promise<T> {
    const session = this.#peer
    const peer = await session
    try {
      return await use(peer)
    } catch (error) {
      if (this.#isClosed || !peer.isSessionLost(error)) throw error
      if (this.#peer === session) this.#renewSession(peer)
      return use(await this.#peer)
    }
  }

  #renewSession(lost: Peer): void {
    this.#peer = connect(this.#options)
    this.#peer.then(
      async (peer) => {
        for (const list of Object.values(this.#stale)) list.resolve()
        for (const uri of this.#subscribed)
          await peer.request('resources/subscribe', { uri }, {}).catch(expected('The resource may have gone'))
      },
      (error) => this.#end(error),
    )
    // Other requests may still be on their way to the same refusal, and closing would fail them for good.
    setTimeout(PING_WITHIN_MS)
      .then(() => lost.close())
      .catch(expected('The session is over'))
  }

  async #follow<Listed>(
    list: List,
    read: (peer: Peer, complain: (text: string) => void) => Promise<Listed>,
    pass: (listed: Listed) => void,
  ): Promise<void> {
    for (let last: string | undefined; !this.#isClosed; ) {
      this.#stale[list] = Promise.withResolvers()
      const complaints: string[] = []
      const found = await this.#inSession((peer) =>
        read(peer, (text) => complaints.push(`Drawbridge: ${text}\n`)),
      )
      const listed = this.#redact(found)
      const listing = JSON.stringify([listed, complaints])
      if (listing !== last) {
        last = listing
        if (complaints.length > 0) this.#main.notify('log', complaints.join(''))
        pass(listed)
      }
      await Promise.all([this.#stale[list].promise, setTimeout(RELIST_EVERY_MS)])
    }
  }

  #hear(method: string, params: Fields | undefined): void {
    const uri = params?.uri
    if (method === 'notifications/tools/list_changed') this.#stale.tools.resolve()
    else if (method.endsWith('/list_changed')) this.#stale.catalog.resolve()
    else if (method === 'notifications/resources/updated' && typeof uri === 'string') {
      if (uri.length <= LONGEST_URI && this.#subscribed.has(uri) && this.#updates.take(uri))
        this.#main.notify('updated', uri)
    }
  }

  #passProgress(id: number, { progress, total, message }: Progress): void {
    if (!this.#updates.take(String(id))) return
    const update = { progress, total, message: message?.slice(0, 2000) }
    this.#main.notify('progress', id, this.#redact(update))
  }

  /** Takes the progress and the answers of the calls that main wrote to the pipe itself. */
  #takeForMain(message: JSONRPCMessage): boolean {
    const { id, method, params, result, error } = message as Fields
    if (method === 'notifications/progress') {
      const { data } = progressSchema.safeParse(params)
      if (data) this.#passProgress(data.progressToken, data)
      return data !== undefined
    }
    if (method !== undefined || typeof id !== 'number' || id < FIRST_REQUEST_ID) return false
    const { code, message: text, data } = Object(error)
    const reply = error
      ? replyWithError(new McpError(code, String(text), data))
      : replyWith('tools/call', result && typeof result === 'object' ? (result as Fields) : { content: null })
    this.#main.notify('reply', id, reply)
    return true
  }
}
