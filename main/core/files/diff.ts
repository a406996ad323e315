// The diff that the user reads.
import { isUtf8 } from 'node:buffer'
import { structuredPatch } from 'diff'
import { decode, PLAIN, type Text } from './encoding.ts'
import { MAX_DIFF_CHARS, sizeInWords } from './limits.ts'
import { splitLines, withLf, withoutEnd } from './lines.ts'

/** Past this many changed lines, showing the file as replaced is quicker and reads as well. */
const MAX_EDIT_LENGTH = 2000

/** A name cannot pass for further lines of the diff. */
export function nameInDiff(name: string): string {
  return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name
}

function asReplaced(before: string, after: string): string[] {
  const [old, fresh] = [splitLines(before), splitLines(after)]
  return [
    `@@ -${Math.min(1, old.length)},${old.length} +${Math.min(1, fresh.length)},${fresh.length} @@`,
    ...old.map((line) => `-${withoutEnd(line)}`),
    ...fresh.map((line) => `+${withoutEnd(line)}`),
  ]
}

function hunksOf(before: string, after: string): string[] {
  const options = { context: 3, maxEditLength: MAX_EDIT_LENGTH }
  const patch = before && after ? structuredPatch('', '', before, after, '', '', options) : undefined
  if (!patch) return asReplaced(before, after)
  return patch.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ])
}

/** Null stands for no file. The result is longer than MAX_DIFF_CHARS only if it was cut. */
export function diffOf(name: string, before: Buffer | null, after: Buffer | null): string {
  const label = nameInDiff(name)
  const [old, fresh] = [before, after].map((bytes): Text | null =>
    bytes ? decode(bytes) : { ...PLAIN, text: '' },
  )
  const size = (bytes: Buffer | null): string => (bytes ? sizeInWords(bytes.length) : 'no file')
  const lines = [`--- ${before ? label : '/dev/null'}`, `+++ ${after ? label : '/dev/null'}`]
  if (!old || !fresh) lines.push(`Binary content: ${size(before)} before, ${size(after)} after`)
  // A shell runs a script with a NUL in it, so being binary must not hide what is written.
  const newText = fresh?.text ?? (after && isUtf8(after) ? after.toString() : '')
  const oldText = old?.text ?? ''
  if (old && fresh && before && after && (old.encoding !== fresh.encoding || old.bom !== fresh.bom)) {
    lines.push(
      `Encoding: ${[old, fresh].map((form) => form.encoding + (form.bom ? ' with BOM' : '')).join(' to ')}`,
    )
  }
  const keepsEnds = !before || !after || oldText.includes('\r\n') === newText.includes('\r\n')
  const hunks =
    keepsEnds && withLf(oldText) !== withLf(newText)
      ? hunksOf(withLf(oldText), withLf(newText))
      : hunksOf(oldText, newText)
  return `${lines.concat(oldText === newText ? [] : hunks).join('\n')}\n`.slice(0, MAX_DIFF_CHARS + 1)
}
