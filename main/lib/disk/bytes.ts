// Reads and writes that are quick when small and leave main free when large.
import { createHash } from 'node:crypto'
import { read, readSync, write, writeSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import { promisify } from 'node:util'

/** Up to here, a trip to the thread pool costs more than the system call. */
const SMALL_BYTES = 64 * 1024
export const CHUNK_BYTES = 1024 * 1024
const SLICE_MS = 3

const readLater = promisify(read)
const writeLater = promisify(write)

export type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>

/** Gives fewer bytes than asked only at the end of the file. */
export async function readAt(descriptor: number, position: number, size: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(size)
  let filled = 0
  while (filled < size) {
    const args = [descriptor, bytes, filled, size - filled, position + filled] as const
    const count = size <= SMALL_BYTES ? readSync(...args) : (await readLater(...args)).bytesRead
    if (count === 0) break
    filled += count
  }
  return bytes.subarray(0, filled)
}

export async function* chunksAt(descriptor: number, position: number, size: number): AsyncGenerator<Buffer> {
  for (let done = 0; done < size; done += CHUNK_BYTES) {
    const chunk = await readAt(descriptor, position + done, Math.min(CHUNK_BYTES, size - done))
    if (chunk.length === 0) return
    yield chunk
  }
}

export function* chunksOf(bytes: Buffer): Generator<Buffer> {
  for (let done = 0; done < bytes.length; done += CHUNK_BYTES) yield bytes.subarray(done, done + CHUNK_BYTES)
}

export async function writeAt(descriptor: number, position: number, bytes: Buffer): Promise<void> {
  for (let done = 0; done < bytes.length; ) {
    const args = [descriptor, bytes, done, bytes.length - done, position + done] as const
    done += bytes.length <= SMALL_BYTES ? writeSync(...args) : (await writeLater(...args)).bytesWritten
  }
}

export async function writeChunks(chunks: Chunks, descriptor: number, position: number): Promise<void> {
  let next = position
  for await (const chunk of chunks) {
    await writeAt(descriptor, next, chunk)
    next += chunk.length
  }
}

export async function hashOf(chunks: Chunks): Promise<string> {
  const hash = createHash('sha256')
  for await (const chunk of chunks) hash.update(chunk)
  return hash.digest('hex')
}

/** Cuts a long run of small synchronous steps into slices, between which main serves others. */
export class TimeSlicer {
  readonly #signal: AbortSignal | undefined
  #since = performance.now()

  constructor(signal?: AbortSignal) {
    this.#signal = signal
  }

  async step(): Promise<void> {
    if (performance.now() - this.#since > SLICE_MS) {
      await setImmediate()
      this.#since = performance.now()
    }
    this.#signal?.throwIfAborted()
  }
}
