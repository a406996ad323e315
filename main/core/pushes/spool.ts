// Holds a push on disk while it is judged.
import { createHash, randomUUID } from 'node:crypto'
import { type FileHandle, mkdir, open, unlink } from 'node:fs/promises'
import { join } from 'node:path'
import { Readable } from 'node:stream'

const CHUNK_BYTES = 256 << 10

export class Spool {
  readonly #file: FileHandle
  readonly #hash = createHash('sha256')

  /** The file loses its name at once, so nobody else can open it, and a crash leaves nothing behind. */
  static async open(folder: string): Promise<Spool> {
    await mkdir(folder, { recursive: true, mode: 0o700 })
    const path = join(folder, randomUUID())
    const file = await open(path, 'ax+', 0o600)
    await unlink(path)
    return new Spool(file)
  }

  private constructor(file: FileHandle) {
    this.#file = file
  }

  append(chunk: Buffer): Promise<void> {
    this.#hash.update(chunk)
    return this.#file.appendFile(chunk)
  }

  /** Of all that was appended. It can be taken once. */
  digest(): string {
    return this.#hash.digest('hex')
  }

  /** The first `length` bytes. */
  read(length: number): Readable {
    return Readable.from(this.#chunks(length), { objectMode: false })
  }

  close(): Promise<void> {
    return this.#file.close()
  }

  async *#chunks(length: number): AsyncGenerator<Buffer> {
    for (let position = 0; position < length; ) {
      const buffer = Buffer.alloc(Math.min(CHUNK_BYTES, length - position))
      const { bytesRead } = await this.#file.read({ buffer, position })
      if (bytesRead === 0) throw new Error('the stored push is shorter than it was')
      position += bytesRead
      yield buffer.subarray(0, bytesRead)
    }
  }
}
