// Finds what a client probably meant when its text is not in the file.
import { clip } from '../../../core/files/encoding.ts'
import { numbered, withoutEnd } from '../../../core/files/lines.ts'

const MAX_SHOWN_LINES = 30
const MAX_LINE_CHARS = 300
const MIN_LIKENESS = 0.35

function pairsOf(line: string): Set<string> {
  const start = line.trim().slice(0, MAX_LINE_CHARS).toLowerCase()
  return new Set(Array.from({ length: start.length - 1 }, (_, index) => start.slice(index, index + 2)))
}

/** The start at which most lines agree, whitespace aside. A longer line counts for more. */
function byWholeLines(lines: readonly string[], wanted: readonly string[]): number | undefined {
  const places = new Map(wanted.map((line, index) => [line.trim(), index]))
  const votes = new Map<number, number>()
  let best: number | undefined
  let most = 3
  lines.forEach((line, index) => {
    const place = places.get(line.trim())
    if (place === undefined) return
    const total = (votes.get(index - place) ?? 0) + line.trim().length
    votes.set(index - place, total)
    if (total > most) [best, most] = [index - place, total]
  })
  return best
}

/** The start at which the longest wanted line finds its likest. */
function byLikeness(lines: readonly string[], wanted: readonly string[]): number | undefined {
  const longest = wanted.reduce((a, b) => (b.trim().length > a.trim().length ? b : a), '')
  const pairs = pairsOf(longest)
  let best: number | undefined
  let most = MIN_LIKENESS
  lines.forEach((line, index) => {
    const own = pairsOf(line)
    const shared = own.intersection(pairs).size
    // Mostly how much of the wanted text is there, since that may be only a part of its line.
    const likeness = shared / (0.8 * pairs.size + 0.2 * own.size)
    if (likeness > most) [best, most] = [index, likeness]
  })
  return best === undefined ? undefined : best - wanted.indexOf(longest)
}

/** Ends an error message. */
export function nearestText(lines: readonly string[], wanted: readonly string[]): string {
  const found = byWholeLines(lines, wanted) ?? byLikeness(lines, wanted)
  if (found === undefined) return 'Nothing in the file is like it. Read the file again.'
  const start = Math.max(0, found)
  const near = lines.slice(start, start + wanted.length).map(withoutEnd)
  const squeeze = (some: readonly string[]): string => some.join('').replace(/\s+/g, '')
  const hint = squeeze(near) === squeeze(wanted) ? ', which differs only in whitespace' : ''
  // In a long passage, show the part where it first differs.
  const differs = near.findIndex((line, index) => line !== withoutEnd(wanted[index] ?? ''))
  const skipped = near.length > MAX_SHOWN_LINES ? Math.max(0, differs - 3) : 0
  const shown = near.slice(skipped, skipped + MAX_SHOWN_LINES).map((line) => clip(line, MAX_LINE_CHARS))
  return `The nearest text${hint}:\n${numbered(shown, start + skipped + 1)}`
}
