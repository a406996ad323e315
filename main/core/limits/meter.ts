// The addon built from native/meter.

import { statfs } from 'node:fs/promises'
import { join } from 'node:path'
import pLimit from 'p-limit'

export interface DeletedFile {
  /** The same for every descriptor of one file. */
  id: string
  device: number
  bytes: number
  isInMemory: boolean
}

export interface ProcessUse {
  /** The one of the given roots that it descends from. */
  root: number
  pid: number
  parent: number
  /** Its id as its keeper sees it. */
  innerPid: number
  tasks: number
  memoryBytes: number
  /** Only a change in it has a meaning. */
  cpuTime: number
  /** Those that it holds open. They take room, and no folder lists them. */
  deletedFiles: DeletedFile[]
}

type FileRow = [device: number, inode: number, bytes: number, isInMemory: number]
type Row = [number, number, number, number, number, number, number, ...FileRow[]]

interface Addon {
  processes(roots: string, isExact: boolean): Promise<string>
  folder(path: string): Promise<string>
  capTasks(pid: number, most: number): number
}

export class Meter {
  readonly #nativeFolder: string
  #loaded: Addon | null = null
  readonly #walks = pLimit(1)

  constructor(nativeFolder: string) {
    this.#nativeFolder = nativeFolder
  }

  /** Unless `isExact`, memory that processes share is counted once for each, which is much quicker. */
  async processes(roots: readonly number[], isExact = false): Promise<ProcessUse[]> {
    if (roots.length === 0) return []
    const rows: Row[] = JSON.parse(await this.#addon.processes(roots.join(' '), isExact))
    return rows.map(([root, pid, parent, innerPid, tasks, memoryBytes, cpuTime, ...files]) => ({
      ...{ root, pid, parent, innerPid, tasks, memoryBytes, cpuTime },
      deletedFiles: files.map(([device, inode, bytes, isInMemory]) => ({
        ...{ id: `${device}:${inode}`, device, bytes },
        isInMemory: isInMemory === 1,
      })),
    }))
  }

  /** What the /dev/shm of these Linux sandboxes hold. The first process of each shows its file system. */
  async sharedMemoryBytes(roots: readonly number[]): Promise<number> {
    const keepers = (await this.processes(roots)).filter(({ innerPid }) => innerPid === 1)
    const sizes = keepers.map(({ pid }) =>
      statfs(`/proc/${pid}/root/dev`).then(
        ({ blocks, bfree, bsize }) => (blocks - bfree) * bsize,
        // The sandbox has just ended.
        () => 0,
      ),
    )
    return sum(await Promise.all(sizes))
  }

  /** One folder is walked at a time, so that large stores cannot occupy all of Node's threads. */
  folderBytes(path: string): Promise<number> {
    return this.#walks(() => this.#addon.folder(path).then(Number))
  }

  /** Sets RLIMIT_NPROC for the process and its later children, and tells whether that worked. */
  capTasks(pid: number, most: number): boolean {
    return this.#addon.capTasks(pid, most) === 0
  }

  get #addon(): Addon {
    if (this.#loaded) return this.#loaded
    const addon = { exports: {} }
    process.dlopen(addon, join(this.#nativeFolder, 'meter.node'))
    this.#loaded = addon.exports as Addon
    return this.#loaded
  }
}

/** Counts a file once, however many processes hold it. */
export function deletedBytes(
  processes: readonly ProcessUse[],
  isMeant: (file: DeletedFile) => boolean,
): number {
  const files = processes.flatMap(({ deletedFiles }) => deletedFiles.filter(isMeant))
  return sum([...new Map(files.map(({ id, bytes }) => [id, bytes])).values()])
}

export function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, each) => total + each, 0)
}
