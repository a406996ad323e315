// How much of the disk one owner's store takes. A walk of a large store is slow, so the disk's free room,
// which is quick to ask for, tells when one is needed.
import { statfs } from 'node:fs/promises'
import { MB } from '../../model/limits.ts'
import type { Meter } from './meter.ts'

/** A store leaves a tenth of its disk free, or this much of a large disk. */
const MOST_RESERVE = 2000 * MB
/** A store this small is not what fills a disk, and commands cannot work without any /tmp. */
const ALWAYS_ALLOWED = 16 * MB
/** A store that is over its limit may grow by this much, as when a shell writes a here-document. */
const TOLERATED_GROWTH = MB
/** Another program may free room as fast as the store takes it, so a store in use is also walked now and then. */
const WALK_EVERY_MS = 2000
const REST_FOR_EACH_WALK = 50

export interface Disk {
  freeBytes: number
  totalBytes: number
}

export async function readDisk(folder: string): Promise<Disk> {
  const { bavail, blocks, bsize } = await statfs(folder)
  return { freeBytes: bavail * bsize, totalBytes: blocks * bsize }
}

/** The most that a store which now holds `bytes` can hold before it takes the disk's reserve. */
export function roomOnDisk(bytes: number, { freeBytes, totalBytes }: Disk): number {
  return Math.max(ALWAYS_ALLOWED, bytes + freeBytes - Math.min(MOST_RESERVE, totalBytes / 10))
}

export class StoreUse {
  readonly folder: string
  /** As of the last walk, with the deleted files that were open then. */
  bytes = 0
  /** The limit that it was over at the last walk. */
  over: 'store' | 'disk' | null = null
  /** It has grown although it was over its limit already. */
  hasGrownAgain = false
  /** How much more it can take, at the least. */
  headroom = Number.POSITIVE_INFINITY
  /** It has been walked since it was made or emptied. */
  isKnown = false
  readonly #meter: Meter
  /** The size that growth is counted from. At first that is nothing, since a command can fill a store before its first walk. */
  #baseline = 0
  #freeBytes = 0
  #nextWalkAt = 0

  constructor(folder: string, meter: Meter) {
    this.folder = folder
    this.#meter = meter
  }

  /** @param wasActive Whether a command has worked since the last walk. */
  async needsWalk(wasActive: boolean): Promise<boolean> {
    if (!this.isKnown) return true
    const { freeBytes } = await readDisk(this.folder)
    const taken = Math.max(0, this.#freeBytes - freeBytes)
    this.#freeBytes = freeBytes
    this.headroom -= taken
    if (this.headroom < 0 && (taken > 0 || wasActive)) return true
    return wasActive && performance.now() > this.#nextWalkAt
  }

  /** Tells whether it is over a limit and has grown. One that only shrinks harms nobody. */
  async walk(limitBytes: number, deletedBytes: number): Promise<boolean> {
    const startedAt = performance.now()
    this.bytes = (await this.#meter.folderBytes(this.folder)) + deletedBytes
    const disk = await readDisk(this.folder)
    const rest = (performance.now() - startedAt) * REST_FOR_EACH_WALK
    this.#nextWalkAt = performance.now() + Math.max(WALK_EVERY_MS, rest)
    this.#freeBytes = disk.freeBytes
    this.headroom = Math.min(limitBytes, roomOnDisk(this.bytes, disk)) - this.bytes

    const wasOver = this.over !== null
    const baseline = this.#baseline
    this.isKnown = true
    this.over = this.headroom >= 0 ? null : this.bytes > limitBytes ? 'store' : 'disk'
    const isGrowing = this.over !== null && this.bytes > baseline + TOLERATED_GROWTH
    this.hasGrownAgain = this.over !== null && (this.hasGrownAgain || (wasOver && isGrowing))
    this.#baseline = this.over && !isGrowing ? Math.min(baseline, this.bytes) : this.bytes
    return isGrowing
  }

  /** Its folder has been replaced by an empty one. */
  markEmptied(): void {
    this.bytes = 0
    this.over = null
    this.hasGrownAgain = false
    this.isKnown = false
    this.#baseline = 0
  }

  /** The next walk only takes its size, and blames nobody for it. */
  startOver(): void {
    this.#baseline = Number.POSITIVE_INFINITY
  }
}
