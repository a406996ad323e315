// Git's pkt-line framing: four hexadecimal digits of length, which count themselves, and then the payload.
import { type ByteReader, GitProtocolError } from './byte-reader.ts'

const LENGTH_BYTES = 4
const MOST_PACKET_BYTES = 65520

export const FLUSH: Buffer = Buffer.from('0000')

export function packet(payload: string | Buffer): Buffer {
  const bytes = Buffer.from(payload)
  const length = (bytes.length + LENGTH_BYTES).toString(16).padStart(LENGTH_BYTES, '0')
  return Buffer.concat([Buffer.from(length), bytes])
}

/** Null is a flush packet, which ends a list. */
export async function readPacket(reader: ByteReader): Promise<Buffer | null> {
  const digits = (await reader.take(LENGTH_BYTES)).toString('latin1')
  if (digits === '0000') return null
  const length = /^[0-9a-f]{4}$/i.test(digits) ? Number.parseInt(digits, 16) : 0
  if (length < LENGTH_BYTES || length > MOST_PACKET_BYTES)
    throw new GitProtocolError('a packet has an impossible length')
  return reader.take(length - LENGTH_BYTES)
}

/** Without its final newline. Each byte is one character, because a ref's name need not be UTF-8. */
export async function readLine(reader: ByteReader): Promise<string | null> {
  const payload = await readPacket(reader)
  return payload && withoutNewline(payload.toString('latin1'))
}

export function withoutNewline(line: string): string {
  return line.endsWith('\n') ? line.slice(0, -1) : line
}

/** For showing what `readLine` returned. */
export function asUtf8(line: string): string {
  return Buffer.from(line, 'latin1').toString()
}
