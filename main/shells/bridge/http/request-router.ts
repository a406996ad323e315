// What every HTTP request passes: Host and Origin, the rate for strangers, and the token for /mcp.

import { hash } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import { RateLimiter } from '../../../lib/rate-limiter.ts'
import type { PlainResponse } from '../../../model/bridge.ts'
import { MOST_PLAIN_BODY_BYTES } from '../../../model/bridge.ts'
import type { Context } from '../child/context.ts'
import type { HttpAddress } from '../messages.ts'
import { type Arrival, judgeArrival } from './arrival.ts'
import type { ConnectionLimiter } from './connection-limiter.ts'
import type { McpEndpoint } from './mcp-endpoint.ts'
import { readBody, refusal, TOO_MANY } from './plain.ts'

/** With the bound on connections, this wait bounds what a flood can ask of main. */
const SLOWED_MS = 500
const MOST_REQUESTS_EACH = 128

function challenge(origin: string, hadToken: boolean): PlainResponse {
  const metadata = `resource_metadata="${origin}/.well-known/oauth-protected-resource/mcp"`
  return hadToken
    ? refusal(
        401,
        'invalid_token',
        'The token is unknown, expired or revoked. Refresh it, or sign in again.',
        {
          'www-authenticate': `Bearer error="invalid_token", ${metadata}`,
        },
      )
    : refusal(401, 'unauthorized', 'Every request needs a bearer token. Sign in, or get one in Drawbridge.', {
        'www-authenticate': `Bearer ${metadata}`,
      })
}

export class RequestRouter {
  address: HttpAddress
  readonly #context: Context
  readonly #listener: number
  readonly #limiter: ConnectionLimiter
  readonly #mcp: McpEndpoint
  /** Each source has its own allowance, so that one stranger cannot use up another's. */
  readonly #rateOfEach = new RateLimiter(60, 100, 1)
  readonly #rateOfAll = new RateLimiter(600, 5, 1)
  /** Hashes of tokens that main has accepted. They spare a client the strangers' rate, and nothing else. */
  readonly #familiar = new LRUCache<string, true>({ max: 1024 })
  readonly #openRequests = new Map<string, number>()

  constructor(
    context: Context,
    listener: number,
    address: HttpAddress,
    limiter: ConnectionLimiter,
    mcp: McpEndpoint,
  ) {
    this.#context = context
    this.#listener = listener
    this.address = address
    this.#limiter = limiter
    this.#mcp = mcp
  }

  /** Resolves to the answer, or to nothing once /mcp has answered by itself. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<PlainResponse | undefined> {
    const arrival = judgeArrival(request.headers, this.address)
    if ('refusal' in arrival) return refusal(403, 'forbidden', arrival.refusal)
    const url = request.url?.startsWith('/') ? URL.parse(arrival.origin + request.url) : null
    if (!url) return refusal(400, 'invalid_request', 'The request’s target is not a path.')
    if (/^\/mcp\/?$/.test(url.pathname)) return this.#answerMcp(request, response, arrival)

    const hasCredential = this.address.credentialPaths.includes(url.pathname)
    const pace = await this.#pace(`${arrival.source} ${hasCredential || request.method}`, hasCredential)
    if (pace === 'over' && !hasCredential) return TOO_MANY
    const answer = await this.#forward(request, response, url, arrival)
    return pace === 'over' && answer.status >= 400 ? TOO_MANY : answer
  }

  /** A request that may carry a good credential is slowed where another is refused. */
  async #pace(source: string, hasCredential: boolean): Promise<'fine' | 'over'> {
    const pace = this.#rateOfEach.take(source) ? 'fine' : 'over'
    if (pace === 'over' ? hasCredential : !this.#rateOfAll.take()) await sleep(SLOWED_MS)
    return pace
  }

  async #forward(
    request: IncomingMessage,
    response: ServerResponse,
    url: URL,
    { source }: Arrival,
  ): Promise<PlainResponse> {
    const { main } = this.#context
    const body = await readBody(request, MOST_PLAIN_BODY_BYTES)
    if (body === null) return refusal(413, 'invalid_request', 'The body may hold 64 KiB at most.')
    const headers = Object.fromEntries(
      Object.entries(request.headers).map(([name, value]) => [name, String(value)]),
    )
    const method = request.method ?? 'GET'
    const { id, answer } = main.forward(this.#listener, { method, url: url.href, headers, body, source })
    response.on('close', () => response.writableEnded || main.tell({ type: 'lose', id }))
    return answer
  }

  async #answerMcp(
    request: IncomingMessage,
    response: ServerResponse,
    arrival: Arrival,
  ): Promise<PlainResponse | undefined> {
    const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1]
    const tokenHash = hash('sha256', token ?? '')
    const hadToken = token !== undefined
    const pace = this.#familiar.has(tokenHash) ? 'fine' : await this.#pace(`${arrival.source} /mcp`, hadToken)
    const refused = pace === 'over' ? TOO_MANY : challenge(arrival.origin, hadToken)
    if (!hadToken || response.closed) return refused

    const { main, connections } = this.#context
    const closed = new Promise((resolve) => response.on('close', resolve))
    // A stream that ends cleanly is opened again by its client, which then learns of a token's expiry.
    const close = (): unknown =>
      request.method === 'GET' && response.headersSent ? response.end() : response.destroy()
    const connection = connections.add({ close })
    void closed.then(() => connections.delete(connection))
    const clientId = await main.verify({
      connection,
      listener: this.#listener,
      token,
      origin: arrival.origin,
    })
    if (clientId === null) {
      this.#familiar.delete(tokenHash)
      return refused
    }

    this.#familiar.set(tokenHash, true)
    const release = this.#limiter.reserve(request.socket)
    const open = this.#count(clientId, 1)
    void closed.then(() => {
      release()
      this.#count(clientId, -1)
      main.tell({ type: 'closed', connection })
    })
    if (open > MOST_REQUESTS_EACH) return TOO_MANY
    return this.#mcp.serve({ connection, clientId, streaming: arrival.streaming, request, response })
  }

  #count(clientId: string, change: number): number {
    const count = (this.#openRequests.get(clientId) ?? 0) + change
    if (count === 0) this.#openRequests.delete(clientId)
    else this.#openRequests.set(clientId, count)
    return count
  }
}
