// Replaces text, whichever line ends the file has, and keeps those line ends.

import { MAX_TEXT_BYTES, sizeInWords } from '../../../core/files/limits.ts'
import { splitLines, withLf } from '../../../core/files/lines.ts'
import { Failure } from '../../../model/failure.ts'
import { nearestText } from './nearest.ts'

export interface Edit {
  oldText: string
  newText: string
  replaceAll: boolean
}

export interface Edited {
  text: string
  count: number
  /** Of the first replacement. */
  line: number
}

function occurrences(text: string, part: string, stride: number, limit = Infinity): number[] {
  const found: number[] = []
  for (let at = text.indexOf(part); at >= 0 && found.length < limit; at = text.indexOf(part, at + stride))
    found.push(at)
  return found
}

function lineAt(text: string, offset: number): number {
  return occurrences(text.slice(0, offset), '\n', 1).length + 1
}

/** Turns rising offsets in `withLf(text)` into offsets in `text`. */
function offsetsInto(text: string): (offset: number) => number {
  let passed = 0
  let next = text.indexOf('\r\n')
  return (offset) => {
    while (next >= 0 && next < offset + passed) {
      passed++
      next = text.indexOf('\r\n', next + 2)
    }
    return offset + passed
  }
}

/** Gives the new lines the ends of those that they replace, or else that of the line they are in. */
function withEndsOf(text: string, start: number, end: number, replacement: string): string {
  if (!replacement.includes('\n')) return replacement
  const ends = text.slice(start, end).match(/\r?\n/g) ?? []
  const following = text.indexOf('\n', end)
  const nearest = following >= 0 ? following : text.lastIndexOf('\n')
  const usual = ends.at(-1) ?? (text[nearest - 1] === '\r' ? '\r\n' : '\n')
  let index = 0
  return replacement.replaceAll('\n', () => ends[index++] ?? usual)
}

/** How many characters the two share at their starts, and then at their ends. */
function sharedEdges(a: string, b: string): [head: number, tail: number] {
  const most = Math.min(a.length, b.length)
  let head = 0
  let tail = 0
  while (head < most && a[head] === b[head]) head++
  while (head + tail < most && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++
  return [head, tail]
}

export function applyEdit(text: string, edit: Edit, name: string): Edited {
  // A client that spells out carriage returns, and gets them right, means every character.
  const isLiteral = edit.oldText.includes('\r') && text.includes(edit.oldText)
  const plain = (some: string): string => (isLiteral ? some : withLf(some))
  const [haystack, oldText, newText] = [plain(text), plain(edit.oldText), plain(edit.newText)]
  const starts = edit.replaceAll
    ? occurrences(haystack, oldText, oldText.length)
    : occurrences(haystack, oldText, 1, 11)
  if (starts[0] === undefined) {
    throw new Failure(
      'not_found',
      `old_text is not in ${name}. ${nearestText(splitLines(haystack), splitLines(oldText))}`,
    )
  }
  if (starts.length > 1 && !edit.replaceAll) {
    const lines = starts.slice(0, 10).map((start) => lineAt(haystack, start))
    throw new Failure(
      'conflict',
      `old_text is in ${name} ${starts.length > 10 ? 'more than 10' : starts.length} times, at lines ${lines.join(', ')}. Add the text around the one you mean, or set replace_all.`,
    )
  }
  if (text.length + starts.length * (newText.length - oldText.length) > MAX_TEXT_BYTES) {
    throw new Failure('too_large', `The edit would grow ${name} beyond ${sizeInWords(MAX_TEXT_BYTES)}.`)
  }

  const [head, tail] = sharedEdges(oldText, newText)
  const middle = newText.slice(head, newText.length - tail)
  const offsetOf = isLiteral ? (offset: number): number => offset : offsetsInto(text)
  const parts: string[] = []
  let copied = 0
  for (const found of starts) {
    const start = offsetOf(found + head)
    const end = offsetOf(found + oldText.length - tail)
    parts.push(text.slice(copied, start), isLiteral ? middle : withEndsOf(text, start, end, middle))
    copied = end
  }
  return {
    text: parts.join('') + text.slice(copied),
    count: starts.length,
    line: lineAt(haystack, starts[0]),
  }
}
