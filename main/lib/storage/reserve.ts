// Disk space that is set aside, so that taking access away can be stored on a full disk. It is a folder of
// spare files. One is overwritten and renamed into place, because space that was freed first would go
// to whichever program is filling the disk.
import { randomBytes } from 'node:crypto'
import {
  chmodSync,
  closeSync,
  existsSync,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statfsSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { errnoOf } from '../../model/failure.ts'
import { writeWhole } from './write-whole.ts'

export const SPARE_FILES = 32
export const SPARE_BYTES = 128 * 1024

export function isOutOfSpace(error: unknown): boolean {
  return errnoOf(error) === 'ENOSPC' || errnoOf(error) === 'EDQUOT'
}

export class Reserve {
  readonly #folder: string
  readonly #spares: readonly string[]

  constructor(dataFolder: string) {
    this.#folder = join(dataFolder, 'reserve')
    this.#spares = Array.from({ length: SPARE_FILES }, (_, index) => join(this.#folder, `${index}`))
  }

  /** Makes the spare files that are missing, unless that would take more than half of the free space. */
  refill(): void {
    try {
      const missing = this.#spares.filter((spare) => !isWhole(spare))
      if (missing.length === 0) return
      if (!existsSync(this.#folder)) mkdirSync(this.#folder, { mode: 0o700 })
      const { bavail, bsize } = statfsSync(this.#folder)
      if (bavail * bsize < 2 * missing.length * SPARE_BYTES) return
      // Random, so that a file system that compresses gives them their full size.
      for (const spare of missing) writeFileSync(spare, randomBytes(SPARE_BYTES), { mode: 0o600 })
    } catch {
      // The audit log's check already shows a folder that cannot be written, and the next event tries again.
    }
  }

  /**
   * Like `writeWhole`, and on a full disk it uses up a spare file.
   * @param leave How many spare files this write must leave for others.
   */
  write(path: string, text: string, { mode, leave = 0 }: { mode?: number; leave?: number } = {}): void {
    try {
      writeWhole(path, text, { mode })
    } catch (error) {
      if (!isOutOfSpace(error)) throw error
      const [spare, ...others] = this.#spares.filter(isWhole).slice(leave)
      const target = existsSync(path) ? realpathSync(path) : path
      const fits = Buffer.byteLength(text) <= others.length * SPARE_BYTES + SPARE_BYTES
      // A linked file can be on another disk, where the reserve is of no use.
      if (!spare || !fits || statSync(join(target, '..')).dev !== statSync(spare).dev) throw error
      overwrite(spare, text, others)
      chmodSync(spare, mode ?? statSync(target, { throwIfNoEntry: false })?.mode ?? 0o600)
      renameSync(spare, target)
    }
  }
}

function isWhole(spare: string): boolean {
  return statSync(spare, { throwIfNoEntry: false })?.size === SPARE_BYTES
}

/** A longer text needs new space, and so does any text on a copy-on-write file system. `others` give it. */
function overwrite(spare: string, text: string, others: string[]): void {
  const file = openSync(spare, 'r+')
  try {
    writeFileSync(file, text)
    ftruncateSync(file, Buffer.byteLength(text))
    fsyncSync(file)
  } catch (error) {
    const [freed, ...rest] = others
    if (!freed || !isOutOfSpace(error)) throw error
    rmSync(freed)
    overwrite(spare, text, rest)
  } finally {
    closeSync(file)
  }
}
