// Draws up the steps of each fs_manage action.

import { MAX_CHANGE_BYTES } from '../../../core/files/limits.ts'
import { modeOf, stampOf, statOf, statOfExisting } from '../../../lib/disk/pinned.ts'
import type { Node } from '../../../lib/disk/tree.ts'
import { Failure } from '../../../model/failure.ts'
import { type ChangeDraft, type FoundEntry, NOTHING } from '../changes/draft.ts'
import { hashOfFile } from '../changes/entries.ts'
import { applyMode } from './mode.ts'

export function assertFree(path: string): void {
  const stats = statOf(path)
  if (!stats) return
  const next = stats.isDirectory()
    ? 'To put something into it, end "to" with a slash.'
    : 'Choose another name, or delete it first.'
  throw new Failure('conflict', `${path} already exists, and nothing was changed. ${next}`)
}

export function drawMkdir(draft: ChangeDraft, path: string): void {
  if (statOf(path)?.isDirectory()) return
  assertFree(path)
  draft.put(path, NOTHING, { kind: 'folder', mode: draft.newMode('folder') })
}

export function drawChmod(draft: ChangeDraft, path: string, mode: string): void {
  const stats = statOfExisting(path)
  const before = modeOf(stats)
  const after = applyMode(before, mode, draft.newMode('folder'))
  if (after !== before) draft.steps.push({ op: 'mode', path, before, after })
  draft.stamps.set(path, stampOf(stats))
}

export async function drawRename(draft: ChangeDraft, path: string, to: string): Promise<void> {
  const stats = statOfExisting(path)
  // Moving a file needs no right to read it.
  const hash =
    stats.isFile() && stats.size <= MAX_CHANGE_BYTES
      ? await hashOfFile(path).catch(() => undefined)
      : undefined
  draft.makeParents(to)
  draft.steps.push({ op: 'move', path, to, isFolder: stats.isDirectory(), hash })
  draft.stamps.set(path, stampOf(stats))
}

/** Copies a tree to `to`, removes it, or both, which is a move between file systems. */
export async function drawTransfer(
  draft: ChangeDraft,
  nodes: readonly Node[],
  to: string | undefined,
  removes: boolean,
): Promise<void> {
  const root = nodes[0]?.path ?? ''
  const found: [string, FoundEntry][] = []
  for (const { path } of nodes) {
    const one = await draft.find(path)
    if (!one.entry) {
      const why = path.includes('\ufffd')
        ? 'has a name that is not UTF-8. Use the shell for it.'
        : 'went meanwhile. Call again.'
      throw new Failure('conflict', `Nothing was changed: ${path} ${why}`)
    }
    found.push([path, one])
    if (to) draft.put(to + path.slice(root.length), NOTHING, one.entry)
  }
  if (removes) for (const [path, one] of found.toReversed()) draft.put(path, one, null)
}
