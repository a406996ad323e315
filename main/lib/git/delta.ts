// Rebuilds an object that a pack holds as a list of pieces to copy from another object or to insert.
import { GitProtocolError } from './byte-reader.ts'

const MORE = 0x80
const IS_COPY = 0x80
/** What a copy of length zero stands for. */
const LONGEST_SHORT_COPY = 0x10000

/** Null if the result would be larger than `mostBytes`. */
export function applyDelta(base: Buffer, delta: Buffer, mostBytes: number): Buffer | null {
  let at = 0
  const nextByte = (): number => delta[at++] ?? damaged()
  const readSize = (): number => {
    for (let size = 0, scale = 1; scale < 2 ** 49; scale *= 128) {
      const byte = nextByte()
      size += (byte & ~MORE) * scale
      if (!(byte & MORE)) return size
    }
    return damaged()
  }
  /** The bits of `present` say which of the number's bytes follow. */
  const readSparse = (present: number): number => {
    let value = 0
    for (let index = 0; index < 4; index++) if (present & (1 << index)) value += nextByte() * 256 ** index
    return value
  }

  if (readSize() !== base.length) damaged()
  const size = readSize()
  if (size > mostBytes) return null
  const result = Buffer.alloc(size)
  let filled = 0
  const append = (source: Buffer, start: number, length: number): void => {
    if (length === 0 || start + length > source.length || filled + length > size) damaged()
    filled += source.copy(result, filled, start, start + length)
  }
  while (at < delta.length) {
    const instruction = nextByte()
    if (instruction & IS_COPY) {
      append(base, readSparse(instruction & 0xf), readSparse((instruction >> 4) & 0x7) || LONGEST_SHORT_COPY)
    } else {
      append(delta, at, instruction)
      at += instruction
    }
  }
  return filled === size ? result : damaged()
}

function damaged(): never {
  throw new GitProtocolError('a delta in its pack is damaged')
}
