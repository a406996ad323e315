// The requests of one connection on a Unix socket.
import {
  CLIENT_CAPABILITIES_META_KEY,
  isInputRequiredResult,
  type JSONRPCMessage,
  PROTOCOL_VERSION_META_KEY,
  type RequestId,
  SERVER_INFO_META_KEY,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server'
import { z } from 'zod'
import type { Progress } from '../../../core/gate/tool.ts'
import { ClientContent, listenedTo } from './client-content.ts'
import type { Context } from './context.ts'
import { acceptedBy, type InputRoute, type LegacyRoute } from './input-relay.ts'
import { type CallAnswer, failed, type PendingAnswer, type ToolCall } from './main-link.ts'
import { type Backend, modernRoute, resultFor, SERVER_NAME } from './mcp-server.ts'
import { SentRequests } from './sent-requests.ts'

const MOST_CALLS = 1024

const idSchema = z.union([z.int(), z.string()])
const plainCallSchema = z.strictObject({
  jsonrpc: z.literal('2.0'),
  id: idSchema,
  method: z.literal('tools/call'),
  params: z.strictObject({
    name: z.string(),
    arguments: z.record(z.string(), z.unknown()).optional(),
    _meta: z
      .object({
        progressToken: idSchema.optional(),
        [PROTOCOL_VERSION_META_KEY]: z.string().optional(),
        [CLIENT_CAPABILITIES_META_KEY]: z.looseObject({}).optional(),
      })
      .optional(),
  }),
})

export interface SocketOutput {
  write(message: unknown): void
  /** Calls back once all that is written in this turn has left the process, or never will. */
  whenFlushed(then: () => void): void
  announceUpdate(uri: string): void
}

export class SocketCalls implements Backend {
  readonly announcesChanges = true
  readonly #context: Context
  readonly #connection: number
  readonly #outlet: SocketOutput
  /** The id that main knows each direct call by. */
  readonly #direct = new Map<RequestId, number>()
  /** The read-only tools of the latest list. */
  #harmless = new Set<string>()
  readonly #owner: string
  readonly #content: ClientContent
  readonly #sent = new SentRequests()
  /** The resources of each `subscriptions/listen` that is open. */
  readonly #listens = new Map<RequestId, string[]>()
  /** Null for a modern client, which says in each request what it takes. */
  #legacyRoute: LegacyRoute | null = null
  #running = 0
  /** Whether the SDK has let a request through, which settles the connection's era. */
  #isSettled = false

  constructor(context: Context, connection: number, outlet: SocketOutput) {
    this.#context = context
    this.#connection = connection
    this.#outlet = outlet
    this.#owner = `socket ${connection}`
    this.#content = new ClientContent(context.main, outlet.announceUpdate)
  }

  serve: Backend['serve'] = (call) => this.#content.serve(this.#connection, call)

  routeOf = (request: ServerContext['mcpReq']): InputRoute =>
    this.#legacyRoute ?? modernRoute(this.#owner, request)

  /** Notes what the SDK keeps to itself. True if the message answers a child server's question. */
  overhear(message: JSONRPCMessage): boolean {
    if ('method' in message && message.method === 'initialize') {
      const send = this.#sent.sender(this.#owner, this.#outlet.write)
      this.#legacyRoute = { accepts: acceptedBy(message.params?.capabilities), send }
    }
    const listen = this.#legacyRoute ? undefined : listenedTo(message)
    if (listen && this.#listens.size < MOST_CALLS) {
      this.#listens.set(listen.id, listen.uris)
      this.#content.listen(this.#connection, listen.uris)
    }
    return this.#sent.take(this.#owner, message)
  }

  list: Backend['list'] = async () => {
    this.#isSettled = true
    const tools = await this.#context.main.list(this.#connection)
    this.#harmless = new Set(tools.filter((tool) => tool.annotations?.readOnlyHint).map(({ name }) => name))
    return tools
  }

  forgetList(): void {
    this.#harmless.clear()
  }

  call: Backend['call'] = (call, { signal }) => {
    this.#isSettled = true
    const { id, answer } = this.#start(call)
    signal.addEventListener('abort', () => this.#context.main.tell({ type: 'cancel', id }))
    return answer
  }

  /**
   * Serves a well-formed call without the SDK, whose dispatch costs as much as a whole small read.
   * False leaves the message to the SDK, with all that is unusual or wrong.
   */
  takeDirectly(message: unknown, server: Server, isModern: boolean): boolean {
    const { id, params } = (this.#isSettled && plainCallSchema.safeParse(message).data) || {}
    if (id === undefined || !params || this.#direct.has(id)) return false
    const { name, arguments: input, _meta: meta = {} } = params
    const hasEnvelope =
      meta[PROTOCOL_VERSION_META_KEY] === server.getNegotiatedProtocolVersion() &&
      meta[CLIENT_CAPABILITIES_META_KEY]
    if (isModern && !hasEnvelope) return false

    const { progressToken } = meta
    const send = (body: object): void => {
      if (this.#direct.get(id) === asked.id) this.#outlet.write({ jsonrpc: '2.0', ...body })
    }
    const onProgress = (update: Progress): void =>
      send({ method: 'notifications/progress', params: { ...update, progressToken } })
    const asked = this.#start({
      name,
      arguments: input,
      onProgress: progressToken === undefined ? undefined : onProgress,
      input: this.#legacyRoute ?? {
        accepts: acceptedBy(meta[CLIENT_CAPABILITIES_META_KEY]),
        owner: this.#owner,
      },
    })
    this.#direct.set(id, asked.id)
    void asked.answer.then((answer) => {
      const result = answer && resultFor(server, answer)
      if (result) send({ id, result: isModern ? this.#stamp(result) : result })
      if (this.#direct.get(id) === asked.id) this.#direct.delete(id)
    })
    return true
  }

  cancel(requestId: RequestId): void {
    if (this.#listens.delete(requestId)) this.#content.keepOnly([...this.#listens.values()].flat())
    const id = this.#direct.get(requestId)
    this.#direct.delete(requestId)
    if (id !== undefined) this.#context.main.tell({ type: 'cancel', id })
  }

  cancelAll(): void {
    for (const requestId of this.#direct.keys()) this.cancel(requestId)
    this.#content.keepOnly()
    this.#context.main.input.abandon(this.#owner)
  }

  #start(call: ToolCall): PendingAnswer<CallAnswer | null> {
    if (this.#running >= MOST_CALLS) {
      const text = `unavailable: ${MOST_CALLS} calls are running. Wait for some to end.`
      return { id: 0, answer: Promise.resolve(failed(text)) }
    }
    const isHarmless = this.#harmless.has(call.name)
    const { id, answer } = this.#context.main.call(this.#connection, call, isHarmless)
    this.#running++
    const end = (): void => {
      this.#running--
      if (!isHarmless) this.#outlet.whenFlushed(() => this.#context.main.tell({ type: 'passedOn', id }))
    }
    return { id, answer: answer.finally(end) }
  }

  #stamp(result: CallAnswer): object {
    const serverInfo = { name: SERVER_NAME, version: this.#context.version }
    return {
      ...result,
      resultType: isInputRequiredResult(result) ? 'input_required' : 'complete',
      _meta: { [SERVER_INFO_META_KEY]: serverInfo, ...result._meta },
    }
  }
}
