// What an IP address leads to. Whatever connects to an address that somebody else chose asks here first.
import { isIP } from 'node:net'
import { networkInterfaces } from 'node:os'
import ipaddr from 'ipaddr.js'

/**
 * - `own`: this machine. A server that listens on every interface also answers at each interface's address.
 * - `metadata`: link-local addresses and the cloud services that hand out the machine's credentials.
 * - `private`: another machine on a private or directly attached network.
 * - `special`: multicast, reserved and translated addresses, and text that is no address.
 */
export type AddressKind = 'public' | 'private' | 'own' | 'metadata' | 'special'

const METADATA = ['fd00:ec2::254/128', '100.100.100.200/32']
const GLOBAL_V6 = '2000::/3'
const KIND_BY_RANGE: Record<string, AddressKind> = {
  loopback: 'own',
  unspecified: 'own',
  linkLocal: 'metadata',
  private: 'private',
  uniqueLocal: 'private',
  carrierGradeNat: 'private',
}

/** Each address of this machine with its prefix length, such as `192.168.1.5/24`. */
export function ownSubnets(): string[] {
  return Object.values(networkInterfaces()).flatMap((entries = []) =>
    entries.flatMap(({ cidr }) => cidr ?? []),
  )
}

/** An IPv4 address that is written as IPv6 (`::ffff:10.0.0.1`) counts as that IPv4 address. */
export function classifyAddress(text: string, own: readonly string[] = ownSubnets()): AddressKind {
  if (!isIP(text) || !ipaddr.isValid(text)) return 'special'
  // ipaddr.js reads `::8.8.8.8` as `::ffff:8.8.8.8`, which the system does not.
  if (/^::\d+\./.test(text)) return 'special'
  const address = ipaddr.process(text)
  const isIn = (subnet: string, bits?: number): boolean => {
    const [network, prefix] = ipaddr.parseCIDR(subnet)
    return network.kind() === address.kind() && address.match(network, bits ?? prefix)
  }
  const isV6 = address.kind() === 'ipv6'
  if (own.some((subnet) => isIn(subnet, isV6 ? 128 : 32))) return 'own'
  if (METADATA.some((subnet) => isIn(subnet))) return 'metadata'
  if (address.range() !== 'unicast') return KIND_BY_RANGE[address.range()] ?? 'special'
  if (isV6 && !isIn(GLOBAL_V6)) return 'special'
  // With IPv6, a home network has global addresses too.
  return own.some((subnet) => isIn(subnet)) ? 'private' : 'public'
}
