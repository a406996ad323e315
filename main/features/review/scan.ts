// One pass over a folder, which stores what is new and gives the hash of its tree. It runs no
// program and follows no link. A folder whose listing is as it was last time costs one call.

import { constants, existsSync, readlinkSync, readSync } from 'node:fs'
import { join, relative } from 'node:path'
import type { Omission } from '../../../preload/contract/checkpoints.ts'
import { countOf, sizeInWords } from '../../core/files/limits.ts'
import { isHiddenBy } from '../../core/hide/hide-patterns.ts'
import { isInside } from '../../core/host/paths.ts'
import { at, causedBy, openFile } from '../../lib/disk/pinned.ts'
import type { Folder } from '../../model/confinement.ts'
import { Failure } from '../../model/failure.ts'
import type { Platform } from '../../model/platform.ts'
import type { Limits } from './limits.ts'
import { type Listed, type Lister, parseListing, stampOf } from './listing.ts'
import { isIgnored, type RuleBook, type Rules } from './rules.ts'
import { type CheckpointStore, type Entry, hashOf } from './store.ts'
import type { TrackedPaths } from './tracked.ts'

const { S_IFMT, S_IFDIR, S_IFREG, S_IFLNK } = constants

/** What is never read: Drawbridge's own files, credential stores, and what the allowlist hides. */
export interface PrivatePaths {
  platform: Platform
  paths: readonly string[]
  folders: readonly Folder[]
}

export interface ScanParts {
  store: CheckpointStore
  list: Lister
  limits: Limits
}

export class Scan {
  readonly #parts: ScanParts
  readonly #book: RuleBook
  readonly #tracked: TrackedPaths | undefined
  readonly #private: Set<string>
  readonly #platform: Platform
  readonly #hiding: readonly Folder[]
  readonly #termsDigest: string
  readonly #settledAt: number
  #entries = 0
  #bytes = 0

  constructor(parts: ScanParts, book: RuleBook, privacy: PrivatePaths, tracked?: TrackedPaths) {
    this.#tracked = tracked
    this.#parts = parts
    this.#book = book
    this.#private = new Set(privacy.paths)
    this.#platform = privacy.platform
    this.#hiding = privacy.folders.filter(({ hide }) => hide.length > 0)
    this.#termsDigest = hashOf(JSON.stringify([privacy.paths, this.#hiding, tracked?.digest]))
    this.#settledAt = Date.now() - parts.limits.settleMs
  }

  run(root: string): string {
    if ([...this.#private].some((path) => isInside(root, path)))
      throw new Failure(
        'denied',
        `${root} holds credentials or Drawbridge's own files, which are never copied.`,
      )
    let listing: Buffer = Buffer.alloc(0)
    try {
      listing = this.#parts.list(root)
    } catch (error) {
      if (!causedBy(error, 'ENOENT')) throw error
    }
    return this.#tree(root, listing, this.#book.above(root))
  }

  #tree(folder: string, listing: Buffer, outer: Rules): string {
    const { store, limits } = this.#parts
    const rules = this.#book.within(folder, outer, listing)
    const digest = `${hashOf(listing)} ${rules.digest} ${this.#termsDigest}`
    const seen = store.seen(folder)
    const subtrees = new Map<string, string | null>()
    const subtree = (name: string): string | null => {
      if (!subtrees.has(name)) {
        const path = join(folder, name)
        const inner = attempt(() => this.#parts.list(path))
        subtrees.set(name, inner && this.#tree(path, inner, rules))
      }
      return subtrees.get(name) ?? null
    }

    const listed = seen?.digest === digest ? null : parseListing(listing)
    this.#entries += listed?.length ?? seen?.count ?? 0
    if (this.#entries > limits.entries) this.#overflow(countOf(limits.entries, 'file'))
    if (seen && !listed) {
      const folders: [string, string][] = JSON.parse(seen.folders)
      if (folders.every(([name, tree]) => subtree(name) === tree)) return seen.tree
    }

    const earlier = new Map(store.tree(seen?.tree).map((entry) => [entry.name, entry]))
    const entries = (listed ?? parseListing(listing)).map((item) =>
      this.#entry(join(folder, item.name), item, rules, earlier.get(item.name), subtree),
    )
    const tree = store.putTree(entries)
    store.remember(folder, {
      digest: entries.every(isSettled) ? digest : '',
      tree,
      folders: JSON.stringify(
        entries.flatMap((each) => (each.kind === 'folder' ? [[each.name, each.hash]] : [])),
      ),
      count: entries.length,
    })
    return tree
  }

  #entry(
    path: string,
    item: Listed,
    rules: Rules,
    earlier: Entry | undefined,
    subtree: (name: string) => string | null,
  ): Entry {
    const type = item.mode & S_IFMT
    const base = {
      name: item.name,
      // A restored file is the user's, so it must not come back setuid.
      mode: item.mode & (type === S_IFDIR ? 0o7777 : 0o777),
      stamp: type === S_IFDIR ? '' : stampOf(item),
      ctime: type !== S_IFDIR && item.ctimeMs < this.#settledAt ? item.ctimeMs : 0,
    }
    const without = (why: Omission): Entry => ({ ...base, kind: 'left-out', why })
    const why = this.#omission(path, item, rules)
    // A sandbox cannot delete .git/config, so `rm -rf` leaves a folder that would look untouched.
    if (why === 'git' && type === S_IFDIR && !existsSync(join(path, 'HEAD'))) base.stamp = 'emptied'
    if (why) return without(why)
    if (type === S_IFDIR) {
      const hash = subtree(item.name)
      return hash ? { ...base, kind: 'folder', hash } : without('unreadable')
    }

    const kind = type === S_IFLNK ? 'link' : 'file'
    if (earlier?.kind === kind && base.ctime && earlier.ctime === base.ctime && earlier.stamp === base.stamp)
      return earlier
    const { store, limits } = this.#parts
    const bytes = attempt(() =>
      kind === 'link' ? at(path, (alias) => readlinkSync(alias, 'buffer')) : readStart(path, item.size),
    )
    if (!bytes) return without('unreadable')
    const hash = hashOf(bytes)
    if (!store.has(hash)) {
      if (this.#bytes + bytes.length > limits.scanBytes) {
        this.#overflow(sizeInWords(limits.scanBytes))
        return without('full')
      }
      this.#bytes += bytes.length
      store.put(bytes, hash)
    }
    return { ...base, kind, hash }
  }

  #omission(path: string, { name, isNameUtf8, mode, size }: Listed, rules: Rules): Omission | null {
    const type = mode & S_IFMT
    const hides = (folder: Folder): boolean =>
      isInside(path, folder.path) &&
      isHiddenBy(folder.hide, relative(folder.path, path), this.#platform, type === S_IFDIR)
    if (!isNameUtf8) return 'name'
    if (this.#private.has(path) || this.#hiding.some(hides)) return 'private'
    if (name === '.git') return 'git'
    // A file of rules that ignores itself would otherwise change unseen.
    if (name !== '.gitignore' && isIgnored(rules, path, type === S_IFDIR) && !this.#tracked?.has(path))
      return 'ignored'
    if (type === S_IFREG) return size > this.#parts.limits.fileBytes ? 'large' : null
    return type === S_IFDIR || type === S_IFLNK ? null : 'special'
  }

  /** A comparison goes on, or flooding a folder would prevent its restore. */
  #overflow(limit: string): void {
    if (this.#book.isFrozen) return
    throw new Failure(
      'too_large',
      `The folder holds more than ${limit}. Grant a smaller one, or list its bulk in a .gitignore.`,
    )
  }
}

/** Whether an unchanged listing proves that this entry is unchanged. */
function isSettled(entry: Entry): boolean {
  if (entry.kind === 'left-out') return entry.why !== 'unreadable' && entry.why !== 'full'
  return entry.kind === 'folder' || entry.ctime > 0
}

function attempt(read: () => Buffer): Buffer | null {
  try {
    return read()
  } catch {
    return null
  }
}

/** No more than was listed, however the file has grown since. */
function readStart(path: string, size: number): Buffer {
  using file = openFile(path)
  const bytes = Buffer.alloc(size)
  let filled = 0
  for (let count = 1; count > 0 && filled < size; filled += count)
    count = readSync(file.descriptor, bytes, filled, size - filled, filled)
  return bytes.subarray(0, filled)
}
