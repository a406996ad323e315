// Cuts one bounded page out of a stream of text, holding no more than that page.
import { clip } from '../../../core/files/encoding.ts'
import { countLineEnds } from '../../../core/files/lines.ts'

export type Pieces = AsyncIterable<string> | Iterable<string>

/** Both count from 1. A column counts UTF-16 units. */
export interface Position {
  line: number
  column: number
}

export interface Page {
  content: string
  /** Null at the end of the file. */
  next: Position | null
}

/** `maxChars` must be at least 2, the length of the longest character. */
export async function cutPage(
  pieces: Pieces,
  from: Position,
  maxLines: number,
  maxChars: number,
): Promise<Page> {
  let linesToSkip = from.line - 1
  let skippedColumns = 0
  let held = ''
  for await (const piece of pieces) {
    let start = 0
    while (linesToSkip > 0 && start < piece.length) {
      const end = piece.indexOf('\n', start)
      start = end < 0 ? piece.length : end + 1
      if (end >= 0) linesToSkip--
    }
    if (held === '' && skippedColumns < from.column - 1) {
      const end = piece.indexOf('\n', start)
      const wanted = Math.min(from.column - 1 - skippedColumns, (end < 0 ? piece.length : end) - start)
      const skipped = clip(piece.slice(start), wanted).length
      start += skipped
      skippedColumns += skipped
    }
    held += piece.slice(start, start + maxChars + 1)
    if (held.length > maxChars) break
  }

  let end = 0
  let lines = 0
  while (lines < maxLines && end < held.length) {
    const lineEnd = held.indexOf('\n', end) + 1 || held.length
    if (lineEnd > maxChars) break
    end = lineEnd
    lines++
  }
  if (end === held.length) return { content: held, next: null }
  if (lines > 0) return { content: held.slice(0, end), next: { line: from.line + lines, column: 1 } }
  const content = clip(held, maxChars)
  return { content, next: { line: from.line, column: skippedColumns + content.length + 1 } }
}

export async function countLines(pieces: Pieces): Promise<number> {
  let count = 0
  let isOpen = false
  for await (const piece of pieces) {
    count += countLineEnds(piece)
    if (piece) isOpen = !piece.endsWith('\n')
  }
  return count + Number(isOpen)
}
