// Keeps track of what needs protecting below one allowed folder. It walks the folder once and then
// follows changes, so a command costs a few stats. Sandboxes with the same folder share one.

import { type Dirent, type FSWatcher, watch } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { Failure } from '../failure.ts'
import { isInside } from '../paths.ts'
import type { Platform } from '../platform.ts'
import { Signal } from '../signal.ts'
import { type HooksPaths, stampOf } from './git-layout.ts'
import {
  codeIn,
  codeInGitFolder,
  examine,
  FIRST_NAMES,
  foldersBetween,
  type Guard,
  identityOf,
  isLockedFolder,
  lstatOf,
  type Wanted,
} from './guards.ts'
import { type Hide, isHiddenBy } from './hide-patterns.ts'

/** Without hide patterns, the walk stops here. The folders on the way to a command's own are always visited. */
const LIMITS = { depth: 4, folders: 2000 }
/** With hide patterns it has to see everything, or refuse. */
const MOST_FOLDERS = 50_000
const NEVER_ENTERED = new Set(['.git', 'node_modules'])
const BULKY = new Set(['.venv', 'venv', '__pycache__', 'target', '.next', '.cache', '.local', 'Library'])
const SETTLE_MS = 25
const VISITS_AT_ONCE = 16

export interface SurveyOptions {
  platform: Platform
  root: string
  hide: Hide
  /** Whether to look for files that execute later, and how: `git` is for a git folder on its own. */
  code: 'project' | 'git' | 'none'
  /** Paths below the root that are guarded by name. */
  fixed: readonly Wanted[]
  hooksPaths: HooksPaths
}

export interface Visit {
  identity: string
  guards: Guard[]
  isRepository: boolean
}

interface Visited extends Visit {
  subfolders: string[]
  watched: string[]
  stamp: string
  watchers: FSWatcher[]
}

export class Survey {
  /** Fires when guards have appeared, changed or gone. */
  readonly changed = new Signal()
  readonly #options: SurveyOptions
  readonly #visited = new Map<string, Visited>()
  readonly #stale = new Set<string>()
  #work: Promise<void> | null = null
  #timer: NodeJS.Timeout | null = null
  #mostFolders = LIMITS.folders
  #isClosed = false

  constructor(options: SurveyOptions) {
    this.#options = options
    this.#stale.add(options.root)
  }

  get root(): string {
    return this.#options.root
  }

  /** Changes when the root is removed or replaced. */
  get identity(): string | undefined {
    return this.#visited.get(this.root)?.identity
  }

  get visits(): ReadonlyMap<string, Visit> {
    return this.#visited
  }

  /** Null when it is up to date. A watcher's news can lag, so the way to `cwd` is looked at directly. */
  catchUp(cwd: string): Promise<void> | null {
    const { root, code } = this.#options
    const way =
      code !== 'git' && cwd !== root && isInside(cwd, root) ? [...foldersBetween(root, cwd), cwd] : []
    for (const folder of code === 'git' || isInside(cwd, root) ? [root, ...way] : []) {
      const visited = this.#visited.get(folder)
      if (!visited || visited.stamp !== visited.watched.map(stampOf).join()) this.#stale.add(folder)
    }
    return this.#stale.size > 0 || this.#work ? this.#refresh() : null
  }

  close(): void {
    this.#isClosed = true
    for (const folder of this.#visited.keys()) this.#forget(folder)
  }

  #refresh(): Promise<void> {
    // Only what is stale now: a build that never stops writing must not hold a command up.
    const work = (this.#work ?? Promise.resolve()).then(() => {
      const folders = [...this.#stale]
      this.#stale.clear()
      return this.#walk(folders)
    })
    const done = (): void => {
      if (this.#work === settled) this.#work = null
    }
    const settled = work.then(done, done)
    this.#work = settled
    return work
  }

  async #walk(queue: string[]): Promise<void> {
    const { root, hide } = this.#options
    const found = { isChanged: false }
    for (let at = 0; at < queue.length && !this.#isClosed; ) {
      const batch = queue.slice(at, at + VISITS_AT_ONCE)
      at += batch.length
      for (const folder of (await Promise.all(batch.map((each) => this.#visit(each, found)))).flat()) {
        const isFull =
          this.#visited.size + queue.length - at >= (hide.length ? MOST_FOLDERS : this.#mostFolders)
        if (isFull && hide.length) {
          for (const each of this.#visited.keys()) this.#forget(each)
          this.#stale.add(root)
          const advice = 'Allow narrower folders, or remove its hide patterns.'
          throw new Failure(
            'too_large',
            `${root} has over ${MOST_FOLDERS} folders to hide files in. ${advice}`,
          )
        }
        if (!isFull) queue.push(folder)
      }
    }
    // Leaves room for folders that appear later, which a fresh clone is among.
    this.#mostFolders = 2 * LIMITS.folders
    if (found.isChanged) this.changed.emit()
  }

  /** Gives the subfolders that are still to be visited. */
  async #visit(folder: string, found: { isChanged: boolean }): Promise<string[]> {
    const stats = lstatOf(folder)
    const before = this.#visited.get(folder)
    const isReplaced = before && (!stats || identityOf(stats) !== before.identity)
    if (isReplaced && this.#forget(folder)) found.isChanged = true
    if (!stats?.isDirectory()) return []

    // Watched and stamped before it is read, so that no change falls between.
    const watcher = this.#watch(folder, folder)
    const ownStamp = stampOf(folder)
    const entries = await readdir(folder, { withFileTypes: true }).catch((): Dirent[] => [])
    const locked: Wanted = { kind: 'hidden', path: folder, within: this.#options.root }
    const { guards, dependsOn } = examine(isLockedFolder(stats) ? [locked] : this.#wantedIn(folder, entries))
    const watched = [folder, ...dependsOn]
    const watchers = [...watcher, ...dependsOn.flatMap((each) => this.#watch(each, folder))]
    for (const old of this.#isClosed ? watchers : (this.#visited.get(folder)?.watchers ?? [])) old.close()
    if (this.#isClosed) return []

    this.#visited.set(folder, {
      identity: identityOf(stats),
      guards,
      isRepository: entries.some(({ name }) => name === '.git'),
      subfolders: entries.filter((entry) => entry.isDirectory()).map(({ name }) => name),
      watched,
      stamp: [ownStamp, ...dependsOn.map(stampOf)].join(),
      watchers,
    })
    found.isChanged ||= JSON.stringify(guards) !== JSON.stringify(before?.guards ?? [])
    return entries
      .filter((entry) => this.#isWorthEntering(folder, entry))
      .map(({ name }) => join(folder, name))
  }

  #wantedIn(folder: string, entries: readonly Dirent[]): Wanted[] {
    const { root, hide, code, fixed, hooksPaths, platform } = this.#options
    if (code === 'git')
      return codeInGitFolder(root).map((path) => ({ kind: 'read-only', path, within: root }))
    const hidden = (hide.length ? entries : [])
      .filter((entry) =>
        isHiddenBy(hide, relative(root, join(folder, entry.name)), platform, entry.isDirectory()),
      )
      .map(({ name }) => join(folder, name))
    return [
      ...hidden.map((path): Wanted => ({ kind: 'hidden', path, within: root })),
      ...(folder === root ? fixed : []),
      ...(code === 'project' ? codeIn(folder, entries, hooksPaths) : []),
    ]
  }

  #isWorthEntering(folder: string, entry: Dirent): boolean {
    const { root, hide, code, fixed, platform } = this.#options
    if (!entry.isDirectory() || NEVER_ENTERED.has(entry.name)) return false
    const path = join(folder, entry.name)
    if (this.#visited.has(path) || ['/proc', '/sys', '/dev', '/run'].includes(path)) return false
    if (fixed.some((each) => each.path === path && (each.kind === 'hidden' || !hide.length))) return false
    if (hide.length) return !isHiddenBy(hide, relative(root, path), platform, true)
    return code === 'project' && !BULKY.has(entry.name) && foldersBetween(root, path).length < LIMITS.depth
  }

  /** None when the system has no watch left to give. The look before each command still works then. */
  #watch(path: string, folder: string): FSWatcher[] {
    try {
      const watcher = watch(path, { persistent: false }, (event, name) => {
        if (
          event === 'change' &&
          path === folder &&
          !FIRST_NAMES.has(name ?? '') &&
          this.#options.code !== 'git'
        )
          return
        this.#stale.add(folder)
        this.#timer ??= setTimeout(() => {
          this.#timer = null
          this.#refresh().catch(() => {})
        }, SETTLE_MS).unref()
      })
      return [watcher.on('error', () => this.#stale.add(folder))]
    } catch {
      return []
    }
  }

  /** Forgets a folder and those below it. Tells whether any guard went with them. */
  #forget(folder: string): boolean {
    const visited = this.#visited.get(folder)
    if (!visited) return false
    this.#visited.delete(folder)
    for (const watcher of visited.watchers) watcher.close()
    const below = visited.subfolders.map((name) => this.#forget(join(folder, name)))
    return visited.guards.length > 0 || below.includes(true)
  }
}
