// The JavaScript side of native/listing.
import { isUtf8 } from 'node:buffer'
import { lstatSync, type Stats } from 'node:fs'
import { join } from 'node:path'
import { getSystemErrorName } from 'node:util'
import { inFolder } from '../../../lib/disk/pinned.ts'
import { systemError } from '../../../lib/disk/system.ts'

export interface Listed extends Pick<Stats, 'mode' | 'size' | 'ino' | 'mtimeMs' | 'ctimeMs' | 'birthtimeMs'> {
  name: string
  /** If not, `name` only describes it. */
  isNameUtf8: boolean
}

/** Only Linux has the functions for a queue. They give minus errno if they fail. */
export interface ListingAddon {
  list(path: string): Buffer | number
  openQueue?(): number
  watch(queue: number, path: string): number
  waiting(queue: number): number
}

const FIELDS_BYTES = 48

export function loadListingAddon(nativeFolder: string): ListingAddon {
  const addon = { exports: {} as ListingAddon }
  process.dlopen(addon, join(nativeFolder, 'listing.node'))
  return addon.exports
}

export function listAll(addon: ListingAddon, folder: string): Listed[] {
  const listing = inFolder(folder, (alias) => {
    const result = addon.list(alias)
    if (typeof result === 'number') throw systemError(getSystemErrorName(-result))
    return result
  })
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
      birthtimeMs: field(5),
    })
    start = end + 1
  }
  return all
}

/** Those of these entries that exist. */
export function listSome(folder: string, names: Iterable<string>): Listed[] {
  return inFolder(folder, (alias) =>
    [...names].flatMap((name) => {
      const stats = lstatSync(`${alias}/${name}`, { throwIfNoEntry: false })
      if (!stats) return []
      const { mode, size, ino, mtimeMs, ctimeMs, birthtimeMs } = stats
      return { name, isNameUtf8: true, mode, size, ino, mtimeMs, ctimeMs, birthtimeMs }
    }),
  )
}

export function stampOf({ ino, size, mtimeMs }: Pick<Stats, 'ino' | 'size' | 'mtimeMs'>): string {
  return `${ino} ${size} ${mtimeMs}`
}

/** Survives a rename. Inode numbers are used again at once, so the time of birth is part of it. */
export function identityOf({ ino, birthtimeMs }: Pick<Stats, 'ino' | 'birthtimeMs'>): string {
  return `${ino} ${birthtimeMs}`
}
