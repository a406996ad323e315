// Which redirect targets a client may register, and when a requested one matches.

const LOOPBACK_HOSTS = ['127.0.0.1', '[::1]', 'localhost']
/** Schemes that a browser runs or opens by itself, and that no client app can own. */
const BROWSER_SCHEMES =
  /^(javascript|vbscript|data|blob|file|filesystem|about|view-source|chrome(-\w+)?|devtools|intent|ftp|wss?):$/
const LONGEST_URI = 512

export function isLoopback(url: URL): boolean {
  return isWeb(url) && LOOPBACK_HOSTS.includes(url.hostname)
}

export function isWeb({ protocol }: URL): boolean {
  return protocol === 'https:' || protocol === 'http:'
}

/** Why this cannot be a redirect target, or null. */
export function faultOfRedirect(uri: string): string | null {
  if (uri.length > LONGEST_URI) return `is longer than ${LONGEST_URI} characters`
  // A URL parser drops or reinterprets these, so the target would not be the one that was written.
  if (/[\p{Cc}\s\\]/u.test(uri)) return 'holds a space, a backslash or a control character'
  const url = URL.parse(uri)
  if (!url) return 'is not an absolute URL'
  if (uri.includes('#')) return 'has a fragment'
  if (url.username || url.password) return 'has a user name, which would disguise its host'
  if (BROWSER_SCHEMES.test(url.protocol)) return `has the scheme ${url.protocol}`
  if (url.protocol === 'http:' && !isLoopback(url)) return 'must use https, unless it is on loopback'
  return null
}

/** A native client listens on whatever port is free, so on loopback the port is not compared. */
export function matchesRedirect(registered: string, requested: string): boolean {
  if (faultOfRedirect(requested)) return false
  if (registered === requested) return true
  const [one, other] = [URL.parse(registered), new URL(requested)]
  if (!one || !isLoopback(one)) return false
  one.port = other.port
  return one.href === other.href
}

/** Leaves the target's own query as it was registered, byte for byte. */
export function withParameters(uri: string, parameters: Record<string, string>): string {
  return `${uri}${uri.includes('?') ? '&' : '?'}${new URLSearchParams(parameters)}`
}
