// A copy of the folder's own .git, for the day that it is deleted. A repository that still works is never
// touched, and one that does not only gets back the files that it lacks.
import { constants, existsSync, lstatSync } from 'node:fs'
import { join } from 'node:path'
import { compare } from './compare.ts'
import { parseListing } from './listing.ts'
import { Restore } from './restore.ts'
import { RuleBook } from './rules.ts'
import { type PrivatePaths, Scan, type ScanParts } from './scan.ts'

export const GIT = '.git'
/** Without any of these, git takes a folder for no repository. */
const VITAL = ['objects', 'refs', 'HEAD']

type Listings = Map<string, Buffer>

export class History {
  readonly #parts: ScanParts
  readonly #path: string
  readonly #privacy: PrivatePaths

  constructor(parts: ScanParts, folder: string, privacy: PrivatePaths) {
    // A pack is one large file.
    this.#parts = { ...parts, limits: { ...parts.limits, fileBytes: parts.limits.historyBytes } }
    this.#path = join(folder, GIT)
    this.#privacy = privacy
  }

  /** Gives its tree, or nothing if there is no repository, or one that is too large or cannot be read. */
  keep(): string | undefined {
    try {
      const listings = this.#works() && this.#listIfItFits()
      return listings ? this.#scan(listings) : undefined
    } catch {
      // The folder's files are worth a checkpoint without it.
      return undefined
    }
  }

  isLost(): boolean {
    const stats = lstatSync(this.#path, { throwIfNoEntry: false })
    return !stats || (stats.isDirectory() && !this.#works())
  }

  /** Gives what could not be put back. */
  putBack(tree: string): string[] {
    const { store } = this.#parts
    const missing = compare(store, tree, this.#scan())
      // A lock from back then would block git for good.
      .differences.filter(({ path, after }) => !after && !path.endsWith('.lock'))
      // HEAD goes last, so that a restore which was cut short is offered again.
      .sort((a, b) => Number(a.path === 'HEAD') - Number(b.path === 'HEAD'))
    const restore = new Restore(store, this.#path)
    restore.run(missing, false)
    return [...restore.problems.values()]
  }

  #works(): boolean {
    return VITAL.every((name) => existsSync(join(this.#path, name)))
  }

  /** Measured first, or each checkpoint of a large repository would read up to the limit in vain. */
  #listIfItFits(): Listings | null {
    const { list, limits } = this.#parts
    const folders = [this.#path]
    const listings: Listings = new Map()
    let [bytes, count] = [0, 0]
    for (const folder of folders) {
      const listing = list(folder)
      listings.set(folder, listing)
      for (const { name, mode, size } of parseListing(listing)) {
        if ((mode & constants.S_IFMT) === constants.S_IFDIR) folders.push(join(folder, name))
        else bytes += size
        if (bytes > limits.historyBytes || ++count > limits.historyEntries) return null
      }
    }
    return listings
  }

  #scan(listings?: Listings): string {
    const list = (folder: string): Buffer => listings?.get(folder) ?? this.#parts.list(folder)
    const scan = new Scan({ ...this.#parts, list }, new RuleBook({}), this.#privacy)
    return this.#parts.store.atomically(() => scan.run(this.#path))
  }
}
