// The one place where main watches files. Linux gives each user a limited number of watches, and drops
// events when too many wait. Neither may leave a change unnoticed, or keep the app from starting.

import { lstatSync, readFileSync, type WatchEventType, watch } from 'node:fs'
import { basename, dirname } from 'node:path'
import { errnoOf, messageOf } from '../model/failure.ts'
import type { Check } from '../model/health.ts'
import { doNothing } from './diagnostics.ts'
import { Signal, type Unsubscribe } from './signal.ts'

const CHECK = { id: 'watching', title: 'Watching files' }
const POLL_MS = 200
/** Linux queues 16,384 events by default, and Node does not pass on its word that the queue ran over. */
const SUSPICIOUS_BURST = 4096
const NOTHING_TO_WATCH = ['ENOENT', 'ENOTDIR', 'EACCES']
const LIMIT_FILES = ['/proc/sys/fs/inotify/max_user_watches', '/proc/sys/user/max_inotify_watches']

export const MORE_WATCHES =
  'Close programs that watch many files. On Linux, you can raise the limit: `sudo sysctl fs.inotify.max_user_watches=1048576 fs.inotify.max_user_instances=1024`.'

/** `name` is an entry of the folder, or null if anything may have changed, the folder itself included. */
export type FolderListener = (event: WatchEventType, name: string | null) => void

export class Watches {
  /** Fires when events may have been dropped. Whoever uses `tryFolder` must then look for itself. */
  readonly overflowed = new Signal()
  readonly #health: { report(check: Check): void }
  /** The folders that are polled, each with the reason why it has no watch. */
  readonly #polled = new Set<{ folder: string; cause: string }>()
  #burst = 0

  constructor(health: { report(check: Check): void }) {
    this.#health = health
  }

  /**
   * Calls `onChange` when one of `paths` may have been made, changed, replaced or removed. Without a watch
   * it polls, and says so in the window. A path whose folder does not exist is not followed.
   */
  follow(paths: readonly string[], onChange: () => void): Unsubscribe {
    // The folders and not the files, which editors replace.
    const byFolder = Map.groupBy(new Set(paths), (path) => dirname(path))
    const stops = [...byFolder].map(([folder, inside]) => this.#followIn(folder, inside, onChange))
    stops.push(this.overflowed.on(onChange))
    return () => {
      for (const stop of stops) stop()
    }
  }

  /** For a caller with so many folders that it has a fallback of its own. Gives the error if there is no watch. */
  tryFolder(folder: string, listener: FolderListener): Unsubscribe | Error {
    try {
      const watcher = watch(folder, { persistent: false }, (event, name) => {
        this.#countEvent()
        listener(event, name)
        // A change of the folder itself comes under its own name, just as that of an entry so named does.
        if (name === basename(folder)) listener('rename', null)
      }).on('error', () => listener('rename', null))
      return () => watcher.close()
    } catch (error) {
      return error instanceof Error ? error : new Error(messageOf(error))
    }
  }

  #followIn(folder: string, paths: readonly string[], onChange: () => void): Unsubscribe {
    const names = new Set(paths.map((path) => basename(path)))
    const start = (): Unsubscribe | Error =>
      this.tryFolder(folder, (_event, name) => {
        if (name === null || names.has(name)) onChange()
      })
    let watching = start()
    if (!(watching instanceof Error)) return watching
    if (NOTHING_TO_WATCH.includes(errnoOf(watching) ?? '')) return doNothing

    const polled = { folder, cause: whyUnwatched(watching) }
    let stamp = paths.map(stampOfEntry).join()
    const timer = setInterval(() => {
      watching = start()
      if (!(watching instanceof Error)) stopPolling()
      const before = stamp
      stamp = paths.map(stampOfEntry).join()
      if (stamp !== before) onChange()
    }, POLL_MS).unref()
    const stopPolling = (): void => {
      clearInterval(timer)
      if (this.#polled.delete(polled)) this.#report()
    }
    this.#polled.add(polled)
    this.#report()
    return () => (watching instanceof Error ? stopPolling() : watching())
  }

  #countEvent(): void {
    if (this.#burst++ > 0) return
    // Node empties the whole queue before it runs an immediate.
    setImmediate(() => {
      const burst = this.#burst
      this.#burst = 0
      if (burst >= SUSPICIOUS_BURST) this.overflowed.emit()
    })
  }

  #report(): void {
    const [first] = this.#polled
    const folders = [...new Set([...this.#polled].map(({ folder }) => folder))].sort()
    const more = folders.length > 3 ? ` and ${folders.length - 3} more` : ''
    this.#health.report(
      first
        ? {
            ...CHECK,
            state: 'warning',
            detail: `${first.cause}, so Drawbridge looks for changes five times a second in ${folders.slice(0, 3).join(', ')}${more}.`,
            mend: MORE_WATCHES,
          }
        : { ...CHECK, state: 'ok', detail: 'Changes are noticed at once.' },
    )
  }
}

/** The start of a sentence. Node's own words for the usual causes speak of disk space and open files. */
export function whyUnwatched(error: Error): string {
  const errno = errnoOf(error)
  return errno === 'ENOSPC' || errno === 'EMFILE'
    ? 'The system has no file watch left'
    : `The system refused a file watch (${errno ?? error.message})`
}

/** How many watches all of this user's programs can have together. */
export function systemWatchLimit(): number {
  const limits = LIMIT_FILES.map((file) => {
    try {
      return Number(readFileSync(file, 'utf8'))
    } catch {
      // Only Linux has these files.
      return Number.POSITIVE_INFINITY
    }
  })
  return Math.min(...limits)
}

function stampOfEntry(path: string): string {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false })
    return stats ? `${stats.ino} ${stats.ctimeMs} ${stats.size}` : ''
  } catch (error) {
    return messageOf(error)
  }
}
