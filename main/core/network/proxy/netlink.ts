// Netlink, the messages by which Linux's network is set up and inspected. Every supported processor is little-endian.
import { checked, type Kernel } from './kernel.ts'

export const FLAG = { request: 1, acknowledge: 4, replace: 0x100, dump: 0x300, create: 0x400, append: 0x800 }
export const FAMILY = { ipv4: 2, ipv6: 10 }

const HEADER_BYTES = 16
const ERROR = 2
const DONE = 3
const NESTED = 0x8000
const room = Buffer.allocUnsafe(65536)

const aligned = (length: number): number => (length + 3) & ~3

export function littleEndian(value: number): Buffer {
  const bytes = Buffer.alloc(4)
  bytes.writeUInt32LE(value)
  return bytes
}

export function bigEndian(value: number, length = 4): Buffer {
  const bytes = Buffer.alloc(length)
  bytes.writeUIntBE(value, 0, length)
  return bytes
}

/** A list nests other attributes, and a number is written as nftables wants it. */
export function attribute(type: number, value: Buffer | Buffer[] | string | number): Buffer {
  if (Array.isArray(value)) return attribute(type | NESTED, Buffer.concat(value))
  if (typeof value === 'string') return attribute(type, Buffer.from(`${value}\0`))
  if (typeof value === 'number') return attribute(type, bigEndian(value))
  const bytes = Buffer.alloc(aligned(4 + value.length))
  bytes.writeUInt16LE(4 + value.length)
  bytes.writeUInt16LE(type, 2)
  value.copy(bytes, 4)
  return bytes
}

export function message(type: number, flags: number, ...parts: Buffer[]): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(HEADER_BYTES), ...parts])
  bytes.writeUInt32LE(bytes.length)
  bytes.writeUInt16LE(type, 4)
  bytes.writeUInt16LE(flags | FLAG.request, 6)
  return bytes
}

/** Gives the bodies of the kernel's answers, which are ready at once. Throws the first error among them. */
export function exchange(kernel: Kernel, socket: number, ...messages: Buffer[]): Buffer[] {
  checked(kernel.sendNetlink(socket, Buffer.concat(messages)))
  const bodies: Buffer[] = []
  let error = 0
  for (let length = kernel.receiveNetlink(socket, room); length > 0; ) {
    for (let at = 0; at < length; at += aligned(room.readUInt32LE(at))) {
      const type = room.readUInt16LE(at + 4)
      const body = room.subarray(at + HEADER_BYTES, at + room.readUInt32LE(at))
      if (type === ERROR || type === DONE) error ||= body.readInt32LE()
      else bodies.push(Buffer.from(body))
    }
    length = kernel.receiveNetlink(socket, room)
  }
  checked(error)
  return bodies
}
