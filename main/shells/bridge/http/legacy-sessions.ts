// Streamable HTTP for clients of 2025 and before. Each POST gets a server of its own, and a session's
// id only tells one conversation's request ids from another's, and lists the questions that its client
// takes. So a session outlives the bridge child, and costs nothing while it is idle.

import { randomUUID } from 'node:crypto'
import type { ServerResponse } from 'node:http'
import { isInitializeRequest, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server'
import { LRUCache } from 'lru-cache'
import { expected } from '../../../lib/diagnostics.ts'
import type { PlainResponse } from '../../../model/bridge.ts'
import { INPUT_KINDS, type InputKind } from '../../../model/client-input.ts'
import { ClientContent, type ContentCall } from '../child/client-content.ts'
import type { Context } from '../child/context.ts'
import { acceptedBy } from '../child/input-relay.ts'
import { createMcpServer } from '../child/mcp-server.ts'
import { cancelledBy } from '../child/read-message.ts'
import { SentRequests } from '../child/sent-requests.ts'
import { accepts, type Exchange } from './exchange.ts'
import type { HttpCalls } from './http-calls.ts'
import { refusal } from './plain.ts'

const KEEP_ALIVE_MS = 15_000
/** A call whose stream has broken can still be cancelled for this long. */
const CANCELLABLE_MS = 60_000

/** A call, or with no `requestId` a stream of notifications. */
interface Activity {
  session: string
  requestId?: string | number
  end(): void
  notify?(method: string, params?: object): void
}

function sessionOf({ clientId, request }: Exchange): string {
  return `${clientId} ${request.headers['mcp-session-id'] ?? ''}`
}

function newSessionId(capabilities: unknown): string {
  return [randomUUID(), ...acceptedBy(capabilities)].join('.')
}

/** Without a stream, no request can be sent to the client. */
function acceptedIn({ request, streaming }: Exchange): InputKind[] {
  const named = String(request.headers['mcp-session-id']).split('.')
  return streaming ? INPUT_KINDS.filter((kind) => named.includes(kind)) : []
}

export class LegacySessions {
  readonly #context: Context
  readonly #calls: HttpCalls
  readonly #activities = new Set<Activity>()
  readonly #deleted = new LRUCache<string, true>({ max: 1024 })
  readonly #sent = new SentRequests()
  /** The sessions that have subscribed to a resource. */
  readonly #subscribers = new LRUCache<string, ClientContent>({ max: 1024, dispose: (old) => old.keepOnly() })

  constructor(context: Context, calls: HttpCalls) {
    this.#context = context
    this.#calls = calls
  }

  isDeleted(exchange: Exchange): boolean {
    return this.#deleted.has(sessionOf(exchange))
  }

  async post(exchange: Exchange, request: Request, parsedBody: unknown): Promise<Response> {
    const { main, version } = this.#context
    const session = sessionOf(exchange)
    if (this.#sent.take(session, parsedBody)) return new Response(null, { status: 202 })
    const cancelled = cancelledBy(parsedBody)
    if (cancelled !== undefined) this.#end((call) => call.session === session && call.requestId === cancelled)

    // A cancelled call gets no answer, but its HTTP request still needs an end.
    const unanswered = Promise.withResolvers<Response>()
    const server = createMcpServer(version, {
      announcesChanges: exchange.streaming,
      list: () => main.list(exchange.connection),
      serve: (call) => this.#contentOf(session, call).serve(exchange.connection, call),
      routeOf: ({ id }) => ({
        accepts: acceptedIn(exchange),
        send: this.#sent.sender(session, (message) => {
          transport.send(message, { relatedRequestId: id }).catch(expected('The client has gone'))
        }),
      }),
      call: (call, { id }) => {
        const { answer, cancel } = this.#calls.start(exchange, call, false)
        const end = (): void => {
          cancel()
          void server.close()
        }
        this.#trackCall({ session, requestId: id, end }, exchange.response)
        return answer
      },
    })
    server.onclose = () => unanswered.resolve(new Response(null, { status: 202 }))
    exchange.response.on('close', () => void server.close())
    const transport = new WebStandardStreamableHTTPServerTransport({
      enableJsonResponse: !exchange.streaming,
    })
    await server.connect(transport)
    const response = await Promise.race([
      transport.handleRequest(request, { parsedBody }),
      unanswered.promise,
    ])
    if (response.ok && isInitializeRequest(parsedBody))
      response.headers.set('mcp-session-id', newSessionId(parsedBody.params.capabilities))
    return response
  }

  listen(exchange: Exchange): PlainResponse | undefined {
    const { request, response } = exchange
    if (!accepts(request, 'text/event-stream')) {
      return refusal(406, 'invalid_request', 'A GET of /mcp must accept text/event-stream.')
    }
    if (response.closed) return undefined
    const notify = (method: string, params?: object): unknown =>
      write(`event: message\ndata: ${JSON.stringify({ jsonrpc: '2.0', method, params })}\n\n`)
    const stream = { session: sessionOf(exchange), end: () => response.end(), notify }
    // A notification goes to one stream of a session. An older one is likely dead, unnoticed.
    this.#end((old) => old.session === stream.session && !('requestId' in old))
    const write = (text: string): unknown => response.writableEnded || response.write(text)
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-cache, no-transform',
      'x-accel-buffering': 'no',
    })
    write(': open\n\n')
    const keepAlive = setInterval(write, KEEP_ALIVE_MS, ': keepalive\n\n')
    const unsubscribe = this.#context.toolsChanged.on(() => notify('notifications/tools/list_changed'))
    const unsubscribeContent = this.#context.contentChanged.on(() => {
      notify('notifications/resources/list_changed')
      notify('notifications/prompts/list_changed')
    })
    this.#activities.add(stream)
    response.on('close', () => {
      clearInterval(keepAlive)
      unsubscribe()
      unsubscribeContent()
      this.#activities.delete(stream)
    })
    return undefined
  }

  delete(exchange: Exchange): PlainResponse {
    const session = sessionOf(exchange)
    this.#deleted.set(session, true)
    this.#subscribers.delete(session)
    this.#end((activity) => activity.session === session)
    return { status: 200 }
  }

  #contentOf(session: string, { method }: ContentCall): ClientContent {
    const content =
      this.#subscribers.get(session) ??
      new ClientContent(this.#context.main, (uri) => {
        for (const activity of this.#activities)
          if (activity.session === session) activity.notify?.('notifications/resources/updated', { uri })
      })
    if (method === 'resources/subscribe') this.#subscribers.set(session, content)
    return content
  }

  #trackCall(call: Activity, response: ServerResponse): void {
    this.#activities.add(call)
    response.on('close', () => {
      if (response.writableFinished) this.#activities.delete(call)
      else setTimeout(() => this.#activities.delete(call), CANCELLABLE_MS)
    })
  }

  #end(matches: (activity: Activity) => boolean): void {
    for (const activity of this.#activities) {
      if (!matches(activity)) continue
      this.#activities.delete(activity)
      activity.end()
    }
  }
}
