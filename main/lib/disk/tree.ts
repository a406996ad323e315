// Lists folders and walks trees through checked descriptors. A symlink is an entry, never a way in.
import { type Dirent, opendirSync } from 'node:fs'
import { join } from 'node:path'
import { Failure } from '../../model/failure.ts'
import type { TimeSlicer } from './bytes.ts'
import { inFolder, statOfExisting } from './pinned.ts'

export const MAX_TREE_ENTRIES = 50_000

export type Kind = 'file' | 'folder' | 'link' | 'special'

export interface Node {
  path: string
  kind: Kind
}

export function kindOf(entry: Pick<Dirent, 'isFile' | 'isDirectory' | 'isSymbolicLink'>): Kind {
  if (entry.isFile()) return 'file'
  if (entry.isDirectory()) return 'folder'
  return entry.isSymbolicLink() ? 'link' : 'special'
}

/** A folder's entries by name. It stops reading at one more than MAX_TREE_ENTRIES. */
export async function childrenOf(folder: string, pace: TimeSlicer): Promise<Node[]> {
  const listing = inFolder(folder, (alias) => opendirSync(alias, { bufferSize: 256 }))
  const children: Node[] = []
  try {
    for (let entry = listing.readSync(); entry; entry = listing.readSync()) {
      if (children.push({ path: join(folder, entry.name), kind: kindOf(entry) }) > MAX_TREE_ENTRIES) break
      await pace.step()
    }
  } finally {
    listing.closeSync()
  }
  return children.sort((a, b) => (a.path < b.path ? -1 : 1))
}

/** `root` and what `admits` lets in below it, each folder before its entries. */
export async function walk(root: string, pace: TimeSlicer, admits: (node: Node) => boolean): Promise<Node[]> {
  const nodes: Node[] = [{ path: root, kind: kindOf(statOfExisting(root)) }]
  for (const { path, kind } of nodes) {
    if (kind !== 'folder') continue
    const children = await childrenOf(path, pace)
    if (nodes.length + children.length > MAX_TREE_ENTRIES) {
      throw new Failure(
        'too_large',
        `${root} holds more than ${MAX_TREE_ENTRIES} entries. Use the shell for it.`,
      )
    }
    for (const child of children) {
      if (admits(child)) nodes.push(child)
      await pace.step()
    }
  }
  return nodes
}
