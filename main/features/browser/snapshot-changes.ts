// Words the difference between two snapshots of one document.
import { diffArrays } from 'diff'
import { parentsOf, refsIn, withoutQuotes } from './snapshot-parts.ts'

/** This bounds the time that a comparison takes in main. */
const MOST_EDITS = 1000
const MOST_GONE_LINES = 3
const LONGEST_REMINDER = 80

/**
 * Each line starts with + if it is new, - if it has gone, ~ if its element has changed, and a space if it
 * only says where the next lines are. Null if the two have too little in common.
 */
export function changesBetween(before: readonly string[], after: readonly string[]): string[] | null {
  // The focus leaves an element at almost every step, which is no news.
  const parts = diffArrays(before.map(unfocused), after.map(unfocused), { maxEditLength: MOST_EDITS })
  if (!parts) return null
  const wasFocused = new Set(before.filter((line) => line !== unfocused(line)))
  const parents = parentsOf(after)
  const changes: string[] = []
  const told = new Set<number>()
  const gone = new Set(parts.flatMap(({ removed, value }) => (removed ? value : [])))
  const tell = (mark: string, at: number): void => {
    const parent = parents[at]
    if (mark === '+' && parent !== undefined && !told.has(parent)) tell(' ', parent)
    // Of a line that has only moved, as after a drag or a sort, the news is which line it now follows.
    if (mark === '+' && at > 0 && !told.has(at - 1) && gone.has(unfocused(after[at] ?? ''))) tell(' ', at - 1)
    told.add(at)
    changes.push(`${mark} ${mark === ' ' ? reminderOf(after[at]) : after[at]}`)
  }
  let at = 0
  for (const [index, { added, removed, value }] of parts.entries()) {
    // Lines that replace others directly follow them.
    const other = parts[removed ? index + 1 : index - 1]
    const otherKeys = new Set(
      removed || added ? (other?.added || other?.removed ? other.value : []).map(keyOf) : [],
    )
    const isChanged = (line: string): boolean => keyOf(line) !== undefined && otherKeys.has(keyOf(line))
    if (removed) {
      changes.push(...describeGone(value.filter((line) => !isChanged(line))))
      continue
    }
    for (const line of value) {
      if (added) tell(isChanged(line) ? '~' : '+', at)
      else if (after[at] !== line && !wasFocused.has(after[at] ?? '')) tell('~', at)
      at++
    }
  }
  return changes
}

function describeGone(lines: readonly string[]): string[] {
  if (lines.length <= MOST_GONE_LINES) return lines.map((line) => `- ${reminderOf(line)}`)
  return [
    `- ${lines.length} lines, from ${reminderOf(lines[0]?.trim())} to ${reminderOf(lines.at(-1)?.trim())}`,
  ]
}

/** Enough of a line that the client has seen to know it again. A cut closes the quote that it falls in. */
function reminderOf(line = ''): string {
  if (line.length <= LONGEST_REMINDER) return line
  const start = line.slice(0, LONGEST_REMINDER).toWellFormed().replace(/\\+$/, '')
  const isInQuote = withoutQuotes(start).replaceAll('""', '').includes('"')
  return `${start}…${isInQuote ? '"' : ''}`
}

function keyOf(line: string): string | undefined {
  return refsIn(line)[0]
}

function unfocused(line: string): string {
  return line.includes(' focused') ? line.replace(/("(?:[^"\\]|\\.)*")| focused\b/g, '$1') : line
}
