// The JavaScript side of native/listing.
import { isUtf8 } from 'node:buffer'
import type { Stats } from 'node:fs'
import { join } from 'node:path'
import { getSystemErrorName } from 'node:util'
import { inFolder } from '../../lib/disk/pinned.ts'
import { systemError } from '../../lib/disk/system.ts'

export interface Listed extends Pick<Stats, 'mode' | 'size' | 'ino' | 'mtimeMs' | 'ctimeMs'> {
  name: string
  /** If not, `name` only describes it. */
  isNameUtf8: boolean
}

/** Gives bytes that stay the same for as long as nothing directly in the folder changes. */
export type Lister = (folder: string) => Buffer

const FIELDS_BYTES = 40

export function loadLister(nativeFolder: string): Lister {
  const addon = { exports: {} as { list(path: string): Buffer | number } }
  process.dlopen(addon, join(nativeFolder, 'listing.node'))
  return (folder) =>
    inFolder(folder, (alias) => {
      const listing = addon.exports.list(alias)
      if (typeof listing === 'number') throw systemError(getSystemErrorName(-listing))
      return listing
    })
}

export function parseListing(listing: Buffer): Listed[] {
  const all: Listed[] = []
  for (let start = 0; start < listing.length; ) {
    const field = (index: number): number => listing.readDoubleLE(start + index * 8)
    const end = listing.indexOf(0, start + FIELDS_BYTES)
    const bytes = listing.subarray(start + FIELDS_BYTES, end)
    const isNameUtf8 = isUtf8(bytes)
    all.push({
      name: isNameUtf8 ? bytes.toString() : `${bytes} (${bytes.toString('hex')})`,
      isNameUtf8,
      mode: field(0),
      size: field(1),
      ino: field(2),
      mtimeMs: field(3),
      ctimeMs: field(4),
    })
    start = end + 1
  }
  return all.sort((a, b) => (a.name < b.name ? -1 : 1))
}

export function stampOf({ ino, size, mtimeMs }: Pick<Stats, 'ino' | 'size' | 'mtimeMs'>): string {
  return `${ino} ${size} ${mtimeMs}`
}
