// Ends TLS for a credential's host, and reads the requests inside. Node's own TLS and HTTP parsers do the reading.
import { once } from 'node:events'
import { createServer, type IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import { createSecureContext, type SecureContext, TLSSocket } from 'node:tls'
import { LRUCache } from 'lru-cache'
import pLimit from 'p-limit'
import { doNothing, logged } from '../../../../lib/diagnostics.ts'
import { spellTarget } from '../../../../model/host-pattern.ts'
import { PushJudge } from '../../../pushes/judge.ts'
import type { InterceptedTarget, InterceptionCalls } from '../../interception.ts'
import type { InterceptedConnection, Interceptor } from '../interceptor.ts'
import { IDLE_PATIENCE_MS, OpenRequests } from '../open-requests.ts'
import { Exchange, type Session } from './exchange.ts'
import { HostClient } from './host-client.ts'
import { isSameHost } from './request-checks.ts'

const TLS_HANDSHAKE = 0x16
/** Requests that were sent without waiting for the replies before them. */
const MOST_PIPELINED = 32
const CONTEXT_KEPT_MS = 10 * 60_000

interface Options {
  /** How long a connection may go without a whole request's head. */
  patienceMs?: number
}

export function createInterceptor(
  main: InterceptionCalls,
  { patienceMs = IDLE_PATIENCE_MS }: Options = {},
): Interceptor {
  const contexts = new LRUCache<string, SecureContext, () => Promise<SecureContext>>({
    max: 256,
    ttl: CONTEXT_KEPT_MS,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: make }) => make(),
  })
  const trust = (): Promise<SecureContext> =>
    contexts.forceFetch('', {
      context: async () => createSecureContext({ ca: await main.trustedAuthorities() }),
    })
  const identityOf = (target: InterceptedTarget): Promise<SecureContext> =>
    contexts.forceFetch(target.host, {
      context: async () => createSecureContext(await main.certificateFor(target)),
    })
  const repositories = new LRUCache<string, true>({ max: 4096 })
  const judge = new PushJudge(() => main.spoolFolder())
  let lastId = 0

  async function endTls(client: Socket, target: InterceptedTarget): Promise<Socket> {
    const secureContext = await identityOf(target)
    const refuse = (name: string): Promise<void> =>
      main
        .reportRefusal(target, `TLS named ${name} on a connection to ${spellTarget(target)}.`)
        .catch(logged('Reporting a refusal'))
    const secure = new TLSSocket(client, {
      isServer: true,
      secureContext,
      ALPNProtocols: ['http/1.1', 'http/1.0'],
      SNICallback: (name, done) => {
        if (isSameHost(name, target.host)) done(null, secureContext)
        else void refuse(name).then(() => done(new Error('the name differs')))
      },
    })
    const close = (): void => void client.destroy()
    // A handshake that the sandbox leaves half done would otherwise wait for the rest. If its end arrived before
    // TLS took the connection over, only the plain socket tells of it.
    for (const socket of [client, secure]) {
      socket.once('end', close)
      secure.once('secure', () => socket.off('end', close))
    }
    // Node tells of a server's failed handshake by this event alone.
    return secure.on('_tlsError', close).on('error', close)
  }

  return async (connection: InterceptedConnection) => {
    const { client, owner, host, port, command, addresses, isMachine } = connection
    const target = { owner, host, port, command, addresses: [...addresses] }
    const idle = setTimeout(() => client.destroy(), patienceMs)
    client.once('close', () => clearTimeout(idle))
    const [first, marks] = await Promise.all([peek(client), main.marksFor(target)])
    if (first === undefined) return void client.destroy()
    const isSecure = first === TLS_HANDSHAKE
    const socket = isSecure ? await endTls(client, target) : client
    clearTimeout(idle)
    const keyOf = (repository: string): string => `${spellTarget(target)}/${repository}`
    serveRequests(socket, {
      main,
      target,
      marks,
      isSecure,
      isMachine,
      host: new HostClient(connection, isSecure ? trust : null),
      judge,
      repositories: {
        has: (repository) => repositories.has(keyOf(repository)),
        add: (repository) => void repositories.set(keyOf(repository), true),
      },
      nextId: () => ++lastId,
      patienceMs,
    })
  }
}

/** The first byte, which is left unread. Undefined if the sandbox sends none. */
async function peek(client: Socket): Promise<number | undefined> {
  const settled = new AbortController()
  const events = ['readable', 'close'].map((event) => once(client, event, { signal: settled.signal }))
  if (!client.destroyed) await Promise.race(events).catch(doNothing)
  for (const event of events) event.catch(doNothing)
  settled.abort()
  const bytes: Buffer | null = client.read()
  if (bytes) client.unshift(bytes)
  return bytes?.[0]
}

/** Takes one request at a time, so that each is decided after those before it. */
function serveRequests(socket: Socket, session: Session): void {
  if (socket.destroyed) return
  const inTurn = pLimit(1)
  const closed = new AbortController()
  const open = new OpenRequests(socket, session.patienceMs)
  socket.once('close', () => closed.abort())
  const take = (request: IncomingMessage, serve: (exchange: Exchange) => Promise<void>): void => {
    open.begin()
    if (open.count > MOST_PIPELINED) return void socket.destroy()
    void inTurn(() => serve(new Exchange(session, request, closed.signal)))
  }
  createServer({ requireHostHeader: false, keepAliveTimeout: 0 })
    .on('request', (request, response) => {
      response.sendDate = false
      response.once('close', () => open.end())
      take(request, (exchange) => exchange.answer(response))
    })
    .on('upgrade', (request, client, early) => {
      client.on('error', doNothing)
      take(request, (exchange) => exchange.upgrade(client, early))
    })
    .emit('connection', socket)
  socket.resume()
}
