// Puts paths back as a checkpoint has them. Every step goes through its folder's checked descriptor,
// and a file is replaced, never written into, so neither kind of link leads outside the folder.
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
import { basename, dirname, join } from 'node:path'
import { at, causedBy, inFolder, modeOf, openFile, setMode, statOf } from '../../lib/disk/pinned.ts'
import { newId } from '../../lib/ids.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import { type Difference, isLossy } from './compare.ts'
import { stampOf } from './listing.ts'
import type { CheckpointStore } from './store.ts'

function foldersAbove(path: string): string[] {
  const parent = dirname(path)
  return parent === '.' ? [] : [parent, ...foldersAbove(parent)]
}

/** The differences at these paths, with the folders that they need and the contents of a folder that is in their way. */
export function select(all: readonly Difference[], paths: readonly string[]): Difference[] {
  const wanted = new Set(paths)
  const chosen = all.filter(({ path }) => wanted.has(path))
  const needed = new Set(chosen.flatMap(({ path, before }) => (before ? foldersAbove(path) : [])))
  const replaced = new Set(
    chosen.flatMap(({ path, before }) => (before && before.kind !== 'folder' ? [path] : [])),
  )
  return all.filter(
    ({ path, after }) =>
      wanted.has(path) ||
      (needed.has(path) && after?.kind !== 'folder') ||
      foldersAbove(path).some((folder) => replaced.has(folder)),
  )
}

export class Restore {
  /** By the path that was not restored. */
  readonly problems = new Map<string, string>()
  readonly #store: CheckpointStore
  readonly #root: string
  /** The modes that folders get at the end, since a read-only one has to be filled first. */
  readonly #modes = new Map<string, number>()
  readonly #writable = new Set<string>()

  constructor(store: CheckpointStore, root: string) {
    this.#store = store
    this.#root = root
  }

  run(differences: readonly Difference[], acceptsLoss: boolean): void {
    if (!statOf(this.#root)) at(this.#root, (alias) => mkdirSync(alias))
    for (const each of differences.toReversed())
      this.#step(each.path, (path) => this.#clear(path, each, acceptsLoss))
    for (const each of differences) this.#step(each.path, (path) => this.#put(path, each))
    for (const [path, mode] of [...this.#modes].sort(([a], [b]) => b.length - a.length)) {
      try {
        setMode(path, mode)
      } catch (error) {
        this.problems.set(path, messageOf(error))
      }
    }
  }

  #step(name: string, act: (path: string) => void): void {
    if (this.problems.has(name)) return
    const path = join(this.#root, name)
    try {
      act(path)
    } catch (error) {
      const isOccupied = causedBy(error, 'ENOTEMPTY')
      this.problems.set(
        name,
        isOccupied ? `${path} stays, since it holds files that were not restored.` : messageOf(error),
      )
    }
  }

  /** Removes what is there now, unless a rename can replace it. */
  #clear(path: string, difference: Difference, acceptsLoss: boolean): void {
    const { before, after } = difference
    if (!after) return
    if (isLossy(difference) && !acceptsLoss)
      throw new Failure('too_large', `${path} is too large to keep for an undo. Restore it by itself.`)
    if (after.kind === 'left-out' && !isLossy(difference)) {
      if (after.why !== 'unreadable' || !before)
        throw new Failure(
          'conflict',
          `${path} is now something that checkpoints leave out. Move it away first.`,
        )
      setMode(path, before.mode)
      throw new Failure(
        'conflict',
        `${path} could not be read, so only its mode was restored. Review it again.`,
      )
    }
    if (before && (before.kind === 'folder') === (after.kind === 'folder')) return
    this.#openUp(dirname(path))
    at(path, (alias) => {
      if (after.kind === 'folder') return rmdirSync(alias)
      assertUnchanged(alias, path, after.stamp)
      unlinkSync(alias)
    })
    this.#modes.delete(path)
  }

  #put(path: string, { before, after }: Difference): void {
    if (!before) return
    this.#openUp(dirname(path))
    if (before.kind === 'folder') {
      if (after?.kind !== 'folder') at(path, (alias) => mkdirSync(alias, 0o700))
      this.#modes.set(path, before.mode)
      return
    }
    const bytes = this.#store.get(before.hash)
    const draft = `.${newId('drawbridge')}`
    inFolder(dirname(path), (folder) => {
      const [from, to] = [`${folder}/${draft}`, `${folder}/${basename(path)}`]
      try {
        if (before.kind === 'link') symlinkSync(bytes, from)
        else writeNew(join(dirname(path), draft), bytes, before.mode)
        assertUnchanged(to, path, after?.stamp)
        renameSync(from, to)
      } catch (error) {
        rmSync(from, { force: true })
        throw error
      }
    })
  }

  #openUp(folder: string): void {
    if (this.#writable.has(folder)) return
    this.#writable.add(folder)
    const stats = statOf(folder)
    if (!stats?.isDirectory() || modeOf(stats) & 0o200) return
    setMode(folder, modeOf(stats) | 0o200)
    if (!this.#modes.has(folder)) this.#modes.set(folder, modeOf(stats))
  }
}

function writeNew(path: string, bytes: Buffer, mode: number): void {
  using file = openFile(path, constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL, 0o600)
  writeFileSync(file.descriptor, bytes)
  fchmodSync(file.descriptor, mode)
}

/** What was written after the pass that precedes a restore is in no checkpoint. */
function assertUnchanged(alias: string, path: string, stamp: string | undefined): void {
  const stats = lstatSync(alias, { throwIfNoEntry: false })
  if (stats && stampOf(stats) !== stamp)
    throw new Failure(
      'conflict',
      `${path} changed during the restore. Stop what writes to it, and restore it again.`,
    )
}
