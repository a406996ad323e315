// Cuts bytes to fit a reply, never inside a character. Sizes are measured as JSON, which is what a client
// receives: a control character takes six bytes there.

/** The most output in one reply. */
export const REPLY_BYTES = 30_000
/** What is shown of output that does not fit. */
export const EXCERPT_BYTES = 14_000

const isContinuation = (byte: number | undefined): boolean => byte !== undefined && (byte & 0xc0) === 0x80

export function sizeInReply(bytes: Buffer): number {
  return Buffer.byteLength(JSON.stringify(bytes.toString())) - 2
}

/** Drops a last character whose remaining bytes are missing. */
export function withoutPartialEnd(bytes: Buffer): Buffer {
  let start = bytes.length - 1
  while (start > bytes.length - 4 && isContinuation(bytes[start])) start--
  const width = Math.clz32(~((bytes[start] ?? 0) << 24))
  return width <= 4 && start + width > bytes.length ? bytes.subarray(0, start) : bytes
}

/** Drops a first character whose leading bytes are missing. */
export function withoutPartialStart(bytes: Buffer): Buffer {
  let start = 0
  while (start < 3 && isContinuation(bytes[start])) start++
  return bytes.subarray(start)
}

export function firstThatFit(bytes: Buffer, room: number): Buffer {
  return shrink(bytes, room, (length) => withoutPartialEnd(bytes.subarray(0, length)))
}

export function lastThatFit(bytes: Buffer, room: number): Buffer {
  return shrink(bytes, room, (length) => withoutPartialStart(bytes.subarray(bytes.length - length)))
}

export function gapLine(bytes: number): string {
  return `[… ${bytes} bytes left out …]\n`
}

export function endLine(text: string): string {
  return text === '' || text.endsWith('\n') ? text : `${text}\n`
}

function shrink(bytes: Buffer, room: number, cut: (length: number) => Buffer): Buffer {
  let part = bytes.length > room ? cut(room) : bytes
  for (let size = sizeInReply(part); size > room; size = sizeInReply(part)) {
    part = cut(Math.floor((part.length * room) / size))
  }
  return part
}
