// The copy of a job's output that survives a restart: its start and its end, in files of one folder. Each
// file is named by the position of its first byte, and only ever grows, so a crash cannot garble one.
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Output } from './spool.ts'

const KB = 1024
export const SAVED_SIZES = { piece: 256 * KB, head: 1024 * KB, tail: 2048 * KB }

interface Piece {
  start: number
  size: number
}

export class SavedOutput implements Output {
  length: number
  readonly #folder: string
  #pieces: Piece[]

  /** @param length How many bytes the job had printed, kept or not, when it was last recorded. */
  constructor(folder: string, length = 0) {
    this.#folder = folder
    this.#pieces = readdirSync(folder)
      .filter((name) => /^\d+$/.test(name))
      .map((name) => ({ start: Number(name), size: statSync(join(folder, name)).size }))
      .sort((a, b) => a.start - b.start)
    this.length = Math.max(length, this.#end)
  }

  get bytesOnDisk(): number {
    return this.#pieces.reduce((sum, { size }) => sum + size, 0)
  }

  /** Adds what `live` has printed since the last time, and drops what is no longer its end. */
  catchUp(live: Output): void {
    const { piece: pieceSize, head, tail } = SAVED_SIZES
    const tailStart = live.length - tail
    for (let position = this.#end; position < live.length; position = this.#end) {
      const from = position < head ? position : Math.max(position, tailStart)
      const { start, bytes } = live.read(from, pieceSize - (from % pieceSize))
      if (bytes.length === 0) break
      const last = this.#pieces.at(-1)
      const piece = last && start === this.#end && start % pieceSize !== 0 ? last : { start, size: 0 }
      if (piece !== last) this.#pieces.push(piece)
      const file = this.#fileOf(piece)
      try {
        appendFileSync(file, bytes, { mode: 0o600 })
      } finally {
        // A full disk can take a part of the bytes.
        piece.size = statSync(file, { throwIfNoEntry: false })?.size ?? 0
      }
    }
    this.length = live.length
    const dropped = this.#pieces.filter(({ start, size }) => start >= head && start + size <= tailStart)
    this.#pieces = this.#pieces.filter((piece) => !dropped.includes(piece))
    for (const piece of dropped) rmSync(this.#fileOf(piece), { force: true })
  }

  read(from: number, limit: number): { start: number; bytes: Buffer } {
    const pieces = this.#pieces.filter(({ start, size }) => start + size > from)
    const start = Math.max(from, pieces[0]?.start ?? this.length)
    const parts: Buffer[] = []
    let position = start
    for (const piece of pieces) {
      if (piece.start > position || position >= start + limit) break
      const part = readFileSync(this.#fileOf(piece)).subarray(
        position - piece.start,
        start + limit - piece.start,
      )
      parts.push(part)
      position += part.length
    }
    return { start, bytes: Buffer.concat(parts) }
  }

  get #end(): number {
    const last = this.#pieces.at(-1)
    return last ? last.start + last.size : 0
  }

  #fileOf({ start }: Piece): string {
    return join(this.#folder, String(start))
  }
}
