// Sets up a sandbox's network namespace, which has only a loopback, so that every TCP connection to another
// machine arrives at the proxy's listener. None of this is a guard: without it, nothing leaves at all.
import { bytesOf } from '../addresses.ts'
import type { Kernel } from './kernel.ts'
import { attribute, bigEndian, exchange, FAMILY, FLAG, littleEndian, message } from './netlink.ts'

/** Resolvers give no IPv4 or IPv6 answers to a machine whose only such address is the loopback's. */
export const SANDBOX_ADDRESS = { ipv4: '198.18.0.1', ipv6: 'fdb7:d1a6:e000::1' }

const LOOPBACK_INTERFACE = 1
const TABLE = 'drawbridge'
const CHAIN = 'output'
const TCP = 6

// The numbers are those of linux/rtnetlink.h and linux/netfilter/nf_tables.h.
const ROUTING = { newAddress: 20, newRoute: 24, mainTable: 254, byAdministrator: 4, unicast: 1 }
const NO_DUPLICATE_DETECTION = 2
const NFTABLES = { subsystem: 10, begin: 16, end: 17, newTable: 0, newChain: 3, newRule: 6, deleteRule: 8 }
const BOTH_FAMILIES = 1
const OUTPUT_HOOK = 3
const META = { family: 15, protocol: 16 }
const REGISTER = { verdict: 0, first: 1 }
const VERDICT = { drop: 0, accept: 1 }

export function addRoutes(kernel: Kernel, socket: number, version: keyof typeof FAMILY): void {
  const family = FAMILY[version]
  const address = bytesOf(SANDBOX_ADDRESS[version])
  const flags = FLAG.create | FLAG.replace
  const { newAddress, newRoute, mainTable, byAdministrator, unicast } = ROUTING
  exchange(
    kernel,
    socket,
    message(
      newAddress,
      flags,
      Buffer.from([family, address.length * 8, NO_DUPLICATE_DETECTION, 0]),
      littleEndian(LOOPBACK_INTERFACE),
      attribute(2, address),
    ),
    message(
      newRoute,
      flags,
      Buffer.from([family, 0, 0, 0, mainTable, byAdministrator, 0, unicast, 0, 0, 0, 0]),
      attribute(4, littleEndian(LOOPBACK_INTERFACE)),
    ),
  )
}

/** Replaces the rules that an earlier proxy has left. Whatever is not TCP fails at once, with EPERM. */
export function redirectTo(kernel: Kernel, socket: number, port: number): void {
  const rules = [
    [...goesTo('ipv4', Buffer.from([127])), verdict(VERDICT.accept)],
    [...goesTo('ipv4', bytesOf(SANDBOX_ADDRESS.ipv4)), verdict(VERDICT.accept)],
    [...goesTo('ipv6', bytesOf('::1')), verdict(VERDICT.accept)],
    [...goesTo('ipv6', bytesOf(SANDBOX_ADDRESS.ipv6)), verdict(VERDICT.accept)],
    [
      ...metaIs(META.protocol, TCP),
      expression('immediate', REGISTER.first, [attribute(1, bigEndian(port, 2))]),
      expression('redir', REGISTER.first),
    ],
    [verdict(VERDICT.drop)],
  ]
  const boundary = (type: number): Buffer => message(type, 0, Buffer.from([0, 0, 0, NFTABLES.subsystem]))
  const change = (type: number, flags: number, ...attributes: Buffer[]): Buffer =>
    message(
      (NFTABLES.subsystem << 8) | type,
      flags,
      Buffer.from([BOTH_FAMILIES, 0, 0, 0]),
      attribute(1, TABLE),
      ...attributes,
    )
  const hook = attribute(4, [attribute(1, OUTPUT_HOOK), attribute(2, 0)])
  exchange(
    kernel,
    socket,
    boundary(NFTABLES.begin),
    change(NFTABLES.newTable, FLAG.create),
    change(NFTABLES.newChain, FLAG.create, attribute(3, CHAIN), hook, attribute(7, 'nat')),
    change(NFTABLES.deleteRule, 0, attribute(2, CHAIN)),
    ...rules.map((rule) =>
      change(NFTABLES.newRule, FLAG.create | FLAG.append, attribute(2, CHAIN), attribute(4, rule)),
    ),
    boundary(NFTABLES.end),
  )
}

/** Each expression that is used here numbers its fields from 1, in the order given. */
function expression(name: string, ...fields: (number | Buffer[])[]): Buffer {
  const data = fields.map((field, index) => attribute(index + 1, field))
  return attribute(1, [attribute(1, name), attribute(2, data)])
}

function equals(bytes: Buffer): Buffer {
  return expression('cmp', REGISTER.first, 0, [attribute(1, bytes)])
}

function metaIs(key: number, value: number): Buffer[] {
  return [expression('meta', REGISTER.first, key), equals(Buffer.from([value]))]
}

function goesTo(version: keyof typeof FAMILY, prefix: Buffer): Buffer[] {
  const [networkHeader, destinationAt] = [1, version === 'ipv4' ? 16 : 24]
  return [
    ...metaIs(META.family, FAMILY[version]),
    expression('payload', REGISTER.first, networkHeader, destinationAt, prefix.length),
    equals(prefix),
  ]
}

function verdict(code: number): Buffer {
  return expression('immediate', REGISTER.verdict, [attribute(2, [attribute(1, code)])])
}
