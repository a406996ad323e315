// The disk space that all spools share.
import { openSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { Signal } from '../../../lib/signal.ts'

export interface SpoolSizes {
  /** The end of a job's output that stays in memory. Less output than this never touches the disk. */
  memory: number
  /** The start of a job's output that is kept for good, and the step by which a file grows. */
  block: number
  perJob: number
  total: number
}

const MB = 1024 * 1024
export const SPOOL_SIZES: SpoolSizes = { memory: 64 * 1024, block: MB, perJob: 64 * MB, total: 1024 * MB }

export class SpoolDisk {
  readonly sizes: SpoolSizes
  /** Fires when a spool wants more than is left, so that finished jobs can make way. */
  readonly crowded = new Signal()
  readonly #path: string
  #used = 0

  constructor(privateFolder: string, sizes = SPOOL_SIZES) {
    this.#path = join(privateFolder, 'spool')
    this.sizes = sizes
  }

  get full(): boolean {
    return this.#used + this.sizes.block > this.sizes.total
  }

  /** The file loses its name at once: nothing else can open it, and it is gone when the app is, even by a crash. */
  openFile(): number {
    const descriptor = openSync(this.#path, 'w+', 0o600)
    rmSync(this.#path, { force: true })
    return descriptor
  }

  hasRoom(): boolean {
    if (this.full) this.crowded.emit()
    return !this.full
  }

  account(bytes: number): void {
    this.#used += bytes
  }
}
