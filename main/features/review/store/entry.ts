// An entry of a stored tree.
import { dirname } from 'node:path'
import type { Omission } from '../../../../preload/contract/timeline.ts'

interface Base {
  name: string
  mode: number
  /** The inode, size and time of modification. A folder's is empty. */
  stamp: string
  /** It is 0 if it was too recent to tell a later change by. */
  ctime: number
  /** What a rename keeps. Folders, large files and all that is left out have one. */
  id?: string | undefined
}

export type Kept = Base & { kind: 'file' | 'link' | 'folder'; hash: string; isIgnored?: true }
export type Entry = Kept | (Base & { kind: 'left-out'; why: Omission })

export function treeOf(entry: Entry | undefined): string | undefined {
  return entry?.kind === 'folder' ? entry.hash : undefined
}

export function contentOf(entry: Entry | undefined): string | null {
  return entry?.kind === 'file' || entry?.kind === 'link' ? entry.hash : null
}

/** Whether the two hold the same, not counting what is inside a folder. Without a copy, the stamps decide. */
export function isSame(one: Entry | undefined, other: Entry | undefined): boolean {
  if (!one || !other) return one === other
  if (one.kind === 'left-out' || other.kind === 'left-out') {
    if (one.stamp !== other.stamp || one.mode !== other.mode) return false
    if (one.stamp === '') return !one.id || !other.id || one.id === other.id
    return !one.ctime || !other.ctime || one.ctime === other.ctime
  }
  if (one.kind !== other.kind) return false
  if (one.kind === 'link') return one.hash === other.hash
  return one.mode === other.mode && (one.kind === 'folder' || one.hash === other.hash)
}

/** Of a path within a project, the nearest first. */
export function foldersAbove(path: string): string[] {
  const parent = dirname(path)
  return parent === '.' ? [] : [parent, ...foldersAbove(parent)]
}
