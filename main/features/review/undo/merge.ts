// Takes a change out of a file that has changed again since. Lines are bytes here, so that no encoding and no
// line ending is ever converted.
import { diff3Merge } from 'node-diff3'
import type { UndoOrder } from '../../../../preload/contract/timeline.ts'
import { splitLines } from '../../../core/files/lines.ts'

/** The comparison tries every pair of equal lines, and other clients wait for this thread. */
const MOST_PAIRS = 3_000_000
const MOST_SHOWN_CHARS = 8000

export function isText(bytes: Buffer): boolean {
  return !bytes.includes(0)
}

function linesOf(bytes: Buffer): string[] {
  return splitLines(bytes.toString('latin1'))
}

function bytesOf(lines: readonly string[]): Buffer {
  return Buffer.from(lines.join(''), 'latin1')
}

function pairsAmong(lines: readonly string[]): number {
  return [...Map.groupBy(lines, (line) => line).values()].reduce((sum, { length }) => sum + length ** 2, 0)
}

/** Gives the merged content, or else the lines that both changed, which are null if it could not compare. */
export function mergeOut(before: Buffer, after: Buffer, current: Buffer): Buffer | { lines: string | null } {
  if (![before, after, current].every(isText)) return { lines: null }
  const sides = [current, after, before].map(linesOf) as [string[], string[], string[]]
  if (sides.some((lines) => pairsAmong(lines) > MOST_PAIRS)) return { lines: null }
  // The library keys a plain object by line, where a line such as `__proto__` would go astray.
  const [ours, base, theirs] = sides.map((lines) => lines.map((line) => ` ${line}`)) as typeof sides
  const plain = (lines: readonly string[] = []): Buffer => bytesOf(lines.map((line) => line.slice(1)))
  const regions = diff3Merge(ours, base, theirs, { excludeFalseConflicts: true })
  const conflicts = regions.flatMap(({ conflict }) => conflict ?? [])
  if (conflicts.length === 0) return plain(regions.flatMap(({ ok }) => ok ?? []))
  const shown = (lines: readonly string[]): string =>
    plain(lines)
      .toString()
      .replace(/[^\n]$/, '$&\n')
  const marked = conflicts.map(({ a, b }) => `<<<<<<< now\n${shown(a)}=======\n${shown(b)}>>>>>>> before\n`)
  return { lines: marked.join('\n').slice(0, MOST_SHOWN_CHARS) }
}

/** Puts one hunk's lines of `before` in the place of its lines of `current`. */
export function revertHunk(before: Buffer, current: Buffer, hunk: NonNullable<UndoOrder['hunk']>): Buffer {
  const startOf = ([line]: [number, number]): number => Math.max(0, line - 1)
  const old = linesOf(before).slice(startOf(hunk.before), startOf(hunk.before) + hunk.before[1])
  const lines = linesOf(current)
  const start = startOf(hunk.after)
  return bytesOf([...lines.slice(0, start), ...old, ...lines.slice(start + hunk.after[1])])
}
