// A company's own proxy, which the user's environment names. Sandboxes' connections and Drawbridge's own go through it.
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http'
import { BlockList, connect, isIP, isIPv6, type Socket } from 'node:net'
import querystring from 'node:querystring'
import { connect as connectSecurely } from 'node:tls'
import { allAuthorities } from '../../../lib/company-network.ts'
import { hostAndPort, isLoopback, normalHost } from '../addresses.ts'
import { readHead } from './http-head.ts'
import { IDLE_PATIENCE_MS, OpenRequests } from './open-requests.ts'

export interface HostPort {
  host: string
  port: number
}

export interface Upstream extends HostPort {
  /** With its user name and password. */
  address: string
  isSecure: boolean
  /** Those that may have signed a secure proxy's certificate. */
  authorities?: string[]
  /** The value of Proxy-Authorization. */
  authorization: string | null
}

type Variables = Readonly<Record<string, string>>

export class Upstreams {
  readonly #http: Upstream | null
  readonly #other: Upstream | null
  readonly #exceptions: ((target: HostPort) => boolean)[]

  constructor(variables: Variables) {
    const read = (name: string): string => variables[name] || variables[name.toUpperCase()] || ''
    this.#http = parseUpstream(read('http_proxy') || read('all_proxy'), variables)
    this.#other = parseUpstream(read('https_proxy') || read('all_proxy'), variables)
    this.#exceptions = read('no_proxy')
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean)
      .map(parseException)
  }

  /** The one to use for `target`, if any. */
  for(target: HostPort, isPlainHttp = target.port === 80): Upstream | null {
    const upstream = isPlainHttp ? this.#http : this.#other
    if (!upstream || isLoopback(target.host)) return null
    return this.#exceptions.some((matches) => matches(target)) ? null : upstream
  }

  /** Whether `target` is one of these proxies itself. */
  includes({ host, port }: HostPort): boolean {
    return [this.#http, this.#other].some(
      (each) => each?.port === port && (each.host === host || (isLoopback(each.host) && isLoopback(host))),
    )
  }
}

/** Null for a kind of proxy that is not supported, such as SOCKS. */
export function parseUpstream(given: string, variables: Variables): Upstream | null {
  const url = URL.parse(given.includes('://') ? given : `http://${given}`)
  const host = url && normalHost(url.hostname)
  if (!host || !['http:', 'https:'].includes(url.protocol)) return null
  const isSecure = url.protocol === 'https:'
  const login = Buffer.from(querystring.unescape(`${url.username}:${url.password}`)).toString('base64')
  const port = Number(url.port || (isSecure ? 443 : 80))
  const authorization = url.username || url.password ? `Basic ${login}` : null
  const authorities = isSecure ? allAuthorities(variables) : undefined
  return { host, port, address: url.href, isSecure, authorities, authorization }
}

/** An entry of `no_proxy`: `*`, a subnet, or a domain or address with an optional port. */
function parseException(entry: string): (target: HostPort) => boolean {
  if (entry === '*') return () => true
  const [, network = '', bits] = /^(.+)\/(\d+)$/.exec(entry) ?? []
  if (isIP(network) && Number(bits) <= (isIPv6(network) ? 128 : 32)) {
    const subnet = new BlockList()
    subnet.addSubnet(network, Number(bits), isIPv6(network) ? 'ipv6' : 'ipv4')
    return ({ host }) => isIP(host) !== 0 && subnet.check(host, isIPv6(host) ? 'ipv6' : 'ipv4')
  }
  const [, name = entry, onlyPort] = (!isIPv6(entry) && /^(.+):(\d+)$/.exec(entry)) || []
  const domain = normalHost(name.replace(/^\*?\./, ''))
  return ({ host, port }) =>
    (host === domain || (domain !== null && host.endsWith(`.${domain}`))) && port === Number(onlyPort ?? port)
}

function connectTo({ host, port, isSecure, authorities: ca }: Upstream): Socket {
  const options = { host, port, allowHalfOpen: true, noDelay: true }
  return isSecure ? connectSecurely({ ...options, ca, servername: isIP(host) ? '' : host }) : connect(options)
}

export async function tunnelThrough(
  upstream: Upstream,
  target: HostPort,
  signal?: AbortSignal,
): Promise<Socket> {
  signal?.throwIfAborted()
  const socket = connectTo(upstream)
  signal?.addEventListener('abort', () => socket.destroy())
  let cause: Error | undefined
  socket.on('error', (error) => (cause = error))
  const login = upstream.authorization ? `Proxy-Authorization: ${upstream.authorization}\r\n` : ''
  socket.write(`CONNECT ${hostAndPort(target)} HTTP/1.1\r\nHost: ${hostAndPort(target)}\r\n${login}\r\n`)
  try {
    const [first = ''] = await readHead(socket)
    const status = /^HTTP\/1\.[01] (\d{3})/.exec(first)?.[1]
    if (status?.startsWith('2')) return socket
    throw new Error(status ? `it answered with status ${status}` : 'its answer is not HTTP')
  } catch (error) {
    socket.destroy()
    throw new Error(`the proxy ${hostAndPort(upstream)} failed: ${(cause ?? (error as Error)).message}`)
  }
}

/**
 * Most proxies refuse a tunnel to port 80, so plain HTTP is passed on request by request. Each is parsed and
 * addressed anew: copied as bytes, a second request could name any host to the company's proxy.
 */
export function forwardThrough(
  upstream: Upstream,
  target: HostPort,
  client: Socket,
  patienceMs = IDLE_PATIENCE_MS,
): void {
  const authority = hostAndPort(target).replace(/:80$/, '')
  const open = new OpenRequests(client, patienceMs)
  const server = createServer((incoming, response) => {
    open.begin()
    response.once('close', () => open.end())
    if (!incoming.url?.startsWith('/')) return void response.writeHead(400, { connection: 'close' }).end()
    forwardRequest(upstream, { url: `http://${authority}${incoming.url}`, authority }, incoming, response)
  })
  server.emit('connection', client)
  client.resume()
}

/** Passes a sandbox's request on with the user's sign-in, and keeps back the answers that could quote it. */
export function forwardRequest(
  upstream: Upstream,
  { url, authority }: { url: string; authority: string },
  incoming: IncomingMessage,
  response: ServerResponse,
): void {
  // A proxy answers TRACE with the request that it got.
  if (incoming.method === 'TRACE') return void response.writeHead(405, { connection: 'close' }).end()
  const socket = connectTo(upstream)
  response.on('close', () => socket.destroy())
  const { 'proxy-authorization': _theirs, ...headers } = incoming.headers
  const login = upstream.authorization && { 'proxy-authorization': upstream.authorization }
  const outgoing = request(
    {
      createConnection: () => socket,
      method: incoming.method,
      path: url,
      headers: { ...headers, ...login, host: authority, connection: 'close' },
    },
    (answer) => {
      answer.on('error', () => response.destroy())
      // Node parses a status below 100, and throws when asked to write one.
      const status = Math.max(answer.statusCode ?? 0, 100)
      // A proxy's error page can quote the request too, as Squid's does. Programs do not read HTML errors.
      const isErrorPage = status >= 400 && /html/i.test(answer.headers['content-type'] ?? 'html')
      if (login && isErrorPage) response.writeHead(status).end()
      else answer.pipe(response.writeHead(status, answer.headers))
    },
  )
  incoming.pipe(outgoing.on('error', () => response.destroy()))
}
