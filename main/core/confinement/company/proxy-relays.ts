// Gives a sandbox with the open network the user's proxy. Where its address holds a password, the sandbox gets a
// relay on the loopback, which signs in for it. The relay's own password is random, and lasts until Quit.
import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import http, { type ClientRequest, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import https from 'node:https'
import type { AddressInfo } from 'node:net'
import { unescape as decode } from 'node:querystring'
import { type Duplex, pipeline } from 'node:stream'
import {
  allAuthorities,
  PROXY_ADDRESS,
  PROXY_OPTION,
  parseProxy,
  withoutSignIn,
} from '../../../lib/company-network.ts'
import { doNothing } from '../../../lib/diagnostics.ts'
import type { Variables } from '../../processes/environment.ts'

const MOST_CONNECTIONS = 1024
const CHALLENGE = { 'proxy-authenticate': 'Basic realm="Drawbridge"' }

export class ProxyRelays {
  /** By the proxy's address. */
  readonly #relays = new Map<string, Promise<Relay>>()

  async variablesFor(user: Variables): Promise<Variables> {
    const variables = Object.entries(user).filter(([name]) => PROXY_OPTION.test(name))
    for (const [name, address] of Object.entries(user))
      if (PROXY_ADDRESS.test(name)) variables.push([name, await this.#standInFor(address, user)])
    return Object.fromEntries(variables)
  }

  async close(): Promise<void> {
    for (const relay of await Promise.allSettled(this.#relays.values()))
      if (relay.status === 'fulfilled') relay.value.close()
  }

  async #standInFor(address: string, user: Variables): Promise<string> {
    const proxy = parseProxy(address)
    if (!(proxy?.username || proxy?.password) || !/^https?:$/.test(proxy.protocol))
      return withoutSignIn(address)
    const relay = this.#relays.get(proxy.href) ?? new Relay(proxy, user).listen()
    this.#relays.set(proxy.href, relay)
    return (await relay).address
  }
}

const basic = (signIn: string): string => `Basic ${Buffer.from(signIn).toString('base64')}`

class Relay {
  readonly #signIn = `sandbox:${randomBytes(16).toString('hex')}`
  readonly #proxy: URL
  readonly #authorities: string[] | undefined
  readonly #server: Server

  constructor(proxy: URL, user: Variables) {
    this.#proxy = proxy
    this.#authorities = proxy.protocol === 'https:' ? allAuthorities(user) : undefined
    this.#server = http
      .createServer({ requestTimeout: 0 }, (incoming, response) => this.#forward(incoming, response))
      .on('connect', (incoming, client, head) => this.#tunnel(incoming, client, head))
    this.#server.maxConnections = MOST_CONNECTIONS
  }

  get address(): string {
    return `http://${this.#signIn}@127.0.0.1:${(this.#server.address() as AddressInfo).port}`
  }

  async listen(): Promise<this> {
    await once(this.#server.listen(0, '127.0.0.1').unref(), 'listening')
    return this
  }

  close(): void {
    this.#server.close().closeAllConnections()
  }

  #tunnel(incoming: IncomingMessage, client: Duplex, head: Buffer): void {
    client.on('error', doNothing)
    const refuse = (status = 502, header = ''): void =>
      void client
        .end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\n${header}Connection: close\r\n\r\n`)
        .resume()
    if (!this.#isSandbox(incoming))
      return void refuse(407, `Proxy-Authenticate: ${CHALLENGE['proxy-authenticate']}\r\n`)
    const outgoing = this.#ask(incoming, { host: incoming.url })
    if (!outgoing) return void refuse(400)
    client.on('close', () => outgoing.destroy())
    outgoing.on('error', () => refuse()).end()
    outgoing.on('connect', ({ statusCode }, server, early) => {
      if (statusCode !== 200) {
        server.destroy()
        return refuse(statusCode)
      }
      client.write('HTTP/1.1 200 Connection established\r\n\r\n')
      client.write(early)
      server.write(head)
      pipeline(client, server, client, doNothing)
    })
  }

  #forward(incoming: IncomingMessage, response: ServerResponse): void {
    if (!this.#isSandbox(incoming)) return void response.writeHead(407, CHALLENGE).end()
    // A proxy answers TRACE with the request that it got, and so with the password.
    const outgoing =
      incoming.method !== 'TRACE' && this.#ask(incoming, { ...incoming.headers, connection: 'close' })
    if (!outgoing) return void response.writeHead(400).end()
    response.on('close', () => outgoing.destroy())
    outgoing.on('error', () => (response.headersSent ? response.destroy() : response.writeHead(502).end()))
    outgoing.on('response', (answer) => {
      const status = Math.max(answer.statusCode ?? 0, 200)
      // A proxy's error page can quote the request too, as Squid's does. Programs do not read HTML errors.
      if (status >= 400 && /html/i.test(answer.headers['content-type'] ?? 'html'))
        response.writeHead(status).end()
      else pipeline(answer, response.writeHead(status, answer.headers), doNothing)
    })
    incoming.pipe(outgoing)
  }

  #isSandbox({ headers }: IncomingMessage): boolean {
    const [given, expected] = [
      Buffer.from(headers['proxy-authorization'] ?? ''),
      Buffer.from(basic(this.#signIn)),
    ]
    return given.length === expected.length && timingSafeEqual(given, expected)
  }

  /** Null if Node refuses to send such a request. */
  #ask({ method, url }: IncomingMessage, headers: http.OutgoingHttpHeaders): ClientRequest | null {
    const { protocol, hostname, port, username, password } = this.#proxy
    const host = hostname.replace(/^\[|\]$/g, '')
    try {
      return (protocol === 'https:' ? https : http).request({
        host,
        port,
        // Otherwise Node would check the proxy's certificate against the Host header.
        servername: /^[\d.]+$|:/.test(host) ? '' : host,
        ca: this.#authorities,
        agent: false,
        method,
        path: url,
        headers: { ...headers, 'proxy-authorization': basic(`${decode(username)}:${decode(password)}`) },
      })
    } catch {
      return null
    }
  }
}
