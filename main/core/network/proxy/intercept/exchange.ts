// One request to a credential's host: it is checked, decided by main, given its value, and answered.
import { createHash, randomUUID } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { type Duplex, pipeline } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { doNothing, logged } from '../../../../lib/diagnostics.ts'
import { Failure, messageOf } from '../../../../model/failure.ts'
import { spellTarget } from '../../../../model/host-pattern.ts'
import type { PushJudge } from '../../../pushes/judge.ts'
import { MOST_SHOWN_BODY_BYTES } from '../../constants.ts'
import type {
  Clearance,
  CredentialMark,
  InterceptedRequest,
  InterceptedTarget,
  InterceptionCalls,
} from '../../interception.ts'
import { endToEndHeaders, type Header, pairsOf, without } from './headers.ts'
import type { HostClient, Outgoing } from './host-client.ts'
import { Mask } from './mask.ts'
import { findPlaceholder, type PlaceholderUse } from './placeholder.ts'
import { isAdvertisement, isIncidentalAudit, purposeOf } from './purpose.ts'
import { carryPush } from './push.ts'
import { HttpRefusal } from './refusal.ts'
import { passReply, readableEncodings } from './reply.ts'
import { assertSameHost, assertUnambiguous } from './request-checks.ts'

/** What the requests of one connection share. */
export interface Session {
  main: InterceptionCalls
  target: InterceptedTarget
  marks: readonly CredentialMark[]
  isSecure: boolean
  isMachine: boolean
  host: HostClient
  judge: PushJudge
  /** The paths for which this host has answered as a git server. */
  repositories: { has(repository: string): boolean; add(repository: string): void }
  nextId(): number
  /** How long the sandbox may take over a request's head, or over a body that is shown. */
  patienceMs: number
}

type Asked = InterceptedRequest['purpose']

export class Exchange {
  readonly #session: Session
  readonly #request: IncomingMessage
  readonly #signal: AbortSignal
  #use: PlaceholderUse | null = null
  #mask = new Mask([])

  constructor(session: Session, request: IncomingMessage, signal: AbortSignal) {
    this.#session = session
    this.#request = request
    this.#signal = signal
  }

  /** Never rejects. */
  async answer(response: ServerResponse): Promise<void> {
    try {
      await this.#carry(response)
    } catch (error) {
      if (response.headersSent || this.#signal.aborted) return void response.destroy()
      const { status, message } = await this.#refusalFor(error)
      response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' })
      response.end(`Drawbridge: ${message}\n`)
    }
  }

  /** A WebSocket's frames can be neither decided nor masked, so it gets no credential. It never rejects. */
  async upgrade(client: Duplex, early: Buffer): Promise<void> {
    const { method, url, rawHeaders } = this.#request
    try {
      this.#check()
      // On this status, and on no other, Codex goes on over plain HTTPS at once.
      if (this.#use)
        throw new HttpRefusal(426, 'A credential cannot be used for a WebSocket or another upgrade.')
      await this.#clear(this.#request, { kind: 'read' })
      const server = await this.#session.host.open()
      const lines = [`${method} ${url} HTTP/1.1`, ...pairsOf(rawHeaders).map((pair) => pair.join(': '))]
      server.write(Buffer.concat([Buffer.from(`${lines.join('\r\n')}\r\n\r\n`, 'latin1'), early]))
      pipeline(client, server, this.#mask.stream(), client, doNothing)
    } catch (error) {
      const { status, message } = await this.#refusalFor(error)
      client.end(`HTTP/1.1 ${status} Refused\r\nConnection: close\r\n\r\nDrawbridge: ${message}\n`).resume()
    }
  }

  #check(): void {
    const { target, marks, isSecure, isMachine } = this.#session
    assertSameHost(this.#request, target, isSecure)
    this.#use = findPlaceholder(this.#request.headersDistinct, marks)
    if (!this.#use) return
    if (!isSecure && !isMachine)
      throw new HttpRefusal(
        403,
        `The credential ${this.#use.name} is never sent in clear off this machine. Use https.`,
      )
    assertUnambiguous(this.#request)
  }

  async #carry(response: ServerResponse): Promise<void> {
    this.#check()
    const request = this.#request
    const { method = '', url = '', headers: named } = request
    const { repositories, main, target } = this.#session
    let headers = endToEndHeaders(request)
    if (this.#use && isIncidentalAudit(request)) {
      headers = without(headers, this.#use.header)
      this.#use = null
    }
    const hasBody = named['transfer-encoding'] !== undefined || Number(named['content-length']) > 0
    const send = async (asked: Asked, body: Outgoing['body']): Promise<void> => {
      const reply = await this.#send({ method, url, headers, body }, asked)
      if (asked.kind === 'fetch' && isAdvertisement(reply)) repositories.add(asked.repository)
      if (this.#use && reply.statusCode === 401) main.reportRejected(target, this.#use.name)
      await passReply(reply, response, { mask: this.#mask, isSignedIn: this.#use !== null }).catch(
        (error) => {
          reply.destroy()
          throw error
        },
      )
    }

    const purpose = purposeOf(request, (repository) => repositories.has(repository))
    const stream = hasBody ? request : undefined
    if (purpose.kind === 'fetch') return send(purpose, stream)
    if (purpose.kind === 'read' || !this.#use) return send({ kind: 'read' }, stream)
    if ('repository' in purpose) return this.#push(purpose.repository, headers, response, send)
    const body = hasBody ? await this.#shownBody() : Buffer.alloc(0)
    const digest = createHash('sha256')
      .update(`${url}\n`)
      .update(body ?? randomUUID())
      .digest('hex')
    return send({ kind: 'write', digest, body: body?.toString() ?? null }, body ?? request)
  }

  #push(
    repository: string,
    headers: readonly Header[],
    response: ServerResponse,
    send: (asked: Asked, body: Outgoing['body']) => Promise<void>,
  ): Promise<void> {
    if (!repository)
      throw new HttpRefusal(400, 'This request names git-receive-pack, but is not a push as git sends it.')
    const kept = ['host', 'user-agent', this.#use?.header]
    const own = headers.filter(([name]) => kept.includes(name.toLowerCase()))
    const { judge, main, target } = this.#session
    return carryPush(judge, {
      owner: target.owner,
      request: this.#request,
      response,
      signal: this.#signal,
      fetch: (path, { headers: more = [], body } = {}) =>
        this.#send(
          { method: body ? 'POST' : 'GET', url: `/${repository}/${path}`, headers: [...own, ...more], body },
          // The reply goes to the judge, and never to the client.
          { kind: 'fetch', repository, isForPush: true },
        ),
      send: (findings, body) => send({ kind: 'push', repository, findings }, body),
      reportRefusal: (reason) => main.reportRefusal(target, reason).catch(logged('Reporting a refusal')),
    })
  }

  /** Null if the body is too long to show or of unknown length. It is then left unread. */
  async #shownBody(): Promise<Buffer | null> {
    if (!(Number(this.#request.headers['content-length']) <= MOST_SHOWN_BODY_BYTES)) return null
    const timer = setTimeout(() => this.#request.destroy(), this.#session.patienceMs)
    return buffer(this.#request).finally(() => clearTimeout(timer))
  }

  async #send(outgoing: Outgoing, asked: Asked): Promise<IncomingMessage> {
    const { value } = await this.#clear(outgoing, asked)
    const use = this.#use
    const headers = outgoing.headers.map(([name, text]): Header => {
      if (use && value !== null && name.toLowerCase() === use.header) return [name, use.fill(value)]
      const isNarrowed = !this.#mask.isEmpty && name.toLowerCase() === 'accept-encoding'
      return [name, isNarrowed ? readableEncodings(text) : text]
    })
    return this.#session.host.send({ ...outgoing, headers }, this.#signal)
  }

  async #clear(
    { method = '', url = '' }: { method?: string; url?: string },
    purpose: Asked,
  ): Promise<Clearance> {
    const { main, target, nextId } = this.#session
    const use = this.#use
    const id = nextId()
    const abandon = (): void => main.abandon(id)
    this.#signal.throwIfAborted()
    this.#signal.addEventListener('abort', abandon)
    const clearance = await main
      .clear({ id, target, credential: use?.name ?? null, method, url, purpose })
      .finally(() => this.#signal.removeEventListener('abort', abandon))
    const sent = use && clearance.value !== null ? [use.fill(clearance.value)] : []
    this.#mask = new Mask(clearance.masked, sent)
    return clearance
  }

  async #refusalFor(error: unknown): Promise<{ status: number; message: string }> {
    const { main, target } = this.#session
    // Main has already told the command about its own refusals.
    if (error instanceof Failure) return { status: 403, message: error.message }
    const isOwn = error instanceof HttpRefusal
    const cause = this.#mask.text(messageOf(error))
    const message = isOwn ? cause : `${spellTarget(target)} cannot be reached: ${cause}.`
    await main.reportRefusal(target, message).catch(logged('Reporting a refusal'))
    return { status: isOwn ? error.status : 502, message }
  }
}
