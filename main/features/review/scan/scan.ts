// One pass over a project, which stores what is new and gives the hash of its tree. It runs no program and
// follows no link. Given the suspects, it looks at nothing else.

import { constants, readlinkSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import type { Omission } from '../../../../preload/contract/timeline.ts'
import { countOf, sizeInWords } from '../../../core/files/limits.ts'
import { isInside } from '../../../core/host/paths.ts'
import { at, causedBy, openFile } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import type { Limits } from '../limits.ts'
import { type Entry, treeOf } from '../store/entry.ts'
import type { Objects } from '../store/objects.ts'
import { exclusionsOf, isBulk, isFolder, isIgnoredFolder, type Privacy } from './coverage.ts'
import type { Follower, Suspects } from './follower.ts'
import { identityOf, type Listed, type ListingAddon, listAll, listSome, stampOf } from './listing.ts'
import { Rules } from './rules.ts'

const { S_IFMT, S_IFREG, S_IFLNK } = constants
const GIT_DATA = /\/\.git\/|\/objects\/pack\/[^/]+$/
/** A pack that is still arriving. Each pass would copy it anew. */
const GROWING_PACK = /\/objects\/pack\/\.?tmp[^/]+$/

export interface ScanParts {
  objects: Objects
  addon: ListingAddon
  limits: Limits
}

export interface Pass {
  root: string
  /** The tree that the last pass gave. */
  earlier: string | undefined
  privacy: Privacy
  follower: Follower | null
  /** Null looks at everything. */
  suspects: Suspects | null
  /** Files that are copied even if they are large, because an undo is about to replace them. */
  keepsWhole?: ReadonlySet<string>
}

/** Where in the tree a pass is. */
interface Place {
  folder: string
  rules: Rules
  isIgnored: boolean
  /** Whether the suspects say nothing about this folder, as when it has just been moved here. */
  isNew: boolean
}

export class Scan {
  readonly #parts: ScanParts
  readonly #pass: Pass
  readonly #exclusion: ReturnType<typeof exclusionsOf>
  readonly #settledAt: number
  readonly #suspectFolders: Map<string, string[]>
  readonly #stored = { work: 0, git: 0, entries: 0 }

  constructor(parts: ScanParts, pass: Pass) {
    this.#parts = parts
    this.#pass = pass
    this.#exclusion = exclusionsOf(pass.privacy)
    this.#settledAt = Date.now() - parts.limits.settleMs
    const below = [...(pass.suspects?.keys() ?? [])].filter((folder) => folder !== pass.root)
    this.#suspectFolders = Map.groupBy(below, (folder) => dirname(folder))
  }

  /** Null if the project's folder is gone. */
  run(): string | null {
    const { root, earlier, privacy, suspects } = this.#pass
    if (privacy.paths.some((path) => isInside(root, path)))
      throw new Failure(
        'denied',
        `${root} holds credentials or Drawbridge's own files, which are never copied.`,
      )
    try {
      return this.#tree({ folder: root, rules: Rules.of(root), isIgnored: false, isNew: !suspects }, earlier)
    } catch (error) {
      if (causedBy(error, 'ENOENT')) return null
      throw error
    }
  }

  #tree(place: Place, earlierTree: string | undefined): string {
    const { objects, addon, limits } = this.#parts
    const { folder } = place
    const names = place.isNew ? 'all' : this.#pass.suspects?.get(folder)
    if (!names) return earlierTree ?? objects.putTree([])
    if (names === 'all') this.#pass.follower?.watch(folder)
    const earlier = objects.tree(earlierTree)
    const inner = (this.#suspectFolders.get(folder) ?? []).map((path) => basename(path))
    const looked = names === 'all' ? null : new Set([...names, ...inner])
    const items = looked ? listSome(folder, looked) : listAll(addon, folder)
    this.#stored.entries += items.length
    if (this.#stored.entries > limits.entries) this.#overflow(countOf(limits.entries, 'file'))

    const wanted = looked ? earlier.filter(({ name }) => looked.has(name)) : earlier
    const known = new Map(wanted.map((entry) => [entry.name, entry]))
    const found = items.flatMap(
      (item) => this.#entry(place, item, known.get(item.name), names !== 'all' && names.has(item.name)) ?? [],
    )
    const isSame = found.length === known.size && found.every((entry) => known.get(entry.name) === entry)
    if (isSame && earlierTree) return earlierTree
    return objects.putTree(looked ? [...earlier.filter(({ name }) => !looked.has(name)), ...found] : found)
  }

  /** Gives `earlier` itself if nothing has changed, and nothing if the entry has gone since it was listed. */
  #entry(place: Place, item: Listed, earlier: Entry | undefined, isNamed: boolean): Entry | undefined {
    const path = place.folder === '/' ? `/${item.name}` : `${place.folder}/${item.name}`
    const why = this.#exclusion(path, item)
    if (why) return this.#leftOut(item, why, earlier)
    try {
      if (isFolder(item)) return this.#folder(place, path, item, earlier, isNamed)
      const type = item.mode & S_IFMT
      if (type !== S_IFREG && type !== S_IFLNK) return this.#leftOut(item, 'special', earlier)
      const isUnchanged = earlier?.ctime === item.ctimeMs && earlier.stamp === stampOf(item) && !isNamed
      if (isUnchanged && earlier.kind !== 'left-out') return earlier
      return type === S_IFLNK ? this.#link(path, item) : this.#file(place, path, item, earlier)
    } catch (error) {
      // Only reading the project throws these. A failure of the store must end the pass.
      if (!(error instanceof Failure) || (!error.cause && error.code !== 'invalid_input')) throw error
      if (causedBy(error, 'ENOENT', 'ENOTDIR')) return undefined
      // With what it last held, a folder that is locked for a while hides no change.
      if (isFolder(item) && earlier?.kind === 'folder') return { ...earlier, mode: modeOf(item) }
      return this.#leftOut(item, 'unreadable', earlier)
    }
  }

  #folder(outer: Place, path: string, item: Listed, earlier: Entry | undefined, isNamed: boolean): Entry {
    const { addon, limits } = this.#parts
    const id = identityOf(item)
    const wasKept = earlier?.kind === 'folder'
    // A folder that was kept in full stays so, whatever rule is added later.
    const mayBeIgnored = wasKept ? earlier.isIgnored : !GIT_DATA.test(`${path}/`)
    const isIgnored = !outer.isIgnored && mayBeIgnored === true && isIgnoredFolder(path, outer.rules)
    const wasBulk = earlier?.kind === 'left-out' && earlier.why === 'ignored' && earlier.id === id
    if (isIgnored && (wasBulk || (isBulk(addon, path, limits) && !outer.rules.tracks(path))))
      return this.#leftOut(item, 'ignored', earlier)

    const rules = outer.rules.within(path)
    const place = {
      folder: path,
      rules,
      // A repository or a worktree in an ignored folder goes by its own rules.
      isIgnored: (isIgnored || outer.isIgnored) && !rules.isOfRepository,
      isNew: outer.isNew || isNamed || !wasKept || earlier.id !== id || earlier.mode !== modeOf(item),
    }
    const hash = this.#tree(place, treeOf(earlier))
    if (wasKept && earlier.hash === hash && earlier.id === id && earlier.mode === modeOf(item)) return earlier
    return { ...this.#baseOf(item), id, kind: 'folder', hash, ...(isIgnored && { isIgnored }) }
  }

  #link(path: string, item: Listed): Entry {
    const target = at(path, (alias) => readlinkSync(alias, 'buffer'))
    return { ...this.#baseOf(item), kind: 'link', hash: this.#parts.objects.put(target) }
  }

  #file(place: Place, path: string, item: Listed, earlier: Entry | undefined): Entry {
    const { objects, limits } = this.#parts
    const isGit = GIT_DATA.test(path)
    const isWanted = this.#pass.keepsWhole?.has(path) === true
    const wasTooLarge = earlier?.kind === 'left-out' && earlier.why === 'large'
    if (wasTooLarge && earlier.stamp === stampOf(item) && !isWanted)
      return this.#leftOut(item, 'large', earlier)
    if (!isGit && !isWanted && this.#isTooLarge(place, path, item.size))
      return this.#leftOut(item, 'large', earlier)
    if (isGit && GROWING_PACK.test(path) && item.size > limits.ignoredFileBytes)
      return this.#leftOut(item, 'large', earlier)
    if (isGit && this.#stored.git + item.size > limits.gitBytes) return this.#leftOut(item, 'large', earlier)
    if (!isGit && this.#stored.work + item.size > limits.scanBytes) {
      this.#overflow(sizeInWords(limits.scanBytes))
      return this.#leftOut(item, 'full', earlier)
    }
    using file = openFile(path)
    const copy = objects.putFile(file.descriptor, item.size)
    if (!copy) return this.#leftOut(item, 'full', earlier)
    if (copy.isNew) this.#stored[isGit ? 'git' : 'work'] += item.size
    // The identity tells where a file without a copy has gone, when it is within the limit at its new place.
    const id = item.size > limits.ignoredFileBytes ? identityOf(item) : undefined
    return { ...this.#baseOf(item), id, kind: 'file', hash: copy.hash }
  }

  #isTooLarge({ rules, isIgnored }: Place, path: string, size: number): boolean {
    const { fileBytes, ignoredFileBytes } = this.#parts.limits
    if (size > fileBytes) return true
    return size > ignoredFileBytes && (isIgnored || rules.ignores(path, false)) && !rules.tracks(path)
  }

  #leftOut(item: Listed, why: Omission, earlier: Entry | undefined): Entry {
    const entry: Entry = { ...this.#baseOf(item), id: identityOf(item), kind: 'left-out', why }
    return JSON.stringify(entry) === JSON.stringify(earlier) && earlier ? earlier : entry
  }

  #baseOf(item: Listed): Pick<Entry, 'name' | 'mode' | 'stamp' | 'ctime'> {
    const isSettled = !isFolder(item) && item.ctimeMs < this.#settledAt
    const stamp = isFolder(item) ? '' : stampOf(item)
    return { name: item.name, mode: modeOf(item), stamp, ctime: isSettled ? item.ctimeMs : 0 }
  }

  /** A later pass goes on, or flooding a folder would prevent the undo. */
  #overflow(limit: string): void {
    if (this.#pass.earlier) return
    throw new Failure(
      'too_large',
      `The folder holds more than ${limit}. Allow a smaller one, or list its bulk in a .gitignore.`,
    )
  }
}

/** A restored file is the user's, so it must not come back setuid. */
function modeOf(item: Listed): number {
  return item.mode & (isFolder(item) ? 0o7777 : 0o777)
}
