// Cuts a long text into segments, so that main never holds more than a few million characters of it.

import { clip } from '../../../../core/files/encoding.ts'
import { countLineEnds } from '../../../../core/files/lines.ts'
import type { AnswerOf } from '../answer.ts'
import { MAX_TEXT_CHARS, MAX_WHOLE_CHARS } from '../limits.ts'

/** A cut in the middle of a line could turn a number into another. */
function wholeLines(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text
  return text.slice(0, text.lastIndexOf('\n', maxChars - 1) + 1) || clip(text, maxChars)
}

export function segmentOf(answer: AnswerOf<'text'>, wanted = 0): AnswerOf<'text'> {
  if (answer.text.length <= MAX_TEXT_CHARS) return answer
  const whole = wholeLines(answer.text, MAX_WHOLE_CHARS)
  const segments: string[] = []
  for (let at = 0; at < whole.length; at += segments.at(-1)?.length ?? 0)
    segments.push(wholeLines(whole.slice(at), MAX_TEXT_CHARS))
  const segmentLines = segments.map(countLineEnds)
  const gap =
    whole.length < answer.text.length
      ? `Only the first ${MAX_WHOLE_CHARS.toLocaleString('en')} characters are read. Use the shell for the rest.`
      : answer.gap
  return { ...answer, text: segments[wanted] ?? '', segmentLines, gap }
}
