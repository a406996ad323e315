// One sandbox's way out: each connection is put to main, looked up once its name is allowed, and then carried.
import { isIP, type Socket } from 'node:net'
import { LRUCache } from 'lru-cache'
import { doNothing, logError, logged } from '../../../lib/diagnostics.ts'
import { RateLimiter } from '../../../lib/rate-limiter.ts'
import { messageOf } from '../../../model/failure.ts'
import { hostAndPort } from '../addresses.ts'
import type { Answer, MainCalls, Permission, ProxyFailure } from '../messages.ts'
import { dial } from './dial.ts'
import { readProxyRequest } from './http-entrance.ts'
import type { Interceptor } from './interceptor.ts'
import type { Ledger } from './ledger.ts'
import { Lookups } from './lookups.ts'
import { join, onSocketError, reset } from './tunnel.ts'
import { forwardThrough, type HostPort, tunnelThrough, type Upstreams } from './upstream.ts'

export const MOST_CONNECTIONS = 2048
/** Each connection that cannot reuse a permission costs main a decision. */
const DECISIONS = { atOnce: 2000, perSecond: 200 }
const MOST_PERMISSIONS = 1024
const LIMIT_REPORT_MS = 1000

export interface Arrival extends HostPort {
  client: Socket
  inode(): number
  /** Tells the program that its connection stands, if it waits to hear so. */
  accept(): void
  refuse(reason: string, wasAllowed: boolean): void
}

export interface OutboundParts {
  main: MainCalls
  ledger: Ledger
  upstreams: Upstreams
  interceptor: Interceptor | null
  /** Whether a server of `owner` is what listens on that port of the machine's loopback. */
  isPublishedBy(owner: string, port: number): boolean
}

export class Outbound {
  readonly #parts: OutboundParts
  readonly #sandbox: number
  readonly #owner: string
  readonly #clients = new Set<Socket>()
  readonly #lookups = new Lookups()
  #permissions = new LRUCache<string, Permission & { until: number }>({ max: MOST_PERMISSIONS })
  readonly #decisions = new RateLimiter(DECISIONS.atOnce, 1000, DECISIONS.perSecond)
  readonly #limitReports = new RateLimiter(1, LIMIT_REPORT_MS)

  constructor(parts: OutboundParts, sandbox: number, owner: string) {
    this.#parts = parts
    this.#sandbox = sandbox
    this.#owner = owner
  }

  /** Counts a connection until it closes. False if the sandbox has too many. */
  hold(client: Socket): boolean {
    this.#clients.add(client)
    client.on('error', onSocketError).on('close', () => this.#clients.delete(client))
    return this.#clients.size <= MOST_CONNECTIONS
  }

  /** Serves a connection on which the program speaks to an HTTP proxy. */
  serveHttp(client: Socket, password: string | null, inode: () => number): void {
    if (!this.hold(client)) {
      reset(client)
      return
    }
    readProxyRequest(client, password)
      .then((request) => request && this.#carry({ ...request, inode }))
      .catch((error) => this.#abandon(client, error))
  }

  /** Serves a connection whose destination is known. */
  serve(client: Socket, target: HostPort, inode: () => number): void {
    const arrival = { ...target, client, inode, accept: doNothing, refuse: () => reset(client) }
    // A tunnel to the company's proxy would lead everywhere, so this proxy answers in its place.
    if (this.#parts.upstreams.includes(target)) this.serveHttp(client, null, inode)
    else if (this.hold(client)) this.#carry(arrival).catch((error) => this.#abandon(client, error))
    else {
      this.#refuseAsTooMany(target)
      reset(client)
    }
  }

  #abandon(client: Socket, error: unknown): void {
    logError('Carrying a connection', error)
    reset(client)
  }

  #refuseAsTooMany(target: HostPort): string {
    const reason = `The sandbox has over ${MOST_CONNECTIONS} connections, or opens over ${DECISIONS.perSecond} a second that need a decision.`
    if (this.#limitReports.take()) void this.#fail(target, null, 'limit', reason)
    return reason
  }

  forgetPermissions(): void {
    // A new cache, so that a decision which is under way stores its permission in the old one.
    this.#permissions = new LRUCache({ max: MOST_PERMISSIONS })
  }

  close(): void {
    for (const client of this.#clients) reset(client)
  }

  async #carry(arrival: Arrival): Promise<void> {
    const { client, host, port, inode } = arrival
    const { ledger } = this.#parts
    const answer = this.#reusable(arrival) ?? (await this.#decide(arrival))
    if ('refusal' in answer) return arrival.refuse(answer.refusal, false)
    if (client.destroyed) return
    // Listed before it is made, so that a cut finds it.
    const id = ledger.add({ sandbox: this.#sandbox, host, port, command: answer.command, client, inode })
    try {
      await this.#connect(arrival, answer, id)
    } catch (error) {
      ledger.withdraw(id)
      this.#permissions.delete(hostAndPort(arrival))
      const reason = `${hostAndPort(arrival)} cannot be reached: ${messageOf(error)}.`
      await this.#fail(arrival, answer.command, 'unreachable', reason)
      arrival.refuse(reason, true)
    }
  }

  async #connect(arrival: Arrival, permission: Permission, id: number): Promise<void> {
    const { client, host, port } = arrival
    const { interceptor, upstreams } = this.#parts
    const upstream = permission.isMachine ? null : upstreams.for(arrival)
    const reach = (into?: Socket): Promise<Socket> => {
      if (!upstream) return dial(permission.addresses, port, into)
      return tunnelThrough(upstream, arrival).catch((error) => {
        // Few proxies carry other ports than the web's, and a program such as ssh would not have used one.
        if (port === 443 || port === 80) throw error
        return dial(permission.addresses, port, into).catch(() => Promise.reject(error))
      })
    }
    if (permission.isIntercepted && interceptor) {
      const dialBeside = async (): Promise<Socket> => {
        const server = await reach()
        if (client.destroyed) server.destroy()
        else {
          const destroy = (): void => void server.destroy()
          client.setMaxListeners(0).once('close', destroy)
          server.once('close', () => client.off('close', destroy))
        }
        return server
      }
      arrival.accept()
      const { command, addresses, isMachine } = permission
      const target = { owner: this.#owner, host, port, command, addresses, isMachine }
      const connection = { ...target, id: String(id), client, dial: dialBeside }
      await Promise.try(interceptor, connection).catch(() => client.destroy())
    } else if (upstream && port === 80) {
      arrival.accept()
      forwardThrough(upstream, arrival, client)
    } else {
      const server = await reach(client)
      arrival.accept()
      join(client, server)
    }
  }

  #reusable(target: HostPort): Permission | null {
    const kept = this.#permissions.get(hostAndPort(target))
    return kept && kept.until > performance.now() ? kept : null
  }

  async #decide(arrival: Arrival): Promise<Answer> {
    if (!this.#decisions.take()) return { refusal: this.#refuseAsTooMany(arrival) }
    const { main, upstreams, isPublishedBy } = this.#parts
    const { host, port } = arrival
    const permissions = this.#permissions
    const question = { sandbox: this.#sandbox, host, port, inode: arrival.inode() }
    const ask = (addresses: string[] | null): Promise<Answer> =>
      main.decide({ ...question, addresses, isOwnPort: isPublishedBy(this.#owner, port) })

    let addresses = host === 'localhost' ? ['127.0.0.1', '::1'] : [host]
    let longestReuseMs = Number.POSITIVE_INFINITY
    if (host !== 'localhost' && !isIP(host)) {
      const byName = await ask(null)
      if ('refusal' in byName) return byName
      longestReuseMs = byName.reuseMs
      // Behind a company's proxy, outside names are often known to that proxy alone.
      addresses = await this.#lookups.addressesOf(host).catch(() => [])
      if (addresses.length === 0 && !upstreams.for(arrival)) {
        const refusal = `The name ${host} cannot be found.`
        await this.#fail(arrival, byName.command, 'unreachable', refusal)
        return { refusal }
      }
    }
    const answer = await ask(addresses)
    if ('refusal' in answer) return answer
    const until = performance.now() + Math.min(answer.reuseMs, longestReuseMs)
    permissions.set(hostAndPort(arrival), {
      ...answer,
      until,
      command: answer.isOnlyCommand ? answer.command : null,
    })
    return answer
  }

  #fail(
    { host, port }: HostPort,
    command: string | null,
    cause: ProxyFailure['cause'],
    reason: string,
  ): Promise<void> {
    const failure = { sandbox: this.#sandbox, host, port, command, cause, reason: reason.slice(0, 1000) }
    return this.#parts.main.fail(failure).catch(logged('Reporting a failed connection'))
  }
}
