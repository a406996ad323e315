// All that a job printed, by position. The end is in memory. The rest is in a file whose first block is
// kept and whose other blocks become a ring when the file may grow no more.

import { close, readSync, writeSync } from 'node:fs'
import { doNothing } from '../../../lib/diagnostics.ts'
import type { SpoolDisk } from './spool-disk.ts'
import { Tail } from './tail.ts'

/** What a job printed, as its readers see it. */
export type Output = Pick<Spool, 'length' | 'read'>

export class Spool {
  /** How many bytes were printed, kept or not. */
  length = 0
  readonly #disk: SpoolDisk
  readonly #recent: Tail
  #file: number | null = null
  #fileSize = 0
  /** The position up to which output has gone to the file. */
  #stored = 0
  /** The disk has refused a write, or the spool is disposed of: only the end is kept from here on. */
  #sealed = false

  constructor(disk: SpoolDisk) {
    this.#disk = disk
    this.#recent = new Tail(disk.sizes.memory)
  }

  get onDisk(): boolean {
    return this.#file !== null
  }

  append(bytes: Uint8Array): void {
    const waiting = this.length - this.#stored
    if (!this.#sealed && waiting + bytes.length > this.#disk.sizes.memory) {
      try {
        if (waiting > 0) this.#store(this.#recent.bytes.subarray(-waiting))
        this.#store(bytes)
      } catch {
        // A full disk must not stop the command. Readers are told of the gap.
        this.#sealed = true
      }
    }
    this.#recent.append(bytes)
    this.length += bytes.length
  }

  /** Up to `limit` unbroken bytes, from the first position at or after `from` that is still kept. */
  read(from: number, limit: number): { start: number; bytes: Buffer } {
    const start = this.#nextKept(from)
    const bytes = Buffer.allocUnsafe(Math.min(limit, this.length - start))
    let filled = 0
    while (filled < bytes.length && this.#nextKept(start + filled) === start + filled) {
      const copied = this.#copy(start + filled, bytes.subarray(filled))
      if (copied === 0) break
      filled += copied
    }
    return { start, bytes: bytes.subarray(0, filled) }
  }

  dispose(): void {
    // Freeing a large file takes a while, so it is closed off the main thread.
    if (this.#file !== null) close(this.#file, doNothing)
    this.#disk.account(-this.#fileSize)
    this.#file = null
    this.#fileSize = 0
    this.#stored = 0
    this.#sealed = true
  }

  // The writes are synchronous on purpose. They go to the page cache, the size of the file bounds how much
  // of it is dirty, and a command that outruns them waits on its pipe instead of filling our memory.
  #store(bytes: Uint8Array): void {
    const { block, perJob } = this.#disk.sizes
    this.#file ??= this.#disk.openFile()
    for (let done = 0; done < bytes.length; ) {
      const atEnd = this.#stored === this.#fileSize
      if (atEnd && (this.#fileSize < 2 * block || (this.#fileSize < perJob && this.#disk.hasRoom()))) {
        this.#fileSize += block
        this.#disk.account(block)
      }
      const offset = this.#offsetOf(this.#stored)
      const length = Math.min(bytes.length - done, this.#fileSize - offset)
      const written = writeSync(this.#file, bytes, done, length, offset)
      done += written
      this.#stored += written
    }
  }

  #copy(position: number, target: Buffer): number {
    const recent = this.#recent.bytes
    const recentStart = this.length - recent.length
    if (position >= recentStart) return recent.copy(target, 0, position - recentStart)
    if (this.#file === null) return 0
    const { block } = this.#disk.sizes
    const length = Math.min(target.length, this.#stored - position, block - (position % block))
    return readSync(this.#file, target, 0, length, this.#offsetOf(position))
  }

  #offsetOf(position: number): number {
    const { block } = this.#disk.sizes
    return position < this.#fileSize ? position : block + ((position - block) % (this.#fileSize - block))
  }

  #nextKept(position: number): number {
    const { block, memory } = this.#disk.sizes
    const recentStart = Math.max(0, this.length - memory)
    if (position >= recentStart) return Math.min(position, this.length)
    if (position >= this.#stored) return recentStart
    if (position < block) return position
    return Math.min(recentStart, Math.max(position, this.#stored - (this.#fileSize - block)))
  }
}
