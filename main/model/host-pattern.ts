// The patterns of `allowlist.hosts` and of grants: `name`, `*.name` or `name:port`.

export interface HostPattern {
  /** In lower case and ASCII, with no final dot. An IPv6 address has no brackets. */
  name: string
  /** It covers the names below `name`, and not `name` itself. */
  isWildcard: boolean
  /** Null covers the usual ports. */
  port: number | null
}

export interface HostAndPort {
  host: string
  port: number
}

/** HTTP, HTTPS and SSH. */
export const USUAL_PORTS: readonly number[] = [80, 443, 22]

const NAME = /^(?=.{1,253}$)([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}$/
const IPV4 = /^\d+(\.\d+){3}$/
const HOW_TO_WRITE = 'Write a host as example.com, *.example.com or example.com:8443.'

/** Capitals, a final dot and letters outside ASCII are read as a browser reads them. A problem is a sentence. */
export function parseHostPattern(typed: string): HostPattern | { problem: string } {
  const text = typed.trim()
  if (/[\s,;]/.test(text)) return { problem: 'Give one host in each entry, with no spaces or commas.' }
  if (/^[\d.:a-f]+\/\d+$/i.test(text))
    return { problem: 'A range of addresses cannot be allowed. Give each address its own entry.' }
  if (/[/\\@?#]/.test(text)) {
    const meant = hostOfAddress(text)
    const advice = meant ? `Write ${meant}, which allows all of that host.` : HOW_TO_WRITE
    return { problem: `A host has no scheme, user or path. ${advice}` }
  }
  const isWildcard = text.startsWith('*.')
  const rest = isWildcard ? text.slice(2) : text
  if (/^:?\d{1,5}$/.test(text))
    return { problem: `For a port of this machine, write localhost:${text.replace(':', '')}.` }
  if (rest.replace(/:\*$/, '').includes('*'))
    return { problem: 'A star can only stand for the start of a name, as in *.example.com.' }
  const isBareIpv6 = !rest.startsWith('[') && rest.split(':').length > 2
  const [, given = '', digits] = /^(\[.*\]|[^:]*)(?::(.*))?$/.exec(isBareIpv6 ? `[${rest}]` : rest) ?? []
  const port = digits === undefined ? null : Number(/^\d+$/.test(digits) && digits)
  if (port !== null && (port < 1 || port > 65535)) return { problem: 'A port is one number from 1 to 65535.' }

  const hostname = URL.parse(`http://${given}`)?.hostname.replace(/\.$/, '') ?? ''
  const name = hostname.replace(/^\[(.*)\]$/, '$1')
  if (!NAME.test(name) && !name.includes(':')) return { problem: `This is no host's name. ${HOW_TO_WRITE}` }
  // A URL reads `10.1` as 10.0.0.1 and `010.0.0.1` as 8.0.0.1, which is seldom what was meant.
  if (IPV4.test(name) && name !== given)
    return { problem: 'Write an IPv4 address as four plain numbers, as in 192.168.1.20.' }
  // Servers and `docker ps` print these, but a connection to them arrives as one to localhost.
  if (name === '0.0.0.0' || name === '::')
    return { problem: `For a port of this machine, write localhost${port === null ? '' : `:${port}`}.` }
  if (isWildcard && isAddress(name)) return { problem: 'A star cannot stand before an address.' }
  return { name, isWildcard, port }
}

/** The pattern for the host in a URL or in git's `user@host:path`. Null if it names none, as a local path does. */
export function hostOfAddress(address: string): string | null {
  const asUrl = address.includes('://')
    ? address
    : `ssh://${address.replace(/^([^/[]*?):(?!\d+(\/|$))/, '$1/')}`
  const url = URL.parse(asUrl)
  if (!url?.hostname || url.protocol === 'file:' || /[/\\@?#]/.test(url.hostname)) return null
  // Only the web's schemes have their hosts decoded, so the pattern's own parser does that.
  const pattern = parseHostPattern(url.hostname)
  if ('problem' in pattern) return null
  const port = Number(url.port) || (url.protocol === 'git:' ? 9418 : null)
  return spellPattern({ ...pattern, port: port !== null && USUAL_PORTS.includes(port) ? null : port })
}

export function spellPattern({ name, isWildcard, port }: HostPattern): string {
  const host = name.includes(':') ? `[${name}]` : name
  return `${isWildcard ? '*.' : ''}${host}${port === null ? '' : `:${port}`}`
}

/** As in `example.com:443` or `[2001:db8::1]:443`. */
export function spellTarget({ host, port }: HostAndPort): string {
  return spellPattern({ name: host, isWildcard: false, port })
}

/** `exact` if the pattern names this very host. Null if it does not cover the target, or is no pattern. */
export function matchHost(typed: string, { host, port }: HostAndPort): 'exact' | 'wildcard' | null {
  const pattern = parseHostPattern(typed)
  if ('problem' in pattern) return null
  if (pattern.port === null ? !USUAL_PORTS.includes(port) : pattern.port !== port) return null
  if (pattern.isWildcard) return !isAddress(host) && host.endsWith(`.${pattern.name}`) ? 'wildcard' : null
  return asLocalhost(pattern.name) === asLocalhost(host) ? 'exact' : null
}

/** Whether the host says by itself where it leads, so that no look-up can lead it elsewhere. */
export function isAddress(host: string): boolean {
  return host === 'localhost' || IPV4.test(host) || host.includes(':')
}

/** Whether it is a name that nobody can own on the internet, and so is meant to lead to a private address. */
export function isLocalName(host: string): boolean {
  return !isAddress(host) && /^[^.]+$|\.(localhost|local|internal|test|home\.arpa)$/.test(host)
}

/** A program that is told `localhost` connects to either address, so the three are one host. */
export function asLocalhost(host: string): string {
  return host === '127.0.0.1' || host === '::1' ? 'localhost' : host
}
