// The differences between two trees, and how they read.
import { dirname } from 'node:path'
import type { FileChange, LeftOut, Review } from '../../../preload/contract/checkpoints.ts'
import { sizeInWords } from '../../core/files/limits.ts'
import type { CheckpointStore, Entry } from './store.ts'

const MOST_CHANGES = 20_000
const MOST_LEFT_OUT = 2000

export interface Difference {
  path: string
  before: Exclude<Entry, { kind: 'left-out' }> | undefined
  after: Entry | undefined
}

/** A folder comes before what is in it. */
export interface Comparison {
  differences: Difference[]
  leftOut: LeftOut[]
}

export function isLossy({ after }: Difference): boolean {
  return after?.kind === 'left-out' && (after.why === 'large' || after.why === 'full')
}

function statusOf(before: Entry | undefined, after: Entry | undefined): FileChange['status'] {
  return before ? (after ? 'changed' : 'deleted') : 'added'
}

function isSame(before: Difference['before'], after: Entry | undefined): boolean {
  if (!before || before.kind !== after?.kind) return false
  if (before.kind === 'link') return before.hash === after.hash
  return before.mode === after.mode && (before.kind === 'folder' || before.hash === after.hash)
}

function looksSame(before: Entry | undefined, after: Entry | undefined): boolean {
  if (!before || !after || before.stamp !== after.stamp || before.mode !== after.mode) return false
  return !before.ctime || !after.ctime || before.ctime === after.ctime
}

export function compare(store: CheckpointStore, from: string, to: string): Comparison {
  const found: Comparison = { differences: [], leftOut: [] }
  const byName = (tree?: string): Map<string, Entry> =>
    new Map(store.tree(tree).map((each) => [each.name, each]))
  const treeOf = (entry?: Entry): string | undefined => (entry?.kind === 'folder' ? entry.hash : undefined)

  function walk(prefix: string, from?: string, to?: string): void {
    const old = byName(from)
    const fresh = from === to ? old : byName(to)
    for (const name of [...new Set([...old.keys(), ...fresh.keys()])].sort()) {
      const [path, before, after] = [prefix + name, old.get(name), fresh.get(name)]
      // What the checkpoint left out is never a difference: a restore would take it for new, and delete it.
      if (before?.kind === 'left-out') {
        const status = looksSame(before, after) ? null : statusOf(before, after)
        found.leftOut.push({ path, why: before.why, status })
        continue
      }
      const difference = { path, before, after }
      if (after?.kind === 'left-out' && (before ? after.why === 'private' : !isLossy(difference))) {
        const status = looksSame(before, after) ? null : statusOf(before, after)
        found.leftOut.push({ path, why: after.why, status })
        continue
      }
      if (!isSame(before, after)) found.differences.push(difference)
      const isClosed = after?.kind === 'left-out' && after.why === 'unreadable'
      if (!isClosed && (treeOf(before) || treeOf(after))) walk(`${path}/`, treeOf(before), treeOf(after))
    }
  }
  walk('', from, to)
  return found
}

function nounOf(entry: Entry, limit: number): string {
  if (entry.kind === 'link') return 'symbolic link'
  if (entry.kind !== 'left-out') return entry.kind
  if (entry.why === 'large') return `file of more than ${sizeInWords(limit)}`
  if (entry.why === 'full') return 'file for which there is no room'
  return entry.why === 'unreadable' ? 'path that cannot be read' : 'path that checkpoints leave out'
}

function noteOf({ before, after }: Difference, limit: number): string | null {
  if (before && after) {
    if (before.kind !== after.kind) return `Was a ${nounOf(before, limit)}, is now a ${nounOf(after, limit)}`
    if (before.mode !== after.mode) return `Mode ${before.mode.toString(8)} to ${after.mode.toString(8)}`
  }
  const entry = after ?? before
  if (!entry) return null
  if (entry.kind === 'file') return !before && entry.mode & 0o111 ? 'Executable' : null
  return `A ${nounOf(entry, limit)}`
}

export function toReview(
  { differences, leftOut }: Comparison,
  fileLimit: number,
): Omit<Review, 'keepsHistory'> {
  const parents = new Set(differences.map(({ path }) => dirname(path)))
  // A folder that came or went is told by its files.
  const told = differences.filter(({ path, before, after }) => (before && after) || !parents.has(path))
  const contentOf = (entry?: Entry): string | null =>
    entry?.kind === 'file' || entry?.kind === 'link' ? entry.hash : null
  // New files go last when there are too many, so that a flood of them cannot push an edit off the list.
  if (told.length > MOST_CHANGES) told.sort((a, b) => Number(!a.before) - Number(!b.before))
  const changes = told.slice(0, MOST_CHANGES).map((difference): FileChange => {
    const { path, before, after } = difference
    return {
      path,
      status: statusOf(before, after),
      note: noteOf(difference, fileLimit),
      before: after?.kind === 'left-out' ? null : contentOf(before),
      after: contentOf(after),
      isLossy: isLossy(difference),
    }
  })
  return {
    changes,
    changeCount: told.length,
    leftOut: leftOut.toSorted((a, b) => Number(!a.status) - Number(!b.status)).slice(0, MOST_LEFT_OUT),
    leftOutCount: leftOut.length,
  }
}
