// Picks from a snapshot's lines: one element, or what holds a search term.
import { showsText } from './protocol.ts'

/** A small group around a match is shown whole, since its buttons belong to what was found. */
const GROUP = /^ *(listitem|article|row|group)\b/
const MOST_GROUP_LINES = 12

/** A line without the page's own words, which are in quotes and could imitate a ref or a state. */
export function withoutQuotes(line: string): string {
  return line.replace(/"(?:[^"\\]|\\.)*"/g, '""')
}

export function refsIn(line: string): string[] {
  return withoutQuotes(line).match(/(?<=\[)e\d+(?=\])/g) ?? []
}

/** Null if no line has that ref. */
export function elementIn(lines: readonly string[], ref: string): string[] | null {
  const at = lines.findIndex((line) => line.includes(`[${ref}]`) && refsIn(line).includes(ref))
  return at < 0 ? null : lines.slice(at, endOf(lines, at)).map((line) => line.slice(depthOf(lines[at])))
}

/** The lines that hold the term in any case, each below the elements around it and its table's header. */
export function search(lines: readonly string[], term: string): { lines: string[]; matches: number } {
  const wanted = term.toLowerCase()
  const parents = parentsOf(lines)
  const headers = new Map<number | undefined, number>()
  const shown = new Set<number>()
  let matches = 0
  const showIfSmall = (at: number): void => {
    const end = endOf(lines, at, MOST_GROUP_LINES + 1)
    if (end - at <= MOST_GROUP_LINES) for (let each = at; each < end; each++) shown.add(each)
  }
  for (const [at, line] of lines.entries()) {
    const parent = parents[at]
    if (/^ *header\b/.test(line)) headers.set(parent, at)
    if (!showsText(line.toLowerCase(), wanted)) continue
    matches++
    showIfSmall(parent !== undefined && GROUP.test(lines[parent] ?? '') ? parent : at)
    shown.add(headers.get(parent) ?? at)
    for (let each: number | undefined = at; each !== undefined; each = parents[each]) shown.add(each)
  }
  return { lines: lines.filter((_, at) => shown.has(at)), matches }
}

/** For each line, the index of the line that it is indented under. */
export function parentsOf(lines: readonly string[]): (number | undefined)[] {
  const open: number[] = []
  return lines.map((line, at) => {
    while (open.length > 0 && depthOf(lines[open.at(-1) ?? 0]) >= depthOf(line)) open.pop()
    const parent = open.at(-1)
    open.push(at)
    return parent
  })
}

function endOf(lines: readonly string[], at: number, most = lines.length): number {
  let end = at + 1
  while (end < Math.min(lines.length, at + most) && depthOf(lines[end]) > depthOf(lines[at])) end++
  return end
}

function depthOf(line = ''): number {
  return line.length - line.trimStart().length
}
