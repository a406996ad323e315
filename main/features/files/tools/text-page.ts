// One page of numbered lines, with the sentence that says how to go on.
import { countOf, MAX_REPLY_CHARS } from '../../../core/files/limits.ts'
import { numbered, splitLines } from '../../../core/files/lines.ts'
import { countLines, cutPage, type Pieces } from '../text/page.ts'

export interface LineRange {
  offset: number
  limit: number
  column: number
}

export interface TextPage {
  lines: string[]
  note: string | null
  fields: { content: string; offset?: number; next_offset?: number; next_column?: number }
}

/** @param repeated Arguments that the next call needs too, as in "page 2 and ". */
export async function textPage(
  pieces: () => Pieces,
  { offset, limit, column }: LineRange,
  name: string,
  repeated = '',
  maxChars = MAX_REPLY_CHARS,
): Promise<TextPage> {
  const line = Math.max(1, offset < 0 ? (await countLines(pieces())) + offset + 1 : offset)
  const { content, next } = await cutPage(pieces(), { line, column }, limit, maxChars)
  if (content === '') {
    const count = await countLines(pieces())
    const note =
      count === 0 ? `${name} is empty.` : `Nothing is there: ${name} ends after ${countOf(count, 'line')}.`
    return { lines: [], note, fields: { content } }
  }
  const lines = [numbered(splitLines(content), line)]
  if (!next) return { lines, note: null, fields: { content, offset: line } }
  const isMidLine = next.column > 1
  const more = isMidLine
    ? `Line ${line} goes on. Continue with ${repeated}offset ${line} and column ${next.column}, or skip the rest of it with offset ${line + 1}.`
    : `The file goes on. Continue with ${repeated}offset ${next.line}.`
  return {
    lines,
    note: `[${more}]`,
    fields: { content, offset: line, next_offset: next.line, ...(isMidLine && { next_column: next.column }) },
  }
}
