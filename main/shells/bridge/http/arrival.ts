// Where a request came to, and from. A web page can reach loopback, by DNS rebinding or by a plain
// cross-site request, so only Drawbridge's own names pass as Host and Origin.

import type { IncomingHttpHeaders } from 'node:http'
import { isIPv6 } from 'node:net'
import ipaddr from 'ipaddr.js'
import type { HttpAddress } from '../messages.ts'

export interface Arrival {
  origin: string
  /** The sender's address as the proxy reports it, or "local". */
  source: string
  streaming: boolean
}

/** One subscriber usually holds a whole /64. */
function networkOf(address: string): string {
  if (!isIPv6(address) || address.includes('.')) return address
  return `${ipaddr.IPv6.parse(address.replace(/%.*/, ''))
    .parts.slice(0, 4)
    .map((part) => part.toString(16))
    .join(':')}::/64`
}

export function judgeArrival(
  headers: IncomingHttpHeaders,
  address: HttpAddress,
): Arrival | { refusal: string } {
  const { port, publicOrigin } = address
  const loopback = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${port}`).origin)
  const origins = publicOrigin ? [publicOrigin, ...loopback] : loopback
  const host = headers.host?.toLowerCase()
  const named = origins.find((origin) => {
    const url = new URL(origin)
    return host === url.host || (!url.port && host === `${url.host}:${url.protocol === 'https:' ? 443 : 80}`)
  })
  if (!named)
    return { refusal: 'This Host is not Drawbridge’s. Behind a proxy, set http.publicUrl in the settings.' }
  if (headers.origin !== undefined && !origins.includes(headers.origin)) {
    return { refusal: 'Requests from other sites’ pages are refused.' }
  }

  // Only the last entry is the proxy's own word. The sender can write those before it.
  const forwardedFor = String(headers['x-forwarded-for'] ?? '')
    .split(',')
    .at(-1)
    ?.trim()
    .slice(0, 64)
  // Some proxies put the address that they forward to in Host.
  const origin = forwardedFor && publicOrigin ? publicOrigin : named
  return {
    origin,
    source: forwardedFor ? networkOf(forwardedFor) : 'local',
    streaming: address.streaming || origin !== publicOrigin,
  }
}
