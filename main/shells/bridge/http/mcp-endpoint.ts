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
import { MOST_MESSAGE_BYTES } from '../../../lib/lines.ts'
import type { PlainResponse } from '../../../model/bridge.ts'
import type { Context } from '../child/context.ts'
import { isTooDeep } from '../child/main-link.ts'
import { createMcpServer } from '../child/mcp-server.ts'
import { whyTooCostly } from '../child/message-size.ts'
import { refusal, TOO_LONG } from '../child/read-message.ts'
import type { Exchange } from './exchange.ts'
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
    const handler = (responseMode: 'auto' | 'json'): McpHttpHandler =>
      createMcpHandler(({ requestInfo }) => this.#modernServer(requestInfo), {
        legacy: 'reject',
        responseMode,
        logger: {},
      })
    this.#modern = { auto: handler('auto'), json: handler('json') }
    this.close = context.toolsChanged.on(() => this.#modern.auto.notify.toolsChanged())
  }

  /** Resolves to the answer, or to nothing if it has been given. */
  async serve(exchange: Exchange): Promise<PlainResponse | undefined> {
    const { method, headers } = exchange.request
    if (this.#legacy.isDeleted(exchange))
      return refuse(404, -32001, 'This session has ended. Initialize a new one.')
    if (method === 'POST') return this.#post(exchange)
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
      return this.#modern[exchange.streaming ? 'auto' : 'json'].fetch(request, { parsedBody })
    }
    await toNodeHandler({ fetch })(exchange.request, exchange.response, parsedBody)
    return undefined
  }

  #modernServer(request: Request | undefined): Server {
    const exchange = request && this.#exchanges.get(request)
    if (!exchange) throw new Error('The request did not come through the router.')
    return createMcpServer(this.#context.version, {
      announcesChanges: exchange.streaming,
      list: () => this.#context.main.list(exchange.connection).then(withoutHeaderMirrors),
      call: (call) => this.#calls.start(exchange, call, true).answer,
    })
  }
}
