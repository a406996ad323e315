// One survey's share of the system's file watches, and the folders that have to do without one.

import type { Unsubscribe } from '../../lib/signal.ts'
import { type FolderListener, systemWatchLimit, type Watches, whyUnwatched } from '../../lib/watch.ts'
import { errnoOf } from '../../model/failure.ts'

/** Such a folder is gone or locked, which the watch on its parent reports. */
const NOTHING_TO_WATCH = ['ENOENT', 'ENOTDIR', 'EACCES']
/** The user's editor and build tools draw on the same watches. */
const SHARE_OF_WATCHES = 1 / 4

export class SurveyWatches {
  /** The folders whose changes are not all heard of. */
  readonly unwatched = new Set<string>()
  /** Why a folder last went without a watch, as the start of a sentence. */
  cause = ''
  readonly #watches: Watches
  readonly #ceiling: number
  #most = 0
  readonly #own = new Map<string, Unsubscribe>()
  readonly #others = new Map<string, Unsubscribe[]>()

  constructor(watches: Watches, ceiling: number) {
    this.#watches = watches
    this.#ceiling = ceiling
    this.readSystemLimit()
  }

  /** The user may have raised the limit, as the window advises. */
  readSystemLimit(): void {
    this.#most = Math.min(this.#ceiling, Math.ceil(systemWatchLimit() * SHARE_OF_WATCHES) || 1)
  }

  /** Watches the folder's own entries, unless it does already. Tells whether it does now. */
  watch(folder: string, listener: FolderListener): boolean {
    if (this.#own.has(folder)) return true
    if (this.#own.size >= this.#most) {
      this.cause = `Drawbridge takes at most ${this.#most.toLocaleString('en')} file watches for one folder`
      this.unwatched.add(folder)
      return false
    }
    this.unwatched.delete(folder)
    const stop = this.#try(folder, folder, listener)
    if (stop) this.#own.set(folder, stop)
    return stop !== null
  }

  /** Watches the other folders that the guards of `folder` depend on, in place of the earlier ones. */
  watchOthers(folder: string, others: readonly string[], onChange: () => void): void {
    const outdated = this.#others.get(folder) ?? []
    if (this.#own.has(folder)) this.unwatched.delete(folder)
    const stops = others.flatMap((other) => this.#try(other, folder, onChange) ?? [])
    if (stops.length > 0) this.#others.set(folder, stops)
    else this.#others.delete(folder)
    for (const stop of outdated) stop()
  }

  forget(folder: string): void {
    this.#own.get(folder)?.()
    for (const stop of this.#others.get(folder) ?? []) stop()
    for (const each of [this.#own, this.#others, this.unwatched]) each.delete(folder)
  }

  #try(path: string, folder: string, listener: FolderListener): Unsubscribe | null {
    const watching = this.#watches.tryFolder(path, listener)
    if (!(watching instanceof Error)) return watching
    if (NOTHING_TO_WATCH.includes(errnoOf(watching) ?? '')) return null
    this.cause = whyUnwatched(watching)
    this.unwatched.add(folder)
    return null
  }
}
