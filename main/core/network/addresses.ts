// What kind of place an IP address is to a sandbox, and what counts as a host's name.
import { isIP, isIPv6, SocketAddress } from 'node:net'
import ipaddr from 'ipaddr.js'
import { classifyAddress } from '../../lib/addresses.ts'
import type { AddressKind } from './network.ts'

const KINDS = { public: 'public', private: 'private', own: 'machine', metadata: 'forbidden' } as const
/** These ranges are set aside for examples, which stand for the internet. No local network uses them. */
const EXAMPLES = /^(192\.0\.2\.|198\.51\.100\.|203\.0\.113\.|2001:db8:)/
const NAME = /^(?=.{1,253}$)([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}$/
/** The system's resolver reads `2130706433` and `0x7f.1` as addresses. */
const ENDS_IN_NUMBER = /(^|\.)(\d+|0x[0-9a-f]*)$/

/** The 4 or 16 bytes of an address. */
export function bytesOf(address: string): Buffer {
  return Buffer.from(ipaddr.parse(address).toByteArray())
}

/** The one spelling of a name or an address, or null if it is neither. */
export function normalHost(given: string): string | null {
  const host = given.toLowerCase().replace(/^\[(.*:.*)\]$/, '$1')
  if (isIPv6(host)) {
    const { address } = new SocketAddress({ address: host.replace(/%.*/, ''), family: 'ipv6' })
    return address.replace(/^::ffff:(?=.*\.)/, '')
  }
  if (isIP(host)) return host
  const name = host.replace(/\.$/, '')
  return NAME.test(name) && !ENDS_IN_NUMBER.test(name) ? name : null
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || classifyAddress(host, []) === 'own'
}

/** @param own This machine's addresses, each with its prefix length. */
export function kindOf(address: string, own: readonly string[]): AddressKind | 'forbidden' {
  // A public IPv4 subnet is shared with strangers, while an IPv6 one is often the user's home network.
  const nearby = own.map((subnet) => (subnet.includes(':') ? subnet : subnet.replace(/\d+$/, '32')))
  const kind = classifyAddress(address, nearby)
  if (kind !== 'special') return KINDS[kind]
  const range = ipaddr.parse(address).range()
  // A NAT64 gateway leads on to the IPv4 address in the last four bytes.
  if (range === 'rfc6052') return kindOf(bytesOf(address).subarray(12).join('.'), own)
  if (range === 'multicast' || range === 'broadcast') return 'forbidden'
  return EXAMPLES.test(address) ? 'public' : 'private'
}

/** Of a name's addresses, those of one kind, so that one decision covers all that are tried. */
export function chooseAddresses(
  all: readonly string[],
  own: readonly string[],
): { addresses: string[]; kind: AddressKind } | null {
  for (const kind of ['public', 'private', 'machine'] as const) {
    const addresses = all.filter((address) => kindOf(address, own) === kind)
    if (addresses.length > 0) return { addresses, kind }
  }
  return null
}

/** As people write it: `example.com:443` or `[2001:db8::1]:443`. */
export function hostAndPort({ host, port }: { host: string; port: number }): string {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`
}
