// Which addresses a run's proxy may connect to.
import { BlockList, isIPv6 } from 'node:net'
import { networkInterfaces } from 'node:os'

const REFUSED = [
  // The loopback, and the unspecified addresses, which reach it too.
  ...['127.0.0.0/8', '0.0.0.0/8', '::/96'],
  // Link-local addresses and cloud metadata services, which hand out the machine's credentials.
  ...['169.254.0.0/16', 'fe80::/10', 'fd00:ec2::254/128', '100.100.100.200/32'],
  ...['224.0.0.0/3', 'ff00::/8'],
]

export function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address))
}

/** Whether it is another machine's. A server that listens on every interface also answers at `own`. */
export function isElsewhere(address: string, own: readonly string[]): boolean {
  const refused = new BlockList()
  for (const [network = '', bits] of REFUSED.map((subnet) => subnet.split('/')))
    refused.addSubnet(network, Number(bits), familyOf(network))
  for (const each of own) refused.addAddress(each, familyOf(each))
  return !refused.check(address, familyOf(address))
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIPv6(address) ? 'ipv6' : 'ipv4'
}
