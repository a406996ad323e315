// Carries an undo out on the disk. Every step goes through its folder's checked descriptor, and a file is
// replaced, never written into, so neither kind of link leads outside the folder. A path is touched only if
// it is still as the pass before the undo found it, so running the same undo again harms nothing.
import {
  constants,
  fchmodSync,
  lstatSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, join, relative } from 'node:path'
import { isInside } from '../../../core/host/paths.ts'
import type { Addon } from '../../../lib/disk/addon.ts'
import { at, causedBy, inFolder, modeOf, openFile, setMode, statOf } from '../../../lib/disk/pinned.ts'
import { Failure, messageOf } from '../../../model/failure.ts'
import { type Privacy, privateTestOf } from '../scan/coverage.ts'
import { identityOf, stampOf } from '../scan/listing.ts'
import type { Difference } from '../store/differences.ts'
import { type Entry, foldersAbove, type Kept } from '../store/entry.ts'
import type { Objects } from '../store/objects.ts'
import type { Move } from './reversal.ts'

/** A file is written under this name first. It is always the same, so that a second try clears it away. */
const DRAFT_NAME = '.drawbridge-undo'
const GIT_OBJECT = /(^|\/)objects(\/|$)/

export class Restore {
  /** By the path that was not restored. */
  readonly problems = new Map<string, string>()
  readonly #objects: Objects
  readonly #files: Addon
  readonly #root: string
  readonly #privacy: Privacy
  /** The modes that folders get at the end, since a read-only one has to be filled first. */
  readonly #modes = new Map<string, number>()
  readonly #writable = new Set<string>()
  #isDiskFull = false

  constructor(objects: Objects, files: Addon, root: string, privacy: Privacy) {
    this.#objects = objects
    this.#files = files
    this.#root = root
    this.#privacy = privacy
  }

  /** Each difference goes from what is on the disk to what is wanted, and a folder comes before its entries. */
  run(differences: readonly Difference[], moves: readonly Move[], vacated: readonly string[]): void {
    this.#refuseHidden(differences)
    if (!statOf(this.#root)) at(this.#root, (alias) => mkdirSync(alias))
    const changesKind = ({ before, after }: Difference): boolean =>
      !!before && !!after && (before.kind === 'folder') !== (after.kind === 'folder')
    const replaced = new Set(differences.filter(changesKind).map(({ path }) => path))
    const isInTheWay = ({ path }: Difference): boolean =>
      [path, ...foldersAbove(path)].some((each) => replaced.has(each))
    const bottomUp = differences.toReversed()

    for (const each of bottomUp.filter(isInTheWay))
      this.#step(each.path, (path) => this.#remove(path, each.before))
    // No ref may name an object before that is back, and only HEAD makes a folder a repository.
    const rankOf = ({ path, after }: Difference): number =>
      after?.kind === 'folder' ? 0 : GIT_OBJECT.test(path) ? 1 : basename(path) === 'HEAD' ? 3 : 2
    for (const each of differences.toSorted((a, b) => rankOf(a) - rankOf(b)))
      if (each.after) this.#step(each.path, (path) => this.#put(path, each))
    for (const move of moves) this.#step(move.to, (path) => this.#moveBack(path, move))
    // Last, so that a renamed file is never gone from both of its places.
    for (const each of bottomUp.filter((each) => !each.after && !isInTheWay(each)))
      this.#step(each.path, (path) => this.#remove(path, each.before))
    for (const folder of vacated) this.#step(folder, (path) => this.#removeIfEmpty(path))

    for (const [path, mode] of [...this.#modes].sort(([a], [b]) => b.length - a.length)) {
      try {
        setMode(path, mode)
      } catch (error) {
        this.problems.set(relative(this.#root, path), messageOf(error))
      }
    }
  }

  /** What was stored before it was hidden stays in the store, since no pattern hides its draft from a running job. */
  #refuseHidden(differences: readonly Difference[]): void {
    const isPrivate = privateTestOf(this.#privacy)
    for (const { path, after } of differences) {
      if (!after || after.kind === 'left-out') continue
      const whole = join(this.#root, path)
      if (this.problems.has(dirname(path)) || isPrivate(whole, after.kind === 'folder'))
        this.problems.set(
          path,
          `${whole} is hidden now, and a client could read it as it comes back. Disable everything, stop hiding it, undo it again, and then hide it again.`,
        )
    }
  }

  #step(name: string, act: (path: string) => void): void {
    if (this.problems.has(name)) return
    const path = join(this.#root, name)
    try {
      if (this.#isDiskFull) throw new Failure('unavailable', `${path} stays, because the disk is full.`)
      act(path)
    } catch (error) {
      this.#isDiskFull ||= causedBy(error, 'ENOSPC', 'EDQUOT')
      const isOccupied = causedBy(error, 'ENOTEMPTY')
      this.problems.set(name, isOccupied ? `${path} stays, since it holds other files.` : messageOf(error))
    }
  }

  #remove(path: string, present: Entry | undefined): void {
    if (!present) return
    assertKept(path, present)
    this.#openUp(dirname(path))
    at(path, (alias) => {
      if (present.kind === 'folder') return rmdirSync(alias)
      assertUnchanged(alias, path, present.stamp)
      unlinkSync(alias)
    })
    this.#modes.delete(path)
  }

  #removeIfEmpty(path: string): void {
    try {
      at(path, (alias) => rmdirSync(alias))
      this.#modes.delete(path)
    } catch (error) {
      if (!causedBy(error, 'ENOTEMPTY', 'ENOENT')) throw error
    }
  }

  #put(path: string, { before: present, after: wanted }: Difference): void {
    if (!wanted || wanted.kind === 'left-out') return
    if (present?.kind === 'left-out' && present.why === 'unreadable') {
      setMode(path, wanted.mode)
      throw new Failure('conflict', `${path} could not be read, so only its mode was restored.`)
    }
    if (present) assertKept(path, present)
    this.#openUp(dirname(path))
    if (wanted.kind === 'folder') {
      if (!statOf(path)?.isDirectory()) at(path, (alias) => mkdirSync(alias, 0o700))
      this.#modes.set(path, wanted.mode)
      return
    }
    inFolder(dirname(path), (folder) => {
      const [from, to] = [`${folder}/${DRAFT_NAME}`, `${folder}/${basename(path)}`]
      try {
        rmSync(from, { force: true })
        assertUnchanged(to, path, present?.stamp)
        if (wanted.kind === 'link') symlinkSync(this.#objects.get(wanted.hash), from)
        else this.#writeNew(join(dirname(path), DRAFT_NAME), wanted)
        assertUnchanged(to, path, present?.stamp)
        renameSync(from, to)
      } catch (error) {
        rmSync(from, { force: true })
        throw error
      }
    })
  }

  #writeNew(path: string, { hash, mode }: Kept): void {
    using file = openFile(path, constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL, 0o600)
    for (const chunk of this.#objects.read(hash)) writeFileSync(file.descriptor, chunk)
    fchmodSync(file.descriptor, mode)
  }

  #moveBack(path: string, { from, to, id }: Move): void {
    const source = join(this.#root, from)
    if (id && identityOf(at(source, (alias) => lstatSync(alias))) !== id)
      throw new Failure('conflict', `${source} was replaced during the undo.`)
    for (const folder of foldersAbove(to)
      .reverse()
      .map((each) => join(this.#root, each)))
      if (!statOf(folder)) at(folder, (alias) => mkdirSync(alias))
    for (const each of [source, path]) this.#openUp(dirname(each))
    this.#files.renameExclusive(source, path)
    for (const [folder, mode] of [...this.#modes].filter(([each]) => isInside(each, source))) {
      this.#modes.delete(folder)
      this.#modes.set(join(path, relative(source, folder)), mode)
    }
  }

  #openUp(folder: string): void {
    if (this.#writable.has(folder)) return
    this.#writable.add(folder)
    const stats = statOf(folder)
    if (!stats?.isDirectory() || (modeOf(stats) & 0o700) === 0o700) return
    setMode(folder, modeOf(stats) | 0o700)
    if (!this.#modes.has(folder)) this.#modes.set(folder, modeOf(stats))
  }
}

function assertKept(path: string, present: Entry): void {
  if (present.kind === 'left-out')
    throw new Failure('too_large', `${path} stays, since no copy of it could be kept. Move it away first.`)
}

/** What was written after the pass that precedes an undo has no copy. */
function assertUnchanged(alias: string, path: string, stamp: string | undefined): void {
  const stats = lstatSync(alias, { throwIfNoEntry: false })
  if (stats && stampOf(stats) !== stamp)
    throw new Failure(
      'conflict',
      `${path} changed during the undo. Stop what writes to it, and undo it again.`,
    )
}
