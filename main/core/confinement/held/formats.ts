// The kinds of thing that can be held, and how each is read and written. A client can rearrange the folders
// around the real files and around its copies at any moment, so nothing here follows a symlink.
import { constants, readFileSync, renameSync } from 'node:fs'
import { at, openFile, statOf } from '../../../lib/disk/pinned.ts'
import { newId } from '../../../lib/ids.ts'
import type { Repository } from './harmless.ts'
import type { Edits, Items } from './items.ts'

export interface Format<V> {
  /** Empty if nothing is there. Null if it is of another type, malformed or past a limit. `names` are the items that matter. */
  read(path: string, names?: readonly string[]): Items<V> | null
  /**
   * Edits the real one and keeps its inode, because a rename over it would detach what covers it.
   * @param isUrgent Whether to go on although git's lock is taken. Otherwise that throws `Locked`.
   */
  edit(path: string, edits: Edits<V>, isUrgent?: boolean): void
  /** Puts a new one in its place, to which no client has a link or a descriptor. */
  renew(path: string, items: Items<V>): void
  /** Makes a sandbox's copy hold `wanted`. It throws `Locked` while git is writing the copy. */
  writeCopy(copy: string, real: string, wanted: Items<V>): void
  /** The files besides `path` whose time stamps tell of a change. */
  filesOf(path: string, items: Items<V>): string[]
  harmless(real: Items<V>, edits: Edits<V>, repository: Repository): Edits<V>
  /** Whether the item can make git run a program. */
  runsProgram(name: string): boolean
  /** What accepting the edits would do to each file. */
  preview(path: string, edits: Edits<V>): FileEdit[]
}

export interface FileEdit {
  path: string
  /** Null stands for no file. */
  before: Buffer | null
  after: Buffer | null
  /** What the content does not show, such as that it is a link. */
  note: string | null
  runsProgram: boolean
}

/** Git holds its lock on the file. The next look tries again. */
export class Locked extends Error {}

export const NEW_FILE = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL

/** Throws if it is not a regular file of at most `mostBytes`. */
export function readBounded(path: string, mostBytes: number): Buffer {
  using file = openFile(path)
  if (file.size > mostBytes) throw new Error(`${path} is too large`)
  return readFileSync(file.descriptor)
}

/** Makes a name that git ignores. */
export function setAsideSuffix(): string {
  return `.${newId('set-aside')}`
}

/** Renames it to a name that git ignores, and gives that path. Null if nothing is there. */
export function setAside(path: string): string | null {
  if (!statOf(path)) return null
  const suffix = setAsideSuffix()
  at(path, (alias) => renameSync(alias, alias + suffix))
  return path + suffix
}
