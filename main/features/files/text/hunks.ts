// A parsed patch, and how its hunks are fitted to a file.

import { endOf, splitLines, withoutEnd } from '../../../core/files/lines.ts'
import { Failure } from '../../../model/failure.ts'
import { nearestText } from './nearest.ts'

export interface Hunk {
  header: string
  /** Where its old lines start, from 0, if the patch says. */
  start: number | null
  /** Lines that come before it in the file, such as its function's first. */
  anchors: string[]
  /** Each begins with a space, `-` or `+`. */
  lines: string[]
  isAtEnd: boolean
  /** Whether the file ends in a newline afterwards. Null leaves that as it is. */
  finalNewline: boolean | null
}

export interface FilePatch {
  /** Null for a new file. */
  from: string | null
  /** Null for a deletion. */
  to: string | null
  /** Without this, two names are two guesses at one file, as in `diff -u a.orig a`. */
  relation?: 'rename' | 'copy'
  executable?: boolean
  hunks: Hunk[]
}

export function newHunk(header: string, start: number | null = null): Hunk {
  return { header, start, anchors: [], lines: [], isAtEnd: false, finalNewline: null }
}

/** A diff carries the file's BOM and carriage returns inside its lines. */
function withoutBomOrReturn(line: string): string {
  return line.slice(1).replace(/^\ufeff|\r$/g, '')
}

function oldLinesOf(hunk: Hunk): string[] {
  return hunk.lines.filter((line) => line[0] !== '+').map(withoutBomOrReturn)
}

/** Exact places if there are any, or else those that differ in trailing whitespace. */
function placesOf(lines: readonly string[], wanted: readonly string[], taken: ReadonlySet<number>): number[] {
  for (const clean of [(line: string): string => line, (line: string): string => line.trimEnd()]) {
    const [have, want] = [lines.map(clean), wanted.map(clean)]
    const places: number[] = []
    for (let start = 0; start + want.length <= have.length; start++) {
      if (want.every((line, index) => have[start + index] === line && !taken.has(start + index)))
        places.push(start)
    }
    if (places.length > 0) return places
  }
  return []
}

interface HunkMatch {
  lines: readonly string[]
  removed: Set<number>
  /** Where the previous hunk ended. */
  cursor: number
  /** How far the previous hunk was from where it said. */
  drift: number
}

function fit(hunk: Hunk, { lines, removed, cursor, drift }: HunkMatch, title: string): number {
  const refuse = (why: string): Failure => new Failure('conflict', `No file was changed: ${title} ${why}`)
  const wanted = oldLinesOf(hunk)
  let earliest = 0
  for (const anchor of hunk.anchors) {
    const find = (test: (line: string) => boolean, from: number): number =>
      lines.findIndex((line, index) => index >= from && test(line))
    const found = [Math.max(cursor, earliest), earliest]
      .flatMap((from) => [
        find((line) => line.trim() === anchor, from),
        find((line) => line.includes(anchor), from),
      ])
      .find((index) => index >= 0)
    if (found === undefined) throw refuse(`follows a line that is not there. ${nearestText(lines, [anchor])}`)
    earliest = found
  }
  if (wanted.length === 0) {
    if (hunk.start === null) return hunk.anchors.length > 0 && !hunk.isAtEnd ? earliest + 1 : lines.length
    if (hunk.start + drift > lines.length)
      throw refuse(`starts past the last line, which is ${lines.length}.`)
    return Math.max(0, hunk.start + drift)
  }

  const places = placesOf(lines, wanted, removed).filter(
    (place) => place >= earliest && (!hunk.isAtEnd || place + wanted.length === lines.length),
  )
  if (places.length === 0) throw refuse(`does not fit. ${nearestText(lines, wanted)}`)
  if (hunk.start !== null) {
    const stated = hunk.start + drift
    return places.reduce((best, place) => (Math.abs(place - stated) < Math.abs(best - stated) ? place : best))
  }
  const ahead = places.filter((place) => place >= cursor)
  const [first = 0, ...others] = ahead.length > 0 ? ahead : places
  if (others.length > 0 && hunk.anchors.length === 0) {
    const where = [first, ...others.slice(0, 9)].map((place) => place + 1).join(', ')
    throw refuse(`fits at lines ${where}. Give it more context, or name its function after @@.`)
  }
  return first
}

export function applyHunks(text: string, hunks: readonly Hunk[], name: string): string {
  const original = splitLines(text)
  const fitting: HunkMatch = { lines: original.map(withoutEnd), removed: new Set(), cursor: 0, drift: 0 }
  const added = new Map<number, string[]>()
  const endNear = (index: number): string =>
    [index, index - 1, index - 2].map((near) => endOf(original[near] ?? '')).find(Boolean) ?? ''
  let finalNewline = text === '' || text.endsWith('\n')

  hunks.forEach((hunk, number) => {
    const start = fit(hunk, fitting, `hunk ${number + 1} of ${name} (${hunk.header.slice(0, 100)})`)
    let index = start
    for (const line of hunk.lines) {
      if (line[0] === '+') {
        // Only a file with no line end to go by takes the patch's own.
        const end = endNear(Math.max(0, index - 1)) || (line.endsWith('\r') ? '\r\n' : '\n')
        const here = added.get(index) ?? []
        here.push((text === '' ? line.slice(1).replace(/\r$/, '') : withoutBomOrReturn(line)) + end)
        added.set(index, here)
      } else if (line[0] === '-') fitting.removed.add(index++)
      else index++
    }
    fitting.cursor = index
    if (hunk.start !== null) fitting.drift = start - hunk.start
    if (index === original.length) finalNewline = hunk.finalNewline ?? finalNewline
  })

  const result = original
    .map((line, index) => (endOf(line) ? line : line + (endNear(index) || '\n')))
    .flatMap((line, index) => [...(added.get(index) ?? []), ...(fitting.removed.has(index) ? [] : [line])])
    .concat(added.get(original.length) ?? [])
    .join('')
  return finalNewline ? result : withoutEnd(result)
}
