// Which entries of a project may have changed since the last pass, by the account of its inotify queue.
import { isUtf8 } from 'node:buffer'
import { readSync } from 'node:fs'
import { dirname } from 'node:path'
import { inFolder } from '../../../lib/disk/pinned.ts'
import { systemWatchLimit } from '../../../lib/watch.ts'
import type { ListingAddon } from './listing.ts'

/** The user's editor and the sandbox's surveys draw on the same watches. */
const SHARE_OF_WATCHES = 1 / 4
const EVENT_HEAD_BYTES = 16
const WATCH_HAS_ENDED = 0x8000
const events = Buffer.allocUnsafe(256 * 1024)

/** By folder. A folder above a changed one is there too, perhaps with no names. */
export type Suspects = Map<string, Set<string> | 'all'>

export class Follower {
  readonly #addon: ListingAddon
  readonly #queue: number
  readonly #root: string
  readonly #mostWatches: number
  readonly #folders = new Map<number, string>()
  /** Each pass lists these, since nothing reports their changes. */
  #unwatched = new Set<string>()

  constructor(addon: ListingAddon, queue: number, root: string, mostWatches: number) {
    this.#addon = addon
    this.#queue = queue
    this.#root = root
    this.#mostWatches = Math.min(mostWatches, systemWatchLimit() * SHARE_OF_WATCHES)
  }

  /** Whether an empty queue proves that nothing has changed. */
  get hearsAll(): boolean {
    return this.#unwatched.size === 0
  }

  /** Call it before the folder is listed, so that no change falls between the two. */
  watch(folder: string): void {
    const hasRoom = this.#folders.size < this.#mostWatches
    // A folder that has moved keeps its number, which then stands for the new path.
    const number = hasRoom ? inFolder(folder, (alias) => this.#addon.watch(this.#queue, alias)) : -1
    if (number < 0) this.#unwatched.add(folder)
    else this.#folders.set(number, folder)
  }

  /** Empties the queue. Null if anything may have changed. */
  take(): Suspects | null {
    const suspects: Suspects = new Map([...this.#unwatched].map((folder) => [folder, 'all']))
    this.#unwatched = new Set()
    let isKnown = true
    // No more than waits now, or a busy job would keep this loop going.
    for (let left = this.#addon.waiting(this.#queue); left > 0; ) {
      const size = readSync(this.#queue, events)
      left -= size
      for (let start = 0; start < size; ) {
        const end = start + EVENT_HEAD_BYTES + events.readUInt32LE(start + 12)
        isKnown = this.#note(events.subarray(start, end), suspects) && isKnown
        start = end
      }
    }
    for (const folder of [...suspects.keys()])
      for (let above = folder; above !== this.#root && !suspects.has(dirname(above)); above = dirname(above))
        suspects.set(dirname(above), new Set())
    return isKnown ? suspects : null
  }

  /** False if the queue ran over, or the project's own folder has changed. */
  #note(event: Buffer, suspects: Suspects): boolean {
    const number = event.readInt32LE(0)
    const folder = this.#folders.get(number)
    if (event.readUInt32LE(4) & WATCH_HAS_ENDED) this.#folders.delete(number)
    if (folder === undefined) return number >= 0
    // A change of any other folder itself is also reported by its parent, with its name.
    if (event.length === EVENT_HEAD_BYTES) return folder !== this.#root
    const name = event.subarray(EVENT_HEAD_BYTES, event.indexOf(0, EVENT_HEAD_BYTES))
    const names = suspects.get(folder) ?? new Set()
    if (names !== 'all') suspects.set(folder, isUtf8(name) ? names.add(name.toString()) : 'all')
    return true
  }
}
