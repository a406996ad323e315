// Asks the kernel about the TCP sockets of one network namespace (linux/inet_diag.h).
import { bytesOf } from '../addresses.ts'
import type { Kernel } from './kernel.ts'
import { exchange, FAMILY, FLAG, littleEndian, message } from './netlink.ts'

export const DIAGNOSIS_PROTOCOL = 4

/** This older request covers both families in one pass. */
const TCP_SOCKETS = 18
const LISTENING = 1 << 10
const NO_COOKIE = Buffer.alloc(8, 0xff)
const AT = { port: 4, peerPort: 6, address: 8, peerAddress: 24, inode: 68 }
const LIST_LISTENERS = message(
  TCP_SOCKETS,
  FLAG.dump,
  Buffer.alloc(52),
  littleEndian(LISTENING),
  littleEndian(0),
)
const IPV6_LOOPBACKS = ['::', '::1', '::ffff:127.0.0.1'].map(bytesOf)

export interface Endpoint {
  address: string
  port: number
}

export class SocketTable {
  readonly #kernel: Kernel
  readonly #socket: number

  /** @param socket A netlink socket of DIAGNOSIS_PROTOCOL, made in that namespace. */
  constructor(kernel: Kernel, socket: number) {
    this.#kernel = kernel
    this.#socket = socket
  }

  /** The ports that answer on the loopback. */
  listeningPorts(): Set<number> {
    const rows = exchange(this.#kernel, this.#socket, LIST_LISTENERS).filter((row) =>
      row[0] === FAMILY.ipv4
        ? row[AT.address] === 127 || row.readUInt32BE(AT.address) === 0
        : IPV6_LOOPBACKS.some((address) => address.equals(row.subarray(AT.address, AT.address + 16))),
    )
    return new Set(rows.map((row) => row.readUInt16BE(AT.port)))
  }

  /** The inode of the socket that connects `from` with `to`, or 0 if it has closed. */
  inodeOf(from: Endpoint, to: Endpoint): number {
    const source = bytesOf(from.address)
    const sought = Buffer.alloc(44)
    sought[0] = source.length === 4 ? FAMILY.ipv4 : FAMILY.ipv6
    sought.writeUInt16BE(from.port, AT.port)
    sought.writeUInt16BE(to.port, AT.peerPort)
    source.copy(sought, AT.address)
    bytesOf(to.address).copy(sought, AT.peerAddress)
    try {
      const request = message(TCP_SOCKETS, 0, sought, NO_COOKIE, Buffer.alloc(8))
      return exchange(this.#kernel, this.#socket, request)[0]?.readUInt32LE(AT.inode) ?? 0
    } catch {
      return 0
    }
  }
}
