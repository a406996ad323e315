// The paths that git tracks, which a checkpoint keeps even where a rule ignores them. They are read from
// the index itself, since running git in a folder can run whatever that folder configures.
import { readFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { openFile } from '../../lib/disk/pinned.ts'
import { hashOf } from './store.ts'

const MAX_INDEX_BYTES = 64 * 1024 * 1024
const HEADER_BYTES = 12
/** After an entry's times, ids, size and SHA-1. */
const FLAGS_AT = 60
const EXTENDED = 0x4000
const NAME_LENGTH = 0xfff

/** The names in an index of version 2 or 3, each ended by a NUL. Any other index gives none. */
function namesIn(index: Buffer): Buffer {
  const names = Buffer.alloc(index.length)
  let filled = 0
  let start = HEADER_BYTES
  for (let left = index.readUInt32BE(4) <= 3 ? index.readUInt32BE(8) : 0; left > 0; left--) {
    const flags = index.readUInt16BE(start + FLAGS_AT)
    const from = start + FLAGS_AT + (flags & EXTENDED ? 4 : 2)
    const end = from + (flags & NAME_LENGTH)
    if (end === from || index[end] !== 0) return Buffer.alloc(0)
    // Several times faster than a call of `copy` for each short name.
    for (let at = from; at <= end; at++) names[filled++] = index[at] ?? 0
    start += (end - start + 8) & ~7
  }
  return names.subarray(0, filled)
}

export function readTracked(root: string): Buffer {
  try {
    using file = openFile(join(root, '.git/index'))
    return file.size > MAX_INDEX_BYTES ? Buffer.alloc(0) : namesIn(readFileSync(file.descriptor))
  } catch {
    return Buffer.alloc(0)
  }
}

export class TrackedPaths {
  readonly digest: string
  readonly #root: string
  readonly #names: Buffer
  #paths: Set<string> | undefined

  constructor(root: string, names: Buffer) {
    this.digest = hashOf(names)
    this.#root = root
    this.#names = names
  }

  /** Whether git tracks this path or anything below it. */
  has(path: string): boolean {
    if (!this.#paths) {
      this.#paths = new Set(['.'])
      for (const name of this.#names.toString().split('\0'))
        for (let each = name; each !== '/' && !this.#paths.has(each); each = dirname(each))
          this.#paths.add(each)
    }
    return this.#paths.has(relative(this.#root, path))
  }
}
