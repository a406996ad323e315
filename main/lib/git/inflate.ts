// Unpacks one object of a pack. A pack does not say where an object ends, so only unpacking it finds the next.
import { createInflate, inflateSync, constants as zlib } from 'node:zlib'
import { type ByteReader, GitProtocolError } from './byte-reader.ts'

/** Most objects are small, and a stream for each would cost ten times the work itself. */
const MOST_AT_ONCE_BYTES = 256 << 10
const STREAM_CHUNK_BYTES = 256 << 10

/** What `inflateSync` returns with the option `info`, which Node's types leave out. */
interface Inflated {
  buffer: Buffer
  engine: { bytesWritten: number }
}

/** Consumes the object, and stops as soon as it outgrows `size`. Unless `isKept`, the result may be empty. */
export async function inflateObject(reader: ByteReader, size: number, isKept: boolean): Promise<Buffer> {
  const whole = size <= MOST_AT_ONCE_BYTES ? inflateAtOnce(await reader.peek(), size) : null
  if (!whole) return inflateAsStream(reader, size, isKept)
  reader.skip(whole.engine.bytesWritten)
  return whole.buffer
}

/** Null if the object goes on in the next chunk, or is damaged. The stream then tells which. */
function inflateAtOnce(bytes: Buffer, size: number): Inflated | null {
  const options = { info: true, maxOutputLength: size + 1, chunkSize: Math.max(size + 1, zlib.Z_MIN_CHUNK) }
  try {
    const whole = inflateSync(bytes, options) as unknown as Inflated
    return whole.buffer.length === size ? whole : null
  } catch {
    return null
  }
}

async function inflateAsStream(reader: ByteReader, size: number, isKept: boolean): Promise<Buffer> {
  const damaged = new GitProtocolError('an object in its pack is damaged')
  const inflate = createInflate({ chunkSize: Math.min(size + zlib.Z_MIN_CHUNK, STREAM_CHUNK_BYTES) })
  const parts: Buffer[] = []
  let length = 0
  let wake: (() => void) | undefined
  const closed = new Promise<void>((resolve) => inflate.once('close', resolve))
  // A write that fails never calls back.
  inflate.on('error', () => wake?.())
  inflate.on('data', (part: Buffer) => {
    length += part.length
    if (length > size) inflate.destroy(damaged)
    else if (isKept) parts.push(part)
  })
  try {
    // The object has ended once zlib leaves input over. There always is some, since a checksum ends the pack.
    for (let isOver = false; !isOver; ) {
      const bytes = await reader.peek()
      const before = inflate.bytesWritten
      await new Promise<void>((resolve) => {
        wake = resolve
        inflate.write(bytes, () => resolve())
      })
      if (inflate.errored) throw damaged
      reader.skip(inflate.bytesWritten - before)
      isOver = inflate.bytesWritten - before < bytes.length
    }
    inflate.end()
    await closed
    if (inflate.errored || length !== size) throw damaged
    return Buffer.concat(parts)
  } finally {
    inflate.destroy()
  }
}
