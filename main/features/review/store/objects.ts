// Content and folder trees by their hash, so that all states share what they have in common. Large content
// lies in files beside the database, as reflinks where the file system has them. A hard link would not do,
// because a client could then write into the copy.
import { createHash, hash } from 'node:crypto'
import {
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  statfsSync,
} from 'node:fs'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import { LRUCache } from 'lru-cache'
import { Failure } from '../../../model/failure.ts'
import type { Database } from './database.ts'
import { type Entry, treeOf } from './entry.ts'

const MOST_INLINE_BYTES = 2 * 1024 * 1024
/** A large copy leaves this much of the disk free. */
const SPARE_BYTES = 512 * 1024 * 1024
/** A longer tree is stored in parts of about this many entries, so that a change rewrites only one part. */
const PART_ENTRIES = 64

type StoredTree = Entry[] | { parts: string[] }

export function hashOf(bytes: Buffer | string): string {
  return hash('sha256', bytes, 'base64url')
}

/** No more than `size`, however the file has grown since. */
function readStart(descriptor: number, size: number, position = 0): Buffer {
  const bytes = Buffer.allocUnsafe(size)
  let filled = 0
  for (let count = 1; count > 0 && filled < size; filled += count)
    count = readSync(descriptor, bytes, filled, size - filled, position + filled)
  return bytes.subarray(0, filled)
}

function* chunksOf(path: string): Generator<Buffer> {
  const descriptor = openSync(path, 'r')
  try {
    for (let position = 0; ; position += MOST_INLINE_BYTES) {
      const chunk = readStart(descriptor, MOST_INLINE_BYTES, position)
      if (chunk.length === 0) return
      yield chunk
    }
  } finally {
    closeSync(descriptor)
  }
}

export class Objects {
  readonly #database: Database
  readonly #folder: string
  readonly #trees = new LRUCache<string, readonly Entry[]>({
    maxSize: 100_000,
    sizeCalculation: (entries) => entries.length + 1,
  })
  /** The stored part that an entry was last seen to begin, which spares encoding an unchanged part again. */
  #parts = new WeakMap<Entry, { entries: readonly Entry[]; hash: string }>()

  constructor(database: Database, folder: string) {
    this.#database = database
    this.#folder = folder
  }

  /** Call it when stored objects have gone, as after a rollback. */
  forgetCached(): void {
    this.#trees.clear()
    this.#parts = new WeakMap()
  }

  put(bytes: Buffer): string {
    return this.#put(bytes).hash
  }

  /** Null if the disk has no room for a large file. */
  putFile(descriptor: number, size: number): { hash: string; isNew: boolean } | null {
    if (size <= MOST_INLINE_BYTES) return this.#put(readStart(descriptor, size))
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 })
    const { bavail, bsize } = statfsSync(this.#folder)
    if (bavail * bsize < size + SPARE_BYTES) return null
    const draft = join(this.#folder, 'draft')
    rmSync(draft, { force: true })
    copyFileSync(`/dev/fd/${descriptor}`, draft, constants.COPYFILE_FICLONE)
    const hashing = createHash('sha256')
    for (const chunk of chunksOf(draft)) hashing.update(chunk)
    const hash = hashing.digest('base64url')
    const isNew = !existsSync(join(this.#folder, hash))
    if (isNew) {
      const copy = openSync(draft, 'r')
      fsyncSync(copy)
      closeSync(copy)
      renameSync(draft, join(this.#folder, hash))
    } else rmSync(draft)
    this.#database.sql('INSERT OR IGNORE INTO files VALUES (?, ?)').run(hash, size)
    return { hash, isNew }
  }

  /** Throws after the last chunk if the copy is damaged. */
  *read(hash: string): Generator<Buffer> {
    const row = this.#database.sql('SELECT bytes FROM objects WHERE hash = ?').get(hash)
    if (!row && this.sizeOf(hash) === undefined)
      throw new Failure('not_found', 'That version is no longer stored. Refresh the changes.')
    const hashing = createHash('sha256')
    const chunks = row ? [Buffer.from((row.bytes ?? []) as Uint8Array)] : chunksOf(join(this.#folder, hash))
    for (const chunk of chunks) {
      hashing.update(chunk)
      yield chunk
    }
    if (hashing.digest('base64url') !== hash)
      throw new Failure(
        'unavailable',
        'The stored copy is damaged. Move checkpoints.db away to start afresh.',
      )
  }

  get(hash: string): Buffer {
    return Buffer.concat([...this.read(hash)])
  }

  sizeOf(hash: string): number | undefined {
    const sizes =
      'SELECT length(bytes) AS size FROM objects WHERE hash = :hash UNION SELECT size FROM files WHERE hash = :hash'
    return this.#database.sql(sizes).get({ hash })?.size as number | undefined
  }

  /** It sorts the entries by name. */
  putTree(entries: Entry[]): string {
    entries.sort((a, b) => (a.name < b.name ? -1 : 1))
    const hash = entries.length > 2 * PART_ENTRIES ? this.#putInParts(entries) : this.#putJson(entries)
    this.#trees.set(hash, entries)
    return hash
  }

  tree(hash: string | undefined): readonly Entry[] {
    if (!hash) return []
    const cached = this.#trees.get(hash)
    if (cached) return cached
    const stored = this.#stored(hash)
    const entries = Array.isArray(stored) ? stored : stored.parts.flatMap((part) => this.tree(part))
    this.#trees.set(hash, entries)
    return entries
  }

  find(tree: string | undefined, path: string): Entry | undefined {
    let found: Entry | undefined
    let within = tree
    for (const name of path.split('/')) {
      found = this.tree(within).find((entry) => entry.name === name)
      within = treeOf(found)
    }
    return found
  }

  /** Deletes all that these trees do not need. */
  keepOnly(roots: Iterable<string>): void {
    // A file can hold the very bytes of a tree, so being needed does not mean having been walked.
    const trees = new Set(roots)
    const contents = new Set<string>()
    for (const tree of trees) {
      const stored = this.#stored(tree)
      if (!Array.isArray(stored)) for (const part of stored.parts) trees.add(part)
      else
        for (const entry of stored)
          if (entry.kind !== 'left-out') (entry.kind === 'folder' ? trees : contents).add(entry.hash)
    }
    const needed = JSON.stringify([...trees, ...contents])
    this.#database.atomically(() => {
      for (const table of ['objects', 'files'])
        this.#database
          .sql(`DELETE FROM ${table} WHERE hash NOT IN (SELECT value FROM json_each(?))`)
          .run(needed)
    })
    this.forgetCached()
    // The files go only once no power cut can bring back a step that needs them.
    this.#database.flush()
    for (const name of existsSync(this.#folder) ? readdirSync(this.#folder) : [])
      if (!contents.has(name)) rmSync(join(this.#folder, name))
  }

  get bytes(): number {
    const inFiles = this.#database.sql('SELECT total(size) AS size FROM files').get()?.size as number
    return this.#database.pragma('page_count') * this.#database.pragma('page_size') + inFiles
  }

  #put(bytes: Buffer): { hash: string; isNew: boolean } {
    const hash = hashOf(bytes)
    const { changes } = this.#database.sql('INSERT OR IGNORE INTO objects VALUES (?, ?)').run(hash, bytes)
    return { hash, isNew: changes > 0 }
  }

  #putJson(tree: StoredTree): string {
    return this.put(Buffer.from(JSON.stringify(tree)))
  }

  #stored(hash: string): StoredTree {
    return JSON.parse(this.get(hash).toString())
  }

  /** The names decide where a part ends, so a new entry does not shift the parts after it. */
  #putInParts(all: readonly Entry[]): string {
    const parts: string[] = []
    for (let start = 0, first = all[0]; first; first = all[start]) {
      let part = this.#parts.get(first)
      if (!part?.entries.every((entry, index) => entry === all[start + index])) {
        let end = start + 1
        while (end < all.length && crc32(all[end]?.name ?? '') % PART_ENTRIES !== 0) end++
        const entries = all.slice(start, end)
        part = { entries, hash: this.#putJson(entries) }
        this.#parts.set(first, part)
      }
      parts.push(part.hash)
      start += part.entries.length
    }
    return this.#putJson({ parts })
  }
}
