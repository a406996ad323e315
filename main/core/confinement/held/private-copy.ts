// One sandbox's copy of one part. It keeps three things in step: the real file, which is the user's, the
// held changes, and the copy, which is the real file with those changes.
import { basename, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { logged } from '../../../lib/diagnostics.ts'
import { lstatOf } from '../guards.ts'
import { type Format, Locked, setAsideSuffix } from './formats.ts'
import type { HeldChanges } from './held-changes.ts'
import { type Changes, type Edits, editsBetween, editsOf, type Items, stillOpen, withEdits } from './items.ts'
import { formatOf, type Item, isHuskyHooks, type Part } from './parts.ts'

/** A file system's clock can stand still this long, so a second write within it may leave the same stamp. */
const CLOCK_TICK_MS = 20
/** A client that wrote its copy this recently is taken to be writing in a loop. */
const STILL_WRITING_MS = 2000

export interface CopyOptions {
  owner: string
  place: string
  /** Null if the part has no copy. */
  copy: string | null
  /** Whether git reads the copy after the real file, and not in its place. */
  holdsOnlyAdditions: boolean
  /** Whether a confined command made its repository. */
  isNew: boolean
  held: HeldChanges
  /** Whether a hide pattern covers this path, so that no copy may hold it. */
  isHidden(path: string): boolean
  /** These items have reached the real file, or have come to be held. */
  tell(what: 'copied' | 'held', path: string, names: string[]): void
}

/**
 * Who wrote what is new in the real file. `user`: it was covered, or nothing ran. `client`: it was open to the
 * sandbox. `either`: the user replaced it while something ran, which left it open until it was covered again.
 */
export type Writer = 'user' | 'client' | 'either'

export class PrivateCopy {
  part: Part
  readonly options: CopyOptions
  /** When each held item was last changed from this sandbox, by `performance.now()`. */
  readonly heldAt = new Map<string, number>()
  readonly #format: Format<Item>
  #real: Items<Item> = new Map()
  /** Null until the copy has been made. */
  #copy: Items<Item> | null = null
  /** Null where the next look must read the files whatever their stamps say. */
  #stamps: { real: string | null; copy: string | null } = { real: null, copy: null }
  #copyWrittenAt = Number.NEGATIVE_INFINITY

  constructor(part: Part, options: CopyOptions) {
    this.part = part
    this.options = options
    this.#format = formatOf(part.path)
  }

  get hasCopy(): boolean {
    return this.#copy !== null
  }

  get changes(): Changes<Item> {
    return new Map(this.options.held.get(this.options.owner, this.options.place)?.changes)
  }

  hasChanged(side: 'real' | 'copy'): boolean {
    return this.#stamps[side] !== this.#stampOf(side).stamp
  }

  /** For when the held changes are no longer those that the copy was made from. */
  markOutdated(): void {
    this.#stamps = { real: null, copy: null }
  }

  /** Whether the real file has gained anything that is not harmless, besides the item `except`. */
  hasSomethingToHold(except: string | null): boolean {
    const real = this.#format.read(this.part.path)
    if (!real) return true
    const edits = editsBetween(this.#real, real)
    if (except !== null) edits.delete(except)
    return this.#harmless(this.#real, edits).size < edits.size
  }

  /**
   * Gives the items that can run a program and that `either` wrote, which stay in the real file.
   * @param renews Whether to replace the real file, which is due just before it is first covered.
   * @param source Where to read the real file's content, if not at its own path.
   */
  sync(writer: Writer, { renews = false, source = this.part.path } = {}): string[] {
    const { path, project } = this.part
    const { held, owner, place, tell } = this.options
    const stamps = { real: this.#stampOf('real'), copy: this.#stampOf('copy') }
    this.markOutdated()
    const found = this.#format.read(source)
    if (!found && writer !== 'client') return writer === 'either' ? [basename(path)] : []

    const known = this.changes
    let changes = this.changes
    const hold = (edits: Edits<Item>): void => {
      for (const [name, now] of edits) {
        changes.set(name, { was: this.#real.get(name) ?? null, now })
        this.heldAt.set(name, performance.now())
      }
    }
    hold(this.#takeEditsOfCopy())
    const arrived = editsBetween(this.#real, found ?? this.#real)
    const isLooping = writer === 'either' && performance.now() - this.#copyWrittenAt < STILL_WRITING_MS
    const taken = new Map(
      [...arrived].filter(([name]) => writer === 'client' || (isLooping && changes.has(name))),
    )
    hold(taken)

    const kept = withEdits(this.#real, new Map([...arrived].filter(([name]) => !taken.has(name))))
    changes = stillOpen(changes, kept)
    let harmless = this.#harmless(kept, editsOf(changes))
    const isNewlyMoved = (name: string): boolean =>
      changes.has(name) && !harmless.has(name) && !isDeepStrictEqual(changes.get(name), known.get(name))
    if (found && [...taken.keys()].some(isNewlyMoved)) this.#keepOriginal(source, found)
    let isLocked = false
    try {
      const wanted = withEdits(kept, harmless)
      const edits = editsBetween(found ?? kept, wanted)
      if (renews || !found) this.#format.renew(path, wanted)
      else if (edits.size > 0) this.#format.edit(path, edits, taken.size > 0)
    } catch (error) {
      if (renews || !found || taken.size > 0) throw error
      // The harmless changes stay held until a later look can write them.
      harmless = new Map()
      isLocked = error instanceof Locked
    }
    this.#real = withEdits(kept, harmless)
    changes = stillOpen(changes, this.#real)
    const wasMoved = !!held.get(owner, place)?.wasMoved || [...taken.keys()].some((name) => changes.has(name))
    held.set({ owner, project, path, place, wasMoved, changes })
    tell(
      'copied',
      path,
      [...harmless.keys()].filter((name) => !taken.has(name)),
    )
    tell(
      'held',
      path,
      [...changes.keys()].filter((name) => !known.has(name)),
    )

    if (this.#writeCopy(changes) && !isLocked)
      this.#stamps = {
        real: stamps.real.isSettled ? stamps.real.stamp : null,
        copy: stamps.copy.isSettled ? stamps.copy.stamp : null,
      }
    const doubtful = writer === 'either' ? [...arrived].filter(([name, now]) => now && !taken.has(name)) : []
    return doubtful.map(([name]) => name).filter(this.#format.runsProgram)
  }

  /**
   * What is about to be moved may be the user's, as in a repository that they cloned while a job ran. This copy
   * outlasts Discard and a client's later edits, and goes wherever the repository goes.
   */
  #keepOriginal(source: string, found: Items<Item>): void {
    const { path } = this.part
    // Husky makes these again.
    if (isHuskyHooks(path)) return
    try {
      this.#format.writeCopy(path + setAsideSuffix(), source, new Map(this.#withoutHidden(found)))
    } catch (error) {
      // The move goes on, or a client could keep its hook in the real folder by filling the disk.
      logged('Keeping a copy of what is moved into held changes')(error)
    }
  }

  #withoutHidden(items: Items<Item>): [string, Item][] {
    const { path } = this.part
    const isFolder = lstatOf(path)?.isDirectory()
    return [...items].filter(([name]) => !(isFolder && this.options.isHidden(join(path, name))))
  }

  #harmless(real: Items<Item>, edits: Edits<Item>): Edits<Item> {
    if (edits.size === 0) return edits
    return this.#format.harmless(real, edits, { gitFolder: this.part.gitFolder, isNew: this.options.isNew })
  }

  /** A copy that cannot be read, as in the middle of a write, stays as it is and changes nothing. */
  #takeEditsOfCopy(): Edits<Item> {
    const { copy } = this.options
    const now = copy && this.#copy && lstatOf(copy) && this.#format.read(copy)
    if (!copy || !this.#copy || !now) return new Map()
    const edits = editsBetween(this.#copy, now)
    this.#copy = now
    const age = Date.now() - this.#stampOf('copy').changedAt
    if (this.heldAt.size > 0 || edits.size > 0) this.#copyWrittenAt = performance.now() - age
    if (!this.options.holdsOnlyAdditions) return edits
    return new Map([...edits].map(([name, value]) => [name, value ?? this.#real.get(name) ?? null]))
  }

  /** False if it must be tried again. */
  #writeCopy(changes: Changes<Item>): boolean {
    const { copy, holdsOnlyAdditions } = this.options
    if (!copy) return true
    const shown = this.#withoutHidden(this.#real)
    const wanted = withEdits(new Map(holdsOnlyAdditions ? [] : shown), editsOf(changes))
    if (this.#copy && editsBetween(this.#copy, wanted).size === 0) return true
    try {
      this.#format.writeCopy(copy, this.part.path, wanted)
      this.#copy = wanted
      return true
    } catch {
      // Git is writing the copy, or the client has put something in its way. Only that client is affected.
      return false
    }
  }

  #stampOf(side: 'real' | 'copy'): { stamp: string; changedAt: number; isSettled: boolean } {
    const [path, items] = side === 'real' ? [this.part.path, this.#real] : [this.options.copy, this.#copy]
    const all = (path && items ? [path, ...this.#format.filesOf(path, items)] : []).map(lstatOf)
    const changedAt = Math.max(0, ...all.map((stats) => stats?.ctimeMs ?? 0))
    const stamp = all.map((stats) => stats && `${stats.ino} ${stats.ctimeMs} ${stats.size}`).join()
    return { stamp, changedAt, isSettled: Math.abs(Date.now() - changedAt) > CLOCK_TICK_MS }
  }
}
