// A change being drawn up. It looks at the disk and fills the pack, and alters no file.
import type { BigIntStats } from 'node:fs'
import { dirname } from 'node:path'
import { type Chunks, chunksAt, chunksOf, TimeSlicer } from '../../../lib/disk/bytes.ts'
import { isWritable, modeOf, notAFile, openFile, stampOf, statOf } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import type { Content, Entry, Step } from './change.ts'
import { targetOf, type WholeFile } from './entries.ts'
import type { ChangeFile } from './pack.ts'

/** What is at a path. Its content is in the pack. */
export interface FoundEntry {
  entry: Entry | null
  stats: BigIntStats | undefined
}

export const NOTHING: FoundEntry = { entry: null, stats: undefined }

export class ChangeDraft {
  readonly steps: Step[] = []
  /** What each path must still look like when its step is taken. */
  readonly stamps = new Map<string, string>()
  readonly pace: TimeSlicer
  readonly #pack: ChangeFile
  readonly #umask: number
  readonly #folders = new Set<string>()

  constructor(pack: ChangeFile, umask: number, signal?: AbortSignal) {
    this.#pack = pack
    this.#umask = umask
    this.pace = new TimeSlicer(signal)
  }

  newMode(kind: 'file' | 'folder'): number {
    return (kind === 'file' ? 0o666 : 0o777) & ~this.#umask
  }

  keep(chunks: Chunks, size: number): Promise<Content> {
    this.#pack.assertRoom(size)
    return this.#pack.keep(chunks)
  }

  async file(bytes: Buffer, mode: number): Promise<Entry> {
    return { kind: 'file', mode, content: await this.keep(chunksOf(bytes), bytes.length) }
  }

  async found(file: WholeFile | null): Promise<FoundEntry> {
    return file ? { entry: await this.file(file.bytes, modeOf(file.stats)), stats: file.stats } : NOTHING
  }

  async find(path: string): Promise<FoundEntry> {
    await this.pace.step()
    const stats = statOf(path)
    if (!stats) return NOTHING
    if (stats.isDirectory()) return { entry: { kind: 'folder', mode: modeOf(stats) }, stats }
    if (stats.isSymbolicLink()) return { entry: { kind: 'link', target: targetOf(path) }, stats }
    if (!stats.isFile()) throw notAFile(path, stats)
    using file = openFile(path)
    const content = await this.keep(chunksAt(file.descriptor, 0, file.size), file.size)
    return { entry: { kind: 'file', mode: modeOf(file.stats), content }, stats: file.stats }
  }

  put(path: string, { entry: before, stats }: FoundEntry, after: Entry | null, implied?: boolean): void {
    // Replacing a file needs only its folder's permission, which would get round the file's own.
    if (before?.kind === 'file' && after && !isWritable(path)) {
      throw new Failure(
        'denied',
        `${path} is read-only. If it is meant to change, give it another mode with fs_manage first.`,
      )
    }
    if (after && !before) this.makeParents(path)
    if (after?.kind === 'folder') this.#folders.add(path)
    this.steps.push({ op: 'put', path, before, after, implied })
    this.stamps.set(path, stampOf(stats))
  }

  makeParents(path: string): void {
    const parent = dirname(path)
    if (this.#folders.has(parent) || statOf(parent)) return
    this.put(parent, NOTHING, { kind: 'folder', mode: this.newMode('folder') }, true)
  }
}
