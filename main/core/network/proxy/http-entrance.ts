// Serves a program that speaks to an HTTP proxy: on macOS every program, and on Linux one that follows an
// agent run's proxy variables, or whose settings name the company's proxy.
import { createHash, timingSafeEqual } from 'node:crypto'
import { STATUS_CODES } from 'node:http'
import type { Socket } from 'node:net'
import { messageOf } from '../../../model/failure.ts'
import { normalHost } from '../addresses.ts'
import { PROXY_USER } from '../constants.ts'
import { readHead } from './http-head.ts'
import type { Arrival } from './outbound.ts'
import type { HostPort } from './upstream.ts'

const LINGER_MS = 2000

export interface ProxyRequest extends HostPort {
  authorization: string
  /** The head as the server should get it. Null for CONNECT. */
  forwarded: string | null
}

/** Null unless it is CONNECT, or a request for a whole http address. */
export function parseProxyRequest([first = '', ...headers]: readonly string[]): ProxyRequest | null {
  const [, method, address = '', version] = /^([A-Z-]+) ([\x21-\x7e]+) (HTTP\/1\.[01])$/.exec(first) ?? []
  const parts =
    method === 'CONNECT' ? /^([^/@]+):(\d{1,5})$/ : /^http:\/\/([^/?@]+?)(?::(\d{1,5}))?([/?].*)?$/i
  const [, name = '', digits = '80', path = '/'] = parts.exec(address) ?? []
  const [host, port] = [normalHost(name), Number(digits)]
  if (!host || port < 1 || port > 65535 || headers.some((line) => /[\r\n\0]/.test(line))) return null
  const named = (pattern: RegExp): string | undefined => headers.find((line) => pattern.test(line))
  const authorization =
    named(/^proxy-authorization:/i)
      ?.replace(/^[^:]*:/, '')
      .trim() ?? ''
  if (method === 'CONNECT') return { host, port, authorization, forwarded: null }
  // The program may send its next request, for another host, on the same connection unless this one closes it.
  const forwarded = [
    `${method} ${path.startsWith('?') ? '/' : ''}${path} ${version}`,
    ...headers.filter((line) => !/^(proxy-[^:]*|connection|keep-alive):/i.test(line)),
    `Connection: ${named(/^upgrade:/i) ? 'upgrade, close' : 'close'}`,
  ]
  return { host, port, authorization, forwarded: `${forwarded.join('\r\n')}\r\n\r\n` }
}

/** Gives where the program wants to go, or null once it has been told why not. */
export async function readProxyRequest(
  client: Socket,
  password: string | null,
): Promise<Omit<Arrival, 'inode'> | null> {
  const refuse = (status: number, reason: string): null => {
    const challenge = status === 407 ? 'Proxy-Authenticate: Basic realm="Drawbridge"\r\n' : ''
    const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${challenge}Connection: close\r\n\r\n`
    client.end(`${head}${reason}\n`).resume()
    setTimeout(() => client.destroy(), LINGER_MS).unref()
    return null
  }
  const lines = await readHead(client).catch((error) => refuse(400, `Bad request: ${messageOf(error)}.`))
  if (!lines) return null
  const request = parseProxyRequest(lines)
  if (!request) return refuse(400, 'Send CONNECT, or a whole http address.')
  if (password !== null && !isLogin(request.authorization, password))
    return refuse(407, 'Send the password that is in the proxy variables.')
  const { host, port, forwarded } = request
  if (forwarded) client.unshift(Buffer.from(forwarded, 'latin1'))
  return {
    client,
    host,
    port,
    accept: () => void (forwarded ?? client.write('HTTP/1.1 200 Connection established\r\n\r\n')),
    refuse: (reason, wasAllowed) => void refuse(wasAllowed ? 502 : 403, reason),
  }
}

function isLogin(given: string, password: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest()
  return timingSafeEqual(digest(given.replace(/^basic +/i, '')), digest(btoa(`${PROXY_USER}:${password}`)))
}
