// Serves /mcp to a client that has shown its token, in whichever era it speaks.
import { toNodeHandler } from '@modelcontextprotocol/node'
import {
  createMcpHandler,
  INVALID_REQUEST,
  isLegacyRequest,
  type Tool as Listing,
  type McpHttpHandler,
  PARSE_ERROR,
  type Server,
} from '@modelcontextprotocol/server'
import { doNothing } from '../../../lib/diagnostics.ts'
import { MOST_MESSAGE_BYTES } from '../../../lib/lines.ts'
import type { PlainResponse } from '../../../model/bridge.ts'
import { ClientContent, listenedTo } from '../child/client-content.ts'
import type { Context } from '../child/context.ts'
import { isTooDeep } from '../child/main-link.ts'
import { createMcpServer, modernRoute } from '../child/mcp-server.ts'
import { whyTooCostly } from '../child/message-size.ts'
import { refusal, TOO_LONG } from '../child/read-message.ts'
import { accepts, type Exchange } from './exchange.ts'
import { HttpCalls } from './http-calls.ts'
import { LegacySessions } from './legacy-sessions.ts'
import { readBody } from './plain.ts'

function refuse(
  status: number,
  code: number,
  why: string,
  headers: Record<string, string> = {},
): PlainResponse {
  const body = JSON.stringify(refusal(null, code, why))
  return { status, headers: { 'content-type': 'application/json', ...headers }, body }
}

/** A child server may ask for an argument to be repeated in a header, for routing. Here only the body counts. */
function withoutHeaderMirrors(tools: Listing[]): Listing[] {
  const isMirror = (key: string, value: unknown): boolean =>
    key === 'x-mcp-header' && typeof value === 'string'
  return JSON.parse(JSON.stringify(tools, (key, value) => (isMirror(key, value) ? undefined : value)))
}

/**
 * The SDK wants both of its media types named. A client that names no stream and takes JSON, if only by a
 * wildcard, is answered in JSON.
 */
function withAcceptSettled(exchange: Exchange): Exchange {
  const { request } = exchange
  if (!accepts(request, 'application/json')) return exchange
  const namesStream = /text\/event-stream/i.test(request.headers.accept ?? '')
  request.headers.accept = 'application/json, text/event-stream'
  return namesStream ? exchange : { ...exchange, streaming: false }
}

export class McpEndpoint {
  readonly #context: Context
  readonly #calls: HttpCalls
  readonly #legacy: LegacySessions
  readonly #modern: Record<'auto' | 'json', McpHttpHandler>
  readonly #exchanges = new WeakMap<object, Exchange>()
  readonly close: () => void

  constructor(context: Context) {
    this.#context = context
    this.#calls = new HttpCalls(context.main)
    this.#legacy = new LegacySessions(context, this.#calls)
    this.#modern = { auto: this.#modernHandler('auto'), json: this.#modernHandler('json') }
    this.close = this.#announceChanges(this.#modern.auto)
  }

  /** Resolves to the answer, or to nothing if it has been given. */
  async serve(exchange: Exchange): Promise<PlainResponse | undefined> {
    const { method, headers } = exchange.request
    if (this.#legacy.isDeleted(exchange))
      return refuse(404, -32001, 'This session has ended. Initialize a new one.')
    if (method === 'POST') return this.#post(withAcceptSettled(exchange))
    if (headers['mcp-session-id']) {
      if (method === 'GET' && exchange.streaming) return this.#legacy.listen(exchange)
      if (method === 'DELETE') return this.#legacy.delete(exchange)
    }
    return refuse(405, -32000, 'Method not allowed. Send MCP messages with POST.', { allow: 'POST' })
  }

  async #post(exchange: Exchange): Promise<PlainResponse | undefined> {
    const text = await readBody(exchange.request, MOST_MESSAGE_BYTES)
    if (text === null) return refuse(413, INVALID_REQUEST, TOO_LONG)
    const excess = whyTooCostly(text)
    if (excess) return refuse(413, INVALID_REQUEST, excess)
    let parsedBody: unknown
    try {
      parsedBody = JSON.parse(text)
    } catch {
      return refuse(400, PARSE_ERROR, 'invalid_input: The body is not JSON. Send one JSON-RPC message.')
    }
    if (isTooDeep(parsedBody))
      return refuse(400, INVALID_REQUEST, 'too_large: The message is nested too deep.')
    if (Array.isArray(parsedBody)) {
      return refuse(
        400,
        INVALID_REQUEST,
        'invalid_input: Batches are not served. Send one message a request.',
      )
    }

    const fetch = async (request: Request): Promise<Response> => {
      if (await isLegacyRequest(request, parsedBody)) return this.#legacy.post(exchange, request, parsedBody)
      this.#exchanges.set(request, exchange)
      return this.#handlerFor(exchange, parsedBody).fetch(request, { parsedBody })
    }
    await toNodeHandler({ fetch })(exchange.request, exchange.response, parsedBody)
    return undefined
  }

  /** A stream that follows resources gets a handler of its own, so that it hears only the updates that it was allowed. */
  #handlerFor(exchange: Exchange, message: unknown): McpHttpHandler {
    if (!exchange.streaming) return this.#modern.json
    const listen = listenedTo(message)
    if (!listen || exchange.response.closed) return this.#modern.auto
    const handler = this.#modernHandler('auto')
    const content = new ClientContent(this.#context.main, (uri) => handler.notify.resourceUpdated(uri))
    const stopAnnouncing = this.#announceChanges(handler)
    content.listen(exchange.connection, listen.uris)
    exchange.response.on('close', () => {
      stopAnnouncing()
      content.keepOnly()
    })
    return handler
  }

  #modernHandler(responseMode: 'auto' | 'json'): McpHttpHandler {
    const options = { legacy: 'reject', responseMode, logger: {} } as const
    return createMcpHandler(({ requestInfo }) => this.#modernServer(requestInfo), options)
  }

  #announceChanges({ notify }: McpHttpHandler): () => void {
    const stopTools = this.#context.toolsChanged.on(() => notify.toolsChanged())
    const stopContent = this.#context.contentChanged.on(() => {
      notify.resourcesChanged()
      notify.promptsChanged()
    })
    return () => {
      stopTools()
      stopContent()
    }
  }

  #modernServer(request: Request | undefined): Server {
    const exchange = request && this.#exchanges.get(request)
    if (!exchange) throw new Error('The request did not come through the router.')
    return createMcpServer(this.#context.version, {
      announcesChanges: exchange.streaming,
      list: () => this.#context.main.list(exchange.connection).then(withoutHeaderMirrors),
      call: (call) => this.#calls.start(exchange, call, true).answer,
      serve: (call) => new ClientContent(this.#context.main, doNothing).serve(exchange.connection, call),
      routeOf: (mcpReq) => modernRoute(`client ${exchange.clientId}`, mcpReq),
    })
  }
}
