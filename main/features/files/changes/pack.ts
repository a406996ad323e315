// One change on disk: the contents that it refers to, then its JSON, then that JSON's length.
import { createHash } from 'node:crypto'
import { closeSync, fstatSync } from 'node:fs'
import { MAX_CHANGE_BYTES, sizeInWords } from '../../../core/files/limits.ts'
import { type Chunks, chunksAt, readAt, writeAt } from '../../../lib/disk/bytes.ts'
import { errnoOf, Failure, messageOf } from '../../../model/failure.ts'
import { CHANGE_VERSION, type Change, type Content, changeSchema } from './change.ts'

export function cannotKeep(error: unknown): Failure {
  return new Failure(
    'unavailable',
    `Nothing was changed, because the undo store cannot be written (${errnoOf(error) ?? messageOf(error)}). Ask the user to check the disk that holds their home folder.`,
    { cause: error },
  )
}

export class ChangeFile implements Disposable {
  readonly #descriptor: number
  #size = 0

  constructor(descriptor: number) {
    this.#descriptor = descriptor
  }

  /** How much has been written. */
  get size(): number {
    return this.#size
  }

  assertRoom(bytes: number): void {
    if (this.#size + bytes <= MAX_CHANGE_BYTES) return
    throw new Failure(
      'too_large',
      `Nothing was changed: this would take more than ${sizeInWords(MAX_CHANGE_BYTES)} to undo. Use the shell for it.`,
    )
  }

  async keep(chunks: Chunks): Promise<Content> {
    const at = this.#size
    const hash = createHash('sha256')
    for await (const chunk of chunks) {
      hash.update(chunk)
      await this.#append(chunk)
    }
    return { at, size: this.#size - at, hash: hash.digest('hex') }
  }

  async seal(change: Change): Promise<void> {
    const json = JSON.stringify(change)
    const length = Buffer.byteLength(json)
    const bytes = Buffer.allocUnsafe(length + 4)
    bytes.writeUInt32BE(length, bytes.write(json))
    await this.#append(bytes)
  }

  /** Null if the pack was never sealed, or is damaged. */
  async change(): Promise<Change | null> {
    const end = fstatSync(this.#descriptor).size - 4
    const length = end < 0 ? 0 : (await readAt(this.#descriptor, end, 4)).readUInt32BE()
    if (length > end) return null
    let stored: { version?: number } | null
    try {
      stored = JSON.parse((await readAt(this.#descriptor, end - length, length)).toString())
    } catch {
      return null
    }
    if ((stored?.version ?? 0) > CHANGE_VERSION) {
      throw new Failure('unavailable', 'A later version of Drawbridge stored this change. Update to undo it.')
    }
    return changeSchema.safeParse(stored).data ?? null
  }

  chunks({ at, size }: Pick<Content, 'at' | 'size'>): Chunks {
    return chunksAt(this.#descriptor, at, size)
  }

  bytes({ at, size }: Content): Promise<Buffer> {
    return readAt(this.#descriptor, at, size)
  }

  [Symbol.dispose](): void {
    closeSync(this.#descriptor)
  }

  async #append(bytes: Buffer): Promise<void> {
    try {
      await writeAt(this.#descriptor, this.#size, bytes)
    } catch (error) {
      throw cannotKeep(error)
    }
    this.#size += bytes.length
  }
}
