// A request is carried only if it means the same to the host as it did to whoever decided it.
import type { IncomingMessage } from 'node:http'
import { type HostAndPort, spellTarget } from '../../../../model/host-pattern.ts'
import { normalHost } from '../../addresses.ts'
import { HttpRefusal } from './refusal.ts'

/** Frameworks and front ends take these in place of the request's own method, host or path. */
const OVERRIDING_HEADER =
  /^(x-(http-)?method(-override)?|x-(forwarded-(host|server|prefix|uri)|host|original-(url|uri|host)|rewrite-url)|forwarded)$/

/** The name that was connected to must also be the one in the Host header, or a shared front end would pick another site. */
export function assertSameHost(request: IncomingMessage, target: HostAndPort, isSecure: boolean): void {
  const [given = '', ...more] = request.headersDistinct.host ?? []
  const [, name = '', port = isSecure ? '443' : '80'] = /^(\[.*\]|[^:]*)(?::(\d+))?$/.exec(given) ?? []
  // A connection to 127.0.0.1 or ::1 is listed as one to localhost.
  const isSame = isSameHost(name, target.host) && Number(port) === target.port
  if (more.length > 0 || !isSame)
    throw new HttpRefusal(
      421,
      `The Host header must name ${spellTarget(target)}, where this connection leads.`,
    )
  if (!request.url?.startsWith('/'))
    throw new HttpRefusal(400, 'A request must name a path that starts with /.')
}

export function isSameHost(given: string, host: string): boolean {
  const name = normalHost(given)
  return name === host || (host === 'localhost' && (name === '127.0.0.1' || name === '::1'))
}

export function assertUnambiguous({ method, url = '', headers }: IncomingMessage): void {
  const [path = '', query] = url.split(/\?(.*)/s)
  const overriding = Object.keys(headers).find((name) => OVERRIDING_HEADER.test(name.replaceAll('_', '-')))
  const refuse = (what: string): never => {
    throw new HttpRefusal(400, `A request with a credential cannot have ${what}.`)
  }
  if (overriding) refuse(`the header ${overriding}`)
  if (new URLSearchParams(query).has('_method')) refuse('_method in its query')
  if (method === 'TRACE') refuse('the method TRACE, which asks the host to repeat it')
  if (url.includes('#') || /\\|\/\.\.?([/;]|$)|\p{Cc}/u.test(fullyDecoded(path)))
    refuse('a dot segment, a backslash, a # or a control character in its path')
  const hasBody = headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0
  // Some frameworks read `_method` from a body, whatever the real method.
  if (hasBody && (method === 'GET' || method === 'HEAD')) refuse(`a body with ${method}`)
}

/** As a host would read it that decodes more than once. Bytes outside ASCII are left as they are. */
export function fullyDecoded(text: string): string {
  return text.replace(/%(?:25)*([0-7][0-9a-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)))
}
