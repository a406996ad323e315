// A stranger chooses the address of a metadata document. It must never lead to this machine, its
// network or a cloud's metadata service.
import { Resolver } from 'node:dns/promises'
import { BlockList, isIP } from 'node:net'
import { networkInterfaces } from 'node:os'

export type Resolve = (hostname: string, signal: AbortSignal) => Promise<string[]>

function blockList(...subnets: string[]): BlockList {
  const list = new BlockList()
  for (const subnet of subnets) {
    const [network = '', prefix] = subnet.split('/')
    list.addSubnet(network, Number(prefix), isIP(network) === 4 ? 'ipv4' : 'ipv6')
  }
  return list
}

const SPECIAL_V4 = blockList(
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12'],
  ...['192.0.0.0/24', '192.0.2.0/24', '192.88.99.0/24', '192.168.0.0/16', '198.18.0.0/15'],
  ...['198.51.100.0/24', '203.0.113.0/24', '224.0.0.0/3'],
)
/** This leaves out the mapped and translated forms, which can hold a private IPv4 address. */
const GLOBAL_V6 = blockList('2000::/3')
const SPECIAL_V6 = blockList('2001::/23', '2001:db8::/32', '2002::/16', '3fff::/20')

export function isPublicAddress(address: string): boolean {
  // With IPv6, a home network has global addresses too.
  const attached = Object.values(networkInterfaces()).flatMap((each = []) =>
    each.flatMap(({ cidr }) => cidr ?? []),
  )
  const own = blockList(...attached)
  if (isIP(address) === 4) return !SPECIAL_V4.check(address) && !own.check(address)
  const has = (list: BlockList): boolean => list.check(address, 'ipv6')
  return isIP(address) === 6 && has(GLOBAL_V6) && !has(SPECIAL_V6) && !has(own)
}

/** Not `dns.lookup`: a slow name would hold one of the few threads that main's file work needs. */
export const resolveInDns: Resolve = async (hostname, signal) => {
  const resolver = new Resolver()
  signal.addEventListener('abort', () => resolver.cancel())
  const answers = await Promise.allSettled([resolver.resolve4(hostname), resolver.resolve6(hostname)])
  return answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []))
}
