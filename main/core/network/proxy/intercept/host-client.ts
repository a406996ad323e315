// The way from one intercepted connection to its real host. Nothing is written before the certificate is checked.
import { once } from 'node:events'
import { Agent, type IncomingMessage, request } from 'node:http'
import { isIP, type Socket } from 'node:net'
import type { Readable } from 'node:stream'
import { checkServerIdentity, connect, type SecureContext } from 'node:tls'
import { doNothing } from '../../../../lib/diagnostics.ts'
import { messageOf } from '../../../../model/failure.ts'
import { spellTarget } from '../../../../model/host-pattern.ts'
import type { InterceptedConnection } from '../interceptor.ts'
import type { Header } from './headers.ts'
import { HttpRefusal } from './refusal.ts'

const HANDSHAKE_MS = 30_000
const MOST_HEAD_BYTES = 256 << 10

export interface Outgoing {
  method: string
  url: string
  headers: readonly Header[]
  /** A stream is sent in chunks unless `headers` give its length. */
  body?: Readable | Buffer
}

export class HostClient {
  readonly #connection: InterceptedConnection
  readonly #trust: (() => Promise<SecureContext>) | null
  readonly #agent = new Agent({ keepAlive: true, maxSockets: 4 })

  /** @param trust Null speaks in clear. */
  constructor(connection: InterceptedConnection, trust: (() => Promise<SecureContext>) | null) {
    this.#connection = connection
    this.#trust = trust
    this.#agent.createConnection = (_options, done) => {
      this.open().then(
        (socket) => done?.(null, socket),
        (error) => done?.(error, undefined as never),
      )
      return undefined
    }
    connection.client.once('close', () => this.#agent.destroy())
  }

  /** A redirect is passed back and never followed, so a value goes to no other host. */
  send({ method, url, headers, body }: Outgoing, signal: AbortSignal): Promise<IncomingMessage> {
    const isStream = body !== undefined && !Buffer.isBuffer(body)
    const hasLength = headers.some(([name]) => name.toLowerCase() === 'content-length')
    const framing = isStream
      ? ['Transfer-Encoding', 'chunked']
      : ['Content-Length', String(body?.length ?? 0)]
    const needsFraming = !hasLength && (body !== undefined || !['GET', 'HEAD'].includes(method))
    return new Promise((resolve, reject) => {
      const outgoing = request({
        agent: this.#agent,
        method,
        path: url,
        headers: [...headers.flat(), ...(needsFraming ? framing : [])],
        setHost: false,
        maxHeaderSize: MOST_HEAD_BYTES,
        signal,
      })
      outgoing.on('response', resolve).on('error', reject)
      outgoing.on('close', () => reject(new Error('it closed the connection')))
      if (isStream) body.on('error', (error) => outgoing.destroy(error)).pipe(outgoing)
      else outgoing.end(body)
    })
  }

  async open(): Promise<Socket> {
    const { host, dial } = this.#connection
    const secureContext = await this.#trust?.()
    const socket = await dial()
    // An idle connection that the host has ended must leave the pool.
    socket.allowHalfOpen = false
    if (!secureContext) return socket
    const secure = connect({
      socket,
      secureContext,
      servername: isIP(host) ? undefined : host,
      // Stated, so that no variable of the user's can turn the check off.
      rejectUnauthorized: true,
      checkServerIdentity: (_name, certificate) => {
        const addresses = host === 'localhost' ? this.#connection.addresses : []
        const isForAddress = addresses.some((address) => !checkServerIdentity(address, certificate))
        return isForAddress ? undefined : checkServerIdentity(host, certificate)
      },
      ALPNProtocols: ['http/1.1'],
    }).on('error', doNothing)
    try {
      await once(secure, 'secureConnect', { signal: AbortSignal.timeout(HANDSHAKE_MS) })
      return secure
    } catch (error) {
      secure.destroy()
      const cause = messageOf(error).trim()
      throw new HttpRefusal(
        502,
        `${spellTarget(this.#connection)} showed no valid certificate (${cause}), so nothing was sent.`,
      )
    }
  }
}
