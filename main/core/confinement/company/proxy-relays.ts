// Gives a sandbox with the open network the user's proxy. Where its address holds a password, the sandbox gets a
// relay on the loopback, which signs in for it. The relay's own password is random, and lasts until Quit.
import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import http, { type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { type Duplex, pipeline } from 'node:stream'
import { PROXY_ADDRESS, PROXY_OPTION, withoutSignIn } from '../../../lib/company-network.ts'
import { doNothing } from '../../../lib/diagnostics.ts'
import { normalHost } from '../../network/addresses.ts'
import { forwardRequest, parseUpstream, tunnelThrough, type Upstream } from '../../network/proxy/upstream.ts'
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
    const proxy = parseUpstream(address, user)
    if (!proxy?.authorization) return withoutSignIn(address)
    const relay = this.#relays.get(proxy.address) ?? new Relay(proxy).listen()
    this.#relays.set(proxy.address, relay)
    return (await relay).address
  }
}

const basic = (signIn: string): string => `Basic ${Buffer.from(signIn).toString('base64')}`

class Relay {
  readonly #signIn = `sandbox:${randomBytes(16).toString('hex')}`
  readonly #proxy: Upstream
  readonly #server: Server

  constructor(proxy: Upstream) {
    this.#proxy = proxy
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
    const refuse = (status: number, header = ''): void =>
      void client
        .end(`HTTP/1.1 ${status} ${http.STATUS_CODES[status]}\r\n${header}Connection: close\r\n\r\n`)
        .resume()
    if (!this.#isSandbox(incoming))
      return void refuse(407, `Proxy-Authenticate: ${CHALLENGE['proxy-authenticate']}\r\n`)
    const url = URL.parse(`http://${incoming.url}`)
    const host = url && normalHost(url.hostname)
    if (!host) return void refuse(400)
    const gone = new AbortController()
    client.on('close', () => gone.abort())
    tunnelThrough(this.#proxy, { host, port: Number(url.port || 80) }, gone.signal).then(
      (server) => {
        client.write('HTTP/1.1 200 Connection established\r\n\r\n')
        server.write(head)
        pipeline(client, server, client, doNothing)
      },
      () => refuse(502),
    )
  }

  #forward(incoming: IncomingMessage, response: ServerResponse): void {
    if (!this.#isSandbox(incoming)) return void response.writeHead(407, CHALLENGE).end()
    const url = URL.parse(incoming.url ?? '')
    if (!url || !/^(https?|ftp):$/.test(url.protocol)) return void response.writeHead(400).end()
    forwardRequest(this.#proxy, { url: url.href, authority: url.host }, incoming, response)
  }

  #isSandbox({ headers }: IncomingMessage): boolean {
    const [given, expected] = [
      Buffer.from(headers['proxy-authorization'] ?? ''),
      Buffer.from(basic(this.#signIn)),
    ]
    return given.length === expected.length && timingSafeEqual(given, expected)
  }
}
