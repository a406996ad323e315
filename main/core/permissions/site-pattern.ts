// URL patterns, matched on parsed addresses. The extension bundles this file, so it imports nothing.

interface Pattern {
  /** `*` is http or https. */
  scheme: string
  host: string
  hasSubdomains: boolean
  /** Empty for the scheme's own, `*` for any. */
  port: string
  /** `*` stands for any text. */
  path: string
}

/** Where a client may be: within `allow`, and outside `never`. */
export interface SiteScope {
  allow: readonly string[]
  never: readonly string[]
}

const SHAPE = /^(?:(https?|\*):\/\/)?(\*\.)?(\[[\da-f:.]+\]|[^\s/:@*?#\\[\]]+)(?::(\d+|\*))?(\/[^\s?#\\]*)?$/i

function parse(text: string): Pattern | null {
  const [, given = 'https', wildcard, host, port = '', path = '/*'] = SHAPE.exec(text) ?? []
  const scheme = given.toLowerCase()
  const authority = /^\d/.test(port) ? `${host}:${port}` : host
  const url = host ? URL.parse(`${scheme === '*' ? 'ws' : scheme}://${authority}${path}`) : null
  if (!url) return null
  const name = hostOf(url)
  // `*.com` is no site.
  if (wildcard && !name.includes('.') && name !== 'localhost') return null
  return {
    scheme,
    host: name,
    hasSubdomains: Boolean(wildcard),
    port: port === '*' || scheme === '*' ? port : url.port,
    path: url.pathname,
  }
}

function hostOf(url: URL): string {
  return url.hostname.replace(/\.$/, '')
}

/** A pattern in its one spelling, with a foreign host in punycode. Null if it is none. */
export function normalPattern(text: string): string | null {
  const pattern = parse(text)
  if (!pattern) return null
  const { scheme, hasSubdomains, host, port, path } = pattern
  return `${scheme}://${hasSubdomains ? '*.' : ''}${host}${port && `:${port}`}${path}`
}

/** Null unless it is http or https. A user name in front of the host is only ever a disguise or a secret. */
export function webAddress(address: string): URL | null {
  const url = URL.parse(address)
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : null
}

export function matches(text: string, address: string): boolean {
  const pattern = parse(text)
  const url = webAddress(address)
  if (!pattern || !url) return false
  // Some servers read these as separators, which would let `/docs/..%2Fadmin` out of `/docs/*`.
  if (pattern.path !== '/*' && /%2f|%5c|\/(\.|%2e){2};/i.test(url.pathname)) return false
  return holds(pattern, {
    scheme: url.protocol.slice(0, -1),
    host: hostOf(url),
    hasSubdomains: false,
    port: url.port,
    path: url.pathname,
  })
}

/** Whether `outer` matches every address that `inner` does. */
export function contains(outer: string, inner: string): boolean {
  const [wide, narrow] = [parse(outer), parse(inner)]
  return wide !== null && narrow !== null && holds(wide, narrow)
}

export function isWithin({ allow, never }: SiteScope, address: string): boolean {
  const isMatch = (pattern: string): boolean => matches(pattern, address)
  return allow.some(isMatch) && !never.some(isMatch)
}

function holds(wide: Pattern, narrow: Pattern): boolean {
  const hasHost = wide.hasSubdomains
    ? `.${narrow.host}`.endsWith(`.${wide.host}`)
    : narrow.host === wide.host && !narrow.hasSubdomains
  return (
    hasHost &&
    [narrow.scheme, '*'].includes(wide.scheme) &&
    [narrow.port, '*'].includes(wide.port) &&
    fitsPath(wide.path, narrow.path)
  )
}

/** Not a regular expression, which a pattern with many stars could keep busy for ever. */
function fitsPath(glob: string, path: string): boolean {
  const [first = '', ...middle] = glob.split('*')
  const last = middle.pop()
  if (last === undefined) return path === first
  if (!path.startsWith(first)) return false
  let from = first.length
  for (const part of middle) {
    const found = path.indexOf(part, from)
    if (found < 0) return false
    from = found + part.length
  }
  return path.slice(from).endsWith(last)
}
