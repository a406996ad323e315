// Keeps track of what needs protecting below one allowed folder. It walks the folder once and then
// follows changes, so a command costs a few stats. Sandboxes with the same folder share one.
// At each of its limits it either goes on in a slower way and tells of it in `shortfall`, or fails.

import { join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { expected } from '../../lib/diagnostics.ts'
import { Signal, type Unsubscribe } from '../../lib/signal.ts'
import type { FolderListener, Watches } from '../../lib/watch.ts'
import { Failure, toFailure } from '../../model/failure.ts'
import { isInside } from '../host/paths.ts'
import { stampOf } from './git-layout.ts'
import { FIRST_NAMES, foldersBetween, type Guard, identityOf, lstatOf } from './guards.ts'
import { type ScopeOptions, SurveyScope } from './survey-scope.ts'
import { SurveyWatches } from './survey-watches.ts'
import { SurveyedFolder, type Update } from './surveyed-folder.ts'

export interface SurveyLimits {
  /** Further folders have no watch, and are checked by their time stamps. */
  watched: number
  /** Up to this many folders without a watch are checked before each command. */
  checkedPerCommand: number
  /** Further folders are searched once, and remembered only if they hold something to guard. */
  remembered: number
  /** One walk fails past this many folders. */
  searched: number
  /** Each guard is a mount, and Linux allows a sandbox 100,000 of those. */
  guards: number
}

export const SURVEY_LIMITS: SurveyLimits = {
  watched: 50_000,
  checkedPerCommand: 2000,
  remembered: 100_000,
  searched: 2_000_000,
  guards: 40_000,
}

const SETTLE_MS = 25
const VISITS_AT_ONCE = 16
const STAMPS_AT_ONCE = 500
/** After a look at the folders without a watch, the next waits this many times as long as it took. */
const PAUSE_FACTOR = 20

export interface SurveyOptions extends ScopeOptions {
  /** Null where the sandbox's rules also hold for files that appear later. Nothing is followed then. */
  watches: Watches | null
  limits: SurveyLimits
}

export interface SurveyChange {
  /** Guards by hide pattern that are new, or whose file was replaced. */
  hidden: Guard[]
  hasOtherGuards: boolean
}

/** Where a survey falls short of hearing of every change at once. */
export interface WatchGap {
  unwatched: number
  /** Why, as the start of a sentence. */
  cause: string
  /** Whether a command can start before a change in one of those folders has been found. */
  canLag: boolean
  /** Whether there are folders that were searched once and are not followed. */
  hasForgotten: boolean
  /** A folder that cannot be searched, because its name is not UTF-8. */
  unreadable: string | undefined
}

/** The entries of a folder that are known to have changed. */
type ChangedEntries = Set<string> | 'all'

export class Survey {
  /** Fires when guards have appeared, changed or gone, when the root is replaced, and on failure. */
  readonly changed = new Signal<SurveyChange>()
  /** Fires after each walk, when `shortfall` or `failure` may differ. */
  readonly walked = new Signal()
  /** Once it is set, the survey is of no more use. */
  failure: Failure | null = null
  readonly #options: SurveyOptions
  readonly #scope: SurveyScope
  readonly #watches: SurveyWatches | null
  readonly #stopHearing: Unsubscribe | undefined
  readonly #folders = new Map<string, SurveyedFolder>()
  /** Those of the folders that hold a guard or a name that cannot be read. */
  readonly #notable = new Set<SurveyedFolder>()
  readonly #stale = new Map<string, ChangedEntries>()
  #work: Promise<void> | null = null
  #timer: NodeJS.Timeout | null = null
  #nextLookAt = 0
  #hasMissedEvents = false
  #hasForgotten = false
  #isClosed = false

  constructor(options: SurveyOptions) {
    this.#options = options
    this.#scope = new SurveyScope(options)
    this.#watches = options.watches && new SurveyWatches(options.watches, options.limits.watched)
    this.#stale.set(options.root, 'all')
    this.#stopHearing = options.watches?.overflowed.on(() => {
      this.#hasMissedEvents = true
      this.#refreshSoon()
    })
  }

  get root(): string {
    return this.#options.root
  }

  /** Changes when the root is removed or replaced. */
  get identity(): string | undefined {
    return this.#folders.get(this.root)?.identity
  }

  /** The folders that hold a guard. */
  get guarded(): Iterable<SurveyedFolder> {
    return this.#notable
  }

  get repositories(): string[] {
    return [...this.#folders.values()].filter((folder) => folder.isRepository).map(({ path }) => path)
  }

  get hiddenByPattern(): Guard[] {
    return [...this.#notable].flatMap(({ hidden }) => [...(hidden?.values() ?? [])].flat())
  }

  get guards(): Guard[] {
    return [...this.hiddenByPattern, ...[...this.#notable].flatMap(({ guards }) => guards)]
  }

  get shortfall(): WatchGap | null {
    const { unwatched, cause } = this.#watches ?? {}
    const unreadable = this.#unreadable()
    if (!unwatched || !(unwatched.size > 0 || this.#hasForgotten || unreadable)) return null
    const canLag = unwatched.size > this.#options.limits.checkedPerCommand
    return {
      unwatched: unwatched.size,
      cause: cause ?? '',
      canLag,
      hasForgotten: this.#hasForgotten,
      unreadable,
    }
  }

  /** Whether `path` is a credential store or another path that is guarded by name. */
  isFixed(path: string): boolean {
    return this.#options.fixed.some((each) => each.path === path)
  }

  /** Whether a hide pattern covers `path`, whether or not it has been found yet. */
  hides(path: string, isFolder: boolean): boolean {
    return path !== this.root && isInside(path, this.root) && this.#scope.hides(path, isFolder)
  }

  /** Null when it is up to date. A watcher's news can lag, so the way to `cwd` is looked at directly. */
  catchUp(cwd: string): Promise<void> | null {
    if (this.failure) return Promise.reject(this.failure)
    const { root, code, limits } = this.#options
    const way =
      code !== 'git' && cwd !== root && isInside(cwd, root) ? [...foldersBetween(root, cwd), cwd] : []
    for (const folder of code === 'git' || isInside(cwd, root) ? [root, ...way] : []) this.#check(folder)

    const unwatched = this.#watches?.unwatched ?? new Set<string>()
    const areFew = unwatched.size <= limits.checkedPerCommand
    // A secret that was read cannot be taken back, so hide patterns are worth a slower command.
    if (areFew || this.#scope.hasPatterns)
      for (const folder of unwatched) if (areFew || !this.#scope.isBulky(folder)) this.#check(folder)
    return this.#stale.size > 0 || this.#work || this.#hasMissedEvents ? this.#refresh() : null
  }

  /** Finds what no watch reports: a move of a folder above the root, and changes in folders without a watch. */
  async lookAround(): Promise<void> {
    const stats = lstatOf(this.root)
    if ((stats && identityOf(stats)) !== this.identity) this.#note(this.root, 'all')
    const watches = this.#watches
    // Also during the pause below, since no further look follows the last one of a command.
    if (watches?.unwatched.size) this.#watchAgain(watches)
    const start = performance.now()
    if (watches?.unwatched.size && start >= this.#nextLookAt) {
      this.#nextLookAt = Number.POSITIVE_INFINITY
      // A hook that is changed in place leaves its folder's stamp as it was.
      for (const { path, guards } of this.#notable)
        if (guards.length > 0 && watches.unwatched.has(path)) this.#note(path, [])
      await this.#checkAll([...watches.unwatched])
      if (this.#stale.size > 0) await this.#refresh()
      this.#nextLookAt = start + PAUSE_FACTOR * (performance.now() - start)
    } else if (this.#stale.size > 0) await this.#refresh()
  }

  close(): void {
    this.#isClosed = true
    this.#stopHearing?.()
    for (const folder of this.#folders.keys()) this.#forget(folder)
  }

  /** Takes the watches that have become free. If there is none, that costs one attempt. */
  #watchAgain(watches: SurveyWatches): void {
    watches.readSystemLimit()
    for (const folder of watches.unwatched) {
      if (!watches.watch(folder, this.#listenerFor(folder))) break
      this.#note(folder, 'all')
    }
  }

  #unreadable(): string | undefined {
    const folder = this.#notable.values().find(({ unreadableName }) => unreadableName)
    return folder && join(folder.path, folder.unreadableName ?? '')
  }

  #check(folder: string): void {
    if (this.#folders.get(folder)?.hasChanged() ?? true) this.#note(folder, [])
  }

  async #checkAll(folders: readonly string[]): Promise<void> {
    for (const [index, folder] of folders.entries()) {
      if (index % STAMPS_AT_ONCE === STAMPS_AT_ONCE - 1) await nextTurn()
      if (this.#folders.has(folder)) this.#check(folder)
    }
  }

  #note(folder: string, names: readonly string[] | 'all'): void {
    const news = this.#stale.get(folder) ?? new Set<string>()
    if (news !== 'all' && names !== 'all') for (const name of names) news.add(name)
    this.#stale.set(folder, names === 'all' ? names : news)
  }

  #listenerFor(folder: string): FolderListener {
    return (event, name) => {
      const matters = event === 'rename' || FIRST_NAMES.has(name ?? '') || this.#options.code === 'git'
      if (!matters) return
      this.#note(folder, name === null ? 'all' : [name])
      // A subfolder that was locked, or that has no watch, cannot tell of its own change.
      if (name !== null && this.#folders.has(join(folder, name))) this.#note(join(folder, name), 'all')
      this.#refreshSoon()
    }
  }

  #refreshSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = null
      this.#refresh().catch(expected('A failure reaches the sandboxes through `changed`'))
    }, SETTLE_MS).unref()
  }

  #refresh(): Promise<void> {
    const work = (this.#work ?? Promise.resolve()).then(async () => {
      if (this.failure) throw this.failure
      const identity = this.identity
      const change: SurveyChange = { hidden: [], hasOtherGuards: false }
      try {
        if (this.#hasMissedEvents) await this.#makeUpForMissedEvents()
        // Only what is stale now: a build that never stops writing must not hold a command up.
        await this.#walk([...this.#stale.keys()], change)
      } catch (error) {
        this.failure = toFailure(error)
      }
      if (this.failure || change.hidden.length > 0 || change.hasOtherGuards || this.identity !== identity)
        this.changed.emit(change)
      this.walked.emit()
      if (this.failure) throw this.failure
    })
    const done = (): void => {
      if (this.#work === settled) this.#work = null
    }
    const settled = work.then(done, done)
    this.#work = settled
    return work
  }

  async #makeUpForMissedEvents(): Promise<void> {
    this.#hasMissedEvents = false
    for (const { path, isLarge, guards } of this.#folders.values())
      if (isLarge || guards.length > 0) this.#note(path, 'all')
    await this.#checkAll([...this.#folders.keys()])
  }

  async #walk(stale: string[], change: SurveyChange): Promise<void> {
    const { root, limits } = this.#options
    const bulky: string[] = []
    let count = 0
    // Level by level, so that the watches go to the folders near the top.
    for (let level = stale; level.length > 0 || bulky.length > 0; ) {
      const isPlain = level.length > 0
      const folders = isPlain ? level : bulky.splice(0)
      const next = new Set<string>()
      for (let at = 0; at < folders.length && !this.#isClosed; at += VISITS_AT_ONCE) {
        const batch = folders.slice(at, at + VISITS_AT_ONCE)
        count += batch.length
        if (count > limits.searched) throw tooLarge(root, limits.searched, 'folders to search')
        for (const found of await Promise.all(batch.map((folder) => this.#visit(folder, change))))
          for (const folder of found) next.add(folder)
      }
      level = []
      for (const folder of next) {
        if (this.#folders.has(folder)) continue
        if (isPlain && !this.#scope.isBulky(folder)) level.push(folder)
        // Where nothing is followed, the sandbox's rules cover these by name.
        else if (this.#watches) bulky.push(folder)
      }
    }
    if (this.#watches && (change.hidden.length > 0 || change.hasOtherGuards)) {
      let guards = 0
      for (const folder of this.#notable) guards += folder.guards.length + (folder.hidden?.size ?? 0)
      if (guards > limits.guards) throw tooLarge(root, limits.guards, 'files to hide or protect')
    }
  }

  /** Gives the subfolders to enter. */
  async #visit(path: string, change: SurveyChange): Promise<string[]> {
    const stats = lstatOf(path)
    const isReplaced = !stats?.isDirectory() || identityOf(stats) !== this.#folders.get(path)?.identity
    if (isReplaced && this.#forget(path)) change.hasOtherGuards = true
    if (!stats?.isDirectory()) {
      this.#stale.delete(path)
      return []
    }

    const folder = this.#folders.get(path) ?? new SurveyedFolder(path, stats)
    const hasRoom = !isReplaced || this.#folders.size < this.#options.limits.remembered
    if (hasRoom) this.#folders.set(path, folder)
    // Watched and stamped before it is read, so that no change falls between.
    const isWatched = hasRoom && this.#watches?.watch(path, this.#listenerFor(path))
    const stamp = stampOf(path)
    const names = await this.#takeNews(path, !!isWatched && folder.isLarge)
    const update =
      (names && folder.lookUp(this.#scope, this.root, names, stamp)) ??
      (await folder.read(this.#scope, this.root, stats, stamp))
    // The survey was closed meanwhile, or a folder above this one has gone.
    if (this.#isClosed || (hasRoom && this.#folders.get(path) !== folder)) return []
    this.#keep(folder, hasRoom, update, change)
    return update.subfolders.filter((each) => !this.#folders.has(each) && this.#scope.enters(each))
  }

  /** The names that have changed in a folder, or null if all of it is to be read. */
  async #takeNews(path: string, wantsNames: boolean): Promise<string[] | null> {
    // The system queues an event as the change is made, so after a whole turn of the event loop every
    // change from before the folder's stamp has been heard of.
    if (wantsNames) await nextTurn().then(() => nextTurn())
    const news = this.#stale.get(path)
    this.#stale.delete(path)
    return wantsNames && news instanceof Set ? [...news] : null
  }

  #keep(folder: SurveyedFolder, hasRoom: boolean, update: Update, change: SurveyChange): void {
    const { path } = folder
    for (const guard of update.hidden) change.hidden.push(guard)
    change.hasOtherGuards ||= update.hasOtherGuards
    for (const gone of update.goneSubfolders) if (this.#forget(gone)) change.hasOtherGuards = true
    const mustSeeAll = this.#scope.hasPatterns && this.#watches !== null
    if (mustSeeAll && folder.unreadableName)
      throw new Failure(
        'unavailable',
        `Files cannot be hidden in ${join(path, folder.unreadableName)}, because that name is not valid UTF-8. The user must rename it.`,
      )

    const isNotable = folder.guards.length > 0 || !!folder.hidden?.size || !!folder.unreadableName
    if (isNotable) this.#notable.add(folder)
    else this.#notable.delete(folder)
    if (!hasRoom) {
      if (mustSeeAll && !this.#scope.isBulky(path))
        throw tooLarge(this.root, this.#options.limits.remembered, 'folders to hide files in')
      this.#hasForgotten = true
      if (!isNotable) return
      this.#folders.set(path, folder)
      this.#watches?.watch(path, this.#listenerFor(path))
    }
    this.#watches?.watchOthers(path, folder.dependsOn, () => {
      this.#note(path, [])
      this.#refreshSoon()
    })
  }

  /** Forgets a folder and those below it. Tells whether any guard went with them. */
  #forget(path: string): boolean {
    const folder = this.#folders.get(path)
    if (!folder) return false
    this.#folders.delete(path)
    this.#notable.delete(folder)
    this.#watches?.forget(path)
    const below = [...(folder.subfolders ?? [])].map((name) => this.#forget(join(path, name)))
    return folder.guards.length > 0 || below.includes(true)
  }
}

function tooLarge(root: string, limit: number, what: string): Failure {
  return new Failure(
    'too_large',
    `${root} has over ${limit.toLocaleString('en')} ${what}. The user must allow narrower folders, or hide whole folders in it.`,
  )
}
