// A tree that is edited in memory. An undo is worked out in one before anything on the disk is touched.
import { basename, dirname } from 'node:path'
import { type Entry, foldersAbove, treeOf } from './entry.ts'
import type { Objects } from './objects.ts'

const FOLDER_MODE = 0o755

interface Node {
  entries: Map<string, Entry>
  opened: Map<string, Node>
}

export class Draft {
  readonly objects: Objects
  readonly #root: Node

  constructor(objects: Objects, tree: string | undefined) {
    this.objects = objects
    this.#root = this.#load(tree)
  }

  /** The hash of a folder may be out of date. `commit` gives the present one. */
  get(path: string): Entry | undefined {
    return this.#open(dirname(path))?.entries.get(basename(path))
  }

  names(folder: string): string[] {
    return [...(this.#open(folder)?.entries.keys() ?? [])]
  }

  /** The content of a file, or undefined if there is no copy of one. */
  read(path: string): Buffer | undefined {
    const entry = this.get(path)
    return entry?.kind === 'file' ? this.objects.get(entry.hash) : undefined
  }

  /** The path above this one that is not a folder with a copy, if there is one. */
  obstacleTo(path: string): string | undefined {
    return foldersAbove(path).find((folder) => (this.get(folder)?.kind ?? 'folder') !== 'folder')
  }

  /** It makes the folders that are missing, and a folder brings along all that it holds. */
  set(path: string, entry: Entry | undefined): void {
    const [folder, name] = [dirname(path), basename(path)]
    if (entry && !this.#open(folder)) this.setFolder(folder, FOLDER_MODE)
    const node = this.#open(folder)
    node?.opened.delete(name)
    if (entry) node?.entries.set(name, { ...entry, name })
    else node?.entries.delete(name)
  }

  /** Makes an empty folder, or sets the mode of the one that is there. */
  setFolder(path: string, mode: number): void {
    const present = this.get(path)
    if (present?.kind === 'folder') this.#open(dirname(path))?.entries.set(present.name, { ...present, mode })
    else
      this.set(path, { name: '', mode, stamp: '', ctime: 0, kind: 'folder', hash: this.objects.putTree([]) })
  }

  write(path: string, bytes: Buffer, mode = this.get(path)?.mode ?? 0o644): void {
    this.set(path, { name: '', mode, stamp: '', ctime: 0, kind: 'file', hash: this.objects.put(bytes) })
  }

  /** Stores the tree, or that of one of its folders, and gives the hash. */
  commit(folder = '.'): string {
    return this.#store(this.#open(folder) ?? this.#load(undefined))
  }

  #store({ entries, opened }: Node): string {
    return this.objects.putTree(
      [...entries.values()].map((entry) => {
        const inner = opened.get(entry.name)
        return inner && entry.kind === 'folder' ? { ...entry, hash: this.#store(inner) } : entry
      }),
    )
  }

  #load(tree: string | undefined): Node {
    return { entries: new Map(this.objects.tree(tree).map((each) => [each.name, each])), opened: new Map() }
  }

  #open(folder: string): Node | undefined {
    if (folder === '.') return this.#root
    const parent = this.#open(dirname(folder))
    const name = basename(folder)
    const tree = treeOf(parent?.entries.get(name))
    if (parent && tree && !parent.opened.has(name)) parent.opened.set(name, this.#load(tree))
    return parent?.opened.get(name)
  }
}
