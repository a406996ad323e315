// A sandbox's name server. It asks nobody: it gives each name a stand-in address, by which the proxy knows the
// name again when a connection to that address arrives.
import { crc32 } from 'node:zlib'
import { normalHost } from '../addresses.ts'

/** Past this many, the name that was asked for longest ago is forgotten. */
export const MOST_NAMES = 16_384

/** 198.18.0.0/15 is set aside for benchmarks. Its first 256 addresses are left to the sandbox itself. */
const STAND_INS = { first: 0xc6120100, count: 2 ** 17 - 256 }
const HEADER_BYTES = 12
const LONGEST_NAME = 255
const TYPE_A = 1
const CLASS_INTERNET = 1
const CODE = { ok: 0, malformed: 1, noSuchName: 3, notImplemented: 4 }
/** A pointer to the question's name, then type A, class IN, a lifetime of 60 s, and four bytes of data. */
const ANSWER_HEAD = Buffer.from([0xc0, HEADER_BYTES, 0, TYPE_A, 0, CLASS_INTERNET, 0, 0, 0, 60, 0, 4])

export function isStandIn(address: string): boolean {
  return /^198\.1[89]\./.test(address)
}

export class Names {
  readonly #addresses = new Map<string, string>()
  readonly #names = new Map<string, string>()

  nameAt(address: string): string | undefined {
    return this.#names.get(address)
  }

  addressOf(name: string): string {
    if (name === 'localhost' || name.endsWith('.localhost')) return '127.0.0.1'
    const address = this.#addresses.get(name) ?? this.#freeAddressFor(name)
    this.#addresses.delete(name)
    this.#addresses.set(name, address)
    this.#names.set(address, name)
    for (const [oldest, itsAddress] of this.#addresses) {
      if (this.#addresses.size <= MOST_NAMES) break
      this.#addresses.delete(oldest)
      this.#names.delete(itsAddress)
    }
    return address
  }

  /** The reply to a DNS packet, or null if it deserves none. */
  answer(query: Buffer): Buffer | null {
    if (query.length < HEADER_BYTES || query.readUInt8(2) & 0x80) return null
    if (query.readUInt8(2) & 0x78) return reply(query, CODE.notImplemented)
    const question = readQuestion(query)
    if (!question) return reply(query, CODE.malformed)
    const { labels, end } = question
    const name = labels.some((label) => /[.:]/.test(label)) ? null : normalHost(labels.join('.'))
    if (!name || /(\.arpa|\.invalid|\.\d+)$/.test(name)) return reply(query, CODE.noSuchName, end)
    const wantsAddress =
      query.readUInt16BE(end - 4) === TYPE_A && query.readUInt16BE(end - 2) === CLASS_INTERNET
    return reply(query, CODE.ok, end, wantsAddress ? this.addressOf(name) : undefined)
  }

  /** By the name's hash, so that an address which a program remembers means the same name to the next proxy. */
  #freeAddressFor(name: string): string {
    for (let attempt = 0; ; attempt++) {
      const number = STAND_INS.first + (crc32(name, attempt) % STAND_INS.count)
      const address = [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.')
      if (!this.#names.has(address)) return address
    }
  }
}

function readQuestion(query: Buffer): { labels: string[]; end: number } | null {
  if (query.readUInt16BE(4) !== 1) return null
  const labels: string[] = []
  let at = HEADER_BYTES
  for (let length = query[at]; length !== 0; length = query[at]) {
    // A longer one is a pointer, and the first name of a packet has nothing to point to.
    if (length === undefined || length > 63 || at + length >= HEADER_BYTES + LONGEST_NAME) return null
    labels.push(query.toString('latin1', at + 1, at + 1 + length))
    at += 1 + length
  }
  return at + 5 <= query.length ? { labels, end: at + 5 } : null
}

function reply(query: Buffer, code: number, questionEnd = HEADER_BYTES, address?: string): Buffer {
  const answer = address ? [ANSWER_HEAD, Buffer.from(address.split('.').map(Number))] : []
  const packet = Buffer.concat([query.subarray(0, questionEnd), ...answer])
  // It is an authoritative response from a server that recurses, and repeats the query's operation and wish.
  packet.writeUInt8(0x84 | (query.readUInt8(2) & 0x79), 2)
  packet.writeUInt8(0x80 | code, 3)
  packet.fill(0, 4, HEADER_BYTES)
  packet.writeUInt16BE(questionEnd > HEADER_BYTES ? 1 : 0, 4)
  packet.writeUInt16BE(address ? 1 : 0, 6)
  return packet
}
