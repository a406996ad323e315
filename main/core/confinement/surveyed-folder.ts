// What a survey knows of one folder, not counting its subfolders.
import type { Dirent, Stats } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { errnoOf, Failure, messageOf } from '../../model/failure.ts'
import { stampOf } from './git-layout.ts'
import { examine, FIRST_NAMES, type Guard, identityOf, isLockedFolder, lstatOf } from './guards.ts'
import type { SurveyScope } from './survey-scope.ts'

/** From this many entries on, a change is looked up by its name, and the folder is not read again. */
const LARGE_FOLDER = 200
/** Linux takes paths of 4,096 bytes. Below a longer path than this, an entry might be out of main's reach. */
const LONGEST_PATH_BYTES = 3500
const GONE = ['ENOENT', 'ENOTDIR']

/** What one look at a folder has changed. */
export interface Update {
  /** Guards by hide pattern that are new, or whose file was replaced. */
  hidden: Guard[]
  /** Whether the other guards differ. */
  hasOtherGuards: boolean
  goneSubfolders: string[]
  /** The subfolders that the look came across. */
  subfolders: string[]
}

interface Entry {
  name: string
  /** Null if it is gone. */
  type: Pick<Stats, 'isDirectory'> | null
}

export class SurveyedFolder {
  readonly path: string
  readonly identity: string
  /** All but those by hide pattern. */
  guards: Guard[] = []
  /** Other folders whose entries `guards` depends on. */
  dependsOn: string[] = []
  /** By the name of the entry that a pattern hides. Most folders have none, and save the memory. */
  hidden: Map<string, Guard[]> | undefined
  subfolders: Set<string> | undefined
  isLarge = false
  /** A name in it that is not UTF-8, and so cannot be searched or mounted over. */
  unreadableName: string | undefined
  #firstEntries: Dirent[] = []
  #isOpaque = false
  #ownStamp = ''
  #othersStamp = ''

  constructor(path: string, stats: Stats) {
    this.path = path
    this.identity = identityOf(stats)
  }

  get isRepository(): boolean {
    return this.#firstEntries.some(({ name }) => name === '.git')
  }

  /** Whether it has changed since the last look, as the disk tells without a watch. */
  hasChanged(): boolean {
    return stampOf(this.path) !== this.#ownStamp || this.dependsOn.map(stampOf).join() !== this.#othersStamp
  }

  /** @param stamp The folder's, from before this call, so that no change falls between. */
  async read(scope: SurveyScope, root: string, stats: Stats, stamp: string): Promise<Update> {
    const listing = await this.#list(stats)
    const entries = listing ?? []
    this.#isOpaque = listing === null
    this.isLarge = entries.length >= LARGE_FOLDER
    this.#firstEntries = entries.filter(({ name }) => FIRST_NAMES.has(name))
    this.unreadableName = entries.find((entry) => isUnreadable(scope, this.path, entry))?.name
    const gone = new Set([...(this.hidden?.keys() ?? []), ...(this.subfolders ?? [])])
    for (const { name } of gone.size > 0 ? entries : []) gone.delete(name)
    return this.#take(scope, root, stamp, [
      ...entries.map((entry) => ({ name: entry.name, type: entry })),
      ...[...gone].map((name) => ({ name, type: null })),
    ])
  }

  /** Looks only at `names`, which a watch has reported. Gives null if the folder must be read after all. */
  lookUp(scope: SurveyScope, root: string, names: readonly string[], stamp: string): Update | null {
    const isUnexplained = names.length === 0 && stamp !== this.#ownStamp
    if (isUnexplained || names.some((name) => FIRST_NAMES.has(name) || name.includes('\uFFFD'))) return null
    const entries = names.map((name) => ({ name, type: lstatOf(join(this.path, name)) ?? null }))
    return this.#take(scope, root, stamp, entries)
  }

  /** Null if it may hold files that a command can reach and main cannot find. */
  async #list(stats: Stats): Promise<Dirent[] | null> {
    if (isLockedFolder(stats) || Buffer.byteLength(this.path) > LONGEST_PATH_BYTES) return null
    try {
      return await readdir(this.path, { withFileTypes: true })
    } catch (error) {
      const errno = errnoOf(error) ?? ''
      // macOS answers EPERM for the folders that its privacy settings close to commands too.
      if (GONE.includes(errno) || errno === 'EPERM') return []
      // Another user's folder may open a file by its name and still refuse a listing.
      if (errno === 'EACCES') return stats.mode & 0o011 ? null : []
      throw new Failure('unavailable', `${this.path} cannot be searched: ${messageOf(error)}.`)
    }
  }

  #take(scope: SurveyScope, root: string, stamp: string, entries: readonly Entry[]): Update {
    const update: Update = { hidden: [], hasOtherGuards: false, goneSubfolders: [], subfolders: [] }
    for (const { name, type } of entries) {
      const isFolder = type?.isDirectory() ?? false
      if (type && !isFolder && !scope.hasPatterns && !this.subfolders?.has(name)) continue
      const path = join(this.path, name)
      const isHidden = type !== null && scope.hides(path, isFolder)
      if (isHidden) update.hidden.push(...this.#hide(name, root))
      else this.hidden?.delete(name)

      if (isFolder && !isHidden) {
        this.subfolders ??= new Set()
        this.subfolders.add(name)
        update.subfolders.push(path)
      } else if (this.subfolders?.delete(name)) update.goneSubfolders.push(path)
    }

    const { guards, dependsOn } = this.#isOpaque
      ? { guards: hiddenGuards(this.path, root), dependsOn: [] }
      : examine(scope.wantedIn(this.path, this.#firstEntries))
    update.hasOtherGuards = JSON.stringify(guards) !== JSON.stringify(this.guards)
    this.guards = guards
    this.dependsOn = dependsOn
    this.#ownStamp = stamp
    this.#othersStamp = dependsOn.map(stampOf).join()
    return update
  }

  /** Gives the guards that are new. */
  #hide(name: string, root: string): Guard[] {
    const before = this.hidden?.get(name) ?? []
    const guards = hiddenGuards(join(this.path, name), root)
    this.hidden ??= new Map()
    this.hidden.set(name, guards)
    return guards.filter(({ identity }) => !before.some((each) => each.identity === identity))
  }
}

/** The folders above `path` are surveyed for their own sake, so they are not examined again here. */
function hiddenGuards(path: string, root: string): Guard[] {
  const { guards } = examine([{ kind: 'hidden', path, within: join(path, '..') }])
  return guards.map((guard) => ({ ...guard, within: root }))
}

/** Node puts U+FFFD in the place of bytes that are not UTF-8, and that name leads nowhere. */
function isUnreadable(scope: SurveyScope, folder: string, entry: Dirent): boolean {
  if (!entry.name.includes('\uFFFD')) return false
  const path = join(folder, entry.name)
  const matters = scope.hides(path, entry.isDirectory()) || (entry.isDirectory() && scope.enters(path))
  return matters && !lstatOf(path)
}
