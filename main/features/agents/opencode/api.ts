// Requests to one opencode server. Each carries the password, and none is ever repeated without it.
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { type IncomingMessage, request } from 'node:http'
import type { Socket } from 'node:net'
import { Failure } from '../../../model/failure.ts'

const LARGEST_ANSWER_BYTES = 64 << 20
/** The event stream has a heartbeat well within this. */
const SILENCE_MS = 120_000

/** Whatever answers on the port is not the server that Drawbridge means. */
export class IdentityFailure extends Failure {
  constructor(message: string) {
    super('denied', message)
  }
}

export interface Endpoint {
  port: number
  password: string | null
  connect(): Promise<Socket>
  /** Ends every request. */
  signal: AbortSignal
}

export class OpencodeApi {
  readonly #endpoint: Endpoint

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint
  }

  get signal(): AbortSignal {
    return this.#endpoint.signal
  }

  /** A server with no password accepts ours too, so the right one must also refuse a wrong one. */
  async requiresPassword(patienceMs = SILENCE_MS): Promise<boolean> {
    const response = await this.#send('/global/health', undefined, randomUUID(), patienceMs)
    response.destroy()
    return response.statusCode === 401
  }

  /** Throws an IdentityFailure unless this is the server with our password and our conversation. */
  async verify(sessionId: string | null, patienceMs?: number): Promise<void> {
    const { port, password } = this.#endpoint
    if (!(await this.requiresPassword(patienceMs)) && password !== null)
      throw new IdentityFailure(`The server on port ${port} asks for no password, so it is not this agent.`)
    if (sessionId === null) return
    await this.call(sessionPath(sessionId)).catch((error) => {
      throw error instanceof Failure && error.code === 'not_found'
        ? new IdentityFailure(`The server on port ${port} does not know this conversation.`)
        : error
    })
  }

  /** A POST if there is a body. */
  async call(path: string, body?: object): Promise<unknown> {
    const chunks: Buffer[] = []
    let size = 0
    for await (const chunk of await this.open(path, body)) {
      size += chunk.length
      if (size > LARGEST_ANSWER_BYTES)
        throw new Failure('too_large', 'opencode sent an answer of over 64 MB.')
      chunks.push(chunk)
    }
    return size === 0 ? null : JSON.parse(Buffer.concat(chunks).toString())
  }

  async open(path: string, body?: object): Promise<IncomingMessage> {
    const { port, password } = this.#endpoint
    const response = await this.#send(path, body, password)
    const status = response.statusCode ?? 0
    if (status >= 200 && status < 300) return response
    response.destroy()
    if (status === 401 || status === 403) {
      const what = password === null ? 'asks for a password' : 'refused the password'
      throw new IdentityFailure(`The server on port ${port} ${what}.`)
    }
    throw new Failure(
      status === 404 ? 'not_found' : 'unavailable',
      `opencode answered ${path} with ${status}.`,
    )
  }

  async #send(
    path: string,
    body: object | undefined,
    password: string | null,
    patienceMs = SILENCE_MS,
  ): Promise<IncomingMessage> {
    const { port, connect, signal } = this.#endpoint
    signal.throwIfAborted()
    const socket = await connect()
    socket.setTimeout(patienceMs, () => socket.destroy())
    const outgoing = request({
      createConnection: () => socket,
      method: body ? 'POST' : 'GET',
      path,
      headers: { host: `127.0.0.1:${port}`, ...(body && { 'content-type': 'application/json' }) },
      auth: password === null ? null : `opencode:${password}`,
      signal,
    })
    // Once there is a response, a failure shows as its end.
    outgoing.on('error', () => socket.destroy()).end(body && JSON.stringify(body))
    return (await once(outgoing, 'response'))[0]
  }
}

export function sessionPath(sessionId: string): string {
  return `/session/${encodeURIComponent(sessionId)}`
}
