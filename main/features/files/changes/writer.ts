// Takes a change's steps on the disk. Whatever needs space comes first, beside the files, so that
// a full disk stops the change before any of them is touched.
import {
  constants,
  fchmodSync,
  fchownSync,
  ftruncateSync,
  mkdirSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
} from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Addon } from '../../../lib/disk/addon.ts'
import { type TimeSlicer, writeChunks } from '../../../lib/disk/bytes.ts'
import {
  at,
  causedBy,
  explain,
  modeOf,
  type OpenFile,
  openFile,
  replaceWith,
  setMode,
  stampOf,
  statOf,
  statOfExisting,
} from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import type { Entry, Put, Step } from './change.ts'
import type { ChangeFile } from './pack.ts'

type FileEntry = Extract<Entry, { kind: 'file' }>

export interface WriterParts {
  id: string
  pack: ChangeFile
  addon: Addon
  /** Whether a file has to stay the same file, and not only have the same name. */
  keepsInode(path: string): boolean
}

export class Writer {
  /** The steps that may have had an effect, in that order. */
  readonly begun: Step[] = []
  readonly #parts: WriterParts
  readonly #staged = new Set<Step>()

  constructor(parts: WriterParts) {
    this.#parts = parts
  }

  async take(steps: readonly Step[], stamps: ReadonlyMap<string, string>, pace: TimeSlicer): Promise<void> {
    for (const [index, step] of steps.entries()) {
      await pace.step()
      if (step.op !== 'put') continue
      if (step.after?.kind === 'folder') this.#makeFolder(step, step.after.mode)
      if (step.after?.kind === 'file' && (await this.#stage(step, step.after, index))) this.#staged.add(step)
    }
    // A write in place can still run out of space, so those go before the steps that cannot.
    const inPlace = (step: Step): number =>
      Number(step.op === 'put' && step.after?.kind === 'file' && !this.#staged.has(step))
    for (const [index, step] of [...steps.entries()].sort(([, a], [, b]) => inPlace(b) - inPlace(a))) {
      await pace.step()
      if (step.op === 'put' && step.after?.kind === 'folder') continue
      const stamp = stamps.get(step.path)
      if (stamp && stamp !== stampOf(statOf(step.path))) {
        throw new Failure(
          'conflict',
          `${step.path} changed at the same moment, and was left as it is. Read it again.`,
        )
      }
      await this.#finish(step, index)
    }
    for (const step of steps.toReversed()) {
      if (step.op !== 'put' || step.after?.kind !== 'folder' || step.implied) continue
      await pace.step()
      if ((modeOf(statOfExisting(step.path)) & 0o777) !== (step.after.mode & 0o777))
        setMode(step.path, step.after.mode)
    }
  }

  /** Removes the staged file of a step that was never finished. */
  unstage(step: Step, index: number): void {
    const staging = this.#stagingOf(step, index)
    if (statOf(staging)) at(staging, unlinkSync)
  }

  #stagingOf({ path }: Step, index: number): string {
    return join(dirname(path), `.${this.#parts.id}-${index}.tmp`)
  }

  #makeFolder(step: Put, mode: number): void {
    try {
      at(step.path, (alias) => mkdirSync(alias, mode | 0o700))
      this.begun.push(step)
    } catch (error) {
      // Two writes may need the same new folder at once.
      if (!step.implied || !causedBy(error, 'EEXIST')) throw error
    }
  }

  /** False if no new file can stand in for the old one. */
  async #stage(step: Put, after: FileEntry, index: number): Promise<boolean> {
    using old = step.before ? openFile(step.path) : null
    if (old && (old.stats.nlink > 1n || this.#parts.keepsInode(step.path))) return false
    try {
      const flags = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL
      using fresh = openFile(this.#stagingOf(step, index), flags, after.mode & 0o777)
      if (!old || this.#inherit(old, fresh)) {
        await writeChunks(this.#parts.pack.chunks(after.content), fresh.descriptor, 0)
        if (old || modeOf(fresh.stats) !== after.mode) fchmodSync(fresh.descriptor, modeFor(after))
        return true
      }
    } catch (error) {
      // A file may be writable in a folder that is not.
      if (!old || !causedBy(error, 'EACCES'))
        throw explain(error instanceof Failure ? (error.cause ?? error) : error, step.path)
    }
    this.unstage(step, index)
    return false
  }

  #inherit(old: OpenFile, fresh: OpenFile): boolean {
    const { uid, gid } = old.stats
    try {
      if (uid !== fresh.stats.uid || gid !== fresh.stats.gid)
        fchownSync(fresh.descriptor, Number(uid), Number(gid))
    } catch {
      return false
    }
    return this.#parts.addon.copyAttributes(old.descriptor, fresh.descriptor)
  }

  async #finish(step: Step, index: number): Promise<void> {
    const { addon } = this.#parts
    const { path } = step
    if (step.op === 'move') addon.renameExclusive(path, step.to)
    else if (step.op === 'mode') setMode(path, step.after)
    else if (step.after?.kind === 'link') {
      const { target } = step.after
      at(path, (alias) => symlinkSync(target, alias))
    } else if (step.after?.kind === 'file') {
      if (!this.#staged.has(step)) return this.#overwrite(step, step.after)
      const staging = this.#stagingOf(step, index)
      if (step.before) replaceWith(basename(staging), path)
      else addon.renameExclusive(staging, path)
    } else if (step.before?.kind !== 'folder') at(path, unlinkSync)
    else {
      try {
        at(path, rmdirSync)
      } catch (error) {
        if (step.implied && causedBy(error, 'ENOTEMPTY')) return
        throw error
      }
    }
    this.begun.push(step)
  }

  async #overwrite(step: Put, after: FileEntry): Promise<void> {
    const { pack } = this.#parts
    const { at: start, size } = after.content
    using file = openFile(step.path, constants.O_WRONLY)
    const shared = Math.min(file.size, size)
    this.begun.push(step)
    try {
      // The part that needs new space goes first, while the old content is still whole.
      await writeChunks(pack.chunks({ at: start + shared, size: size - shared }), file.descriptor, shared)
      await writeChunks(pack.chunks({ at: start, size: shared }), file.descriptor, 0)
      ftruncateSync(file.descriptor, size)
      if (modeOf(file.stats) !== modeFor(after)) fchmodSync(file.descriptor, modeFor(after))
    } catch (error) {
      throw explain(error, step.path)
    }
  }
}

/** As with any write by a user, new content does not keep set-user-ID or set-group-ID. */
function modeFor({ mode }: FileEntry): number {
  return mode & 0o1777
}
