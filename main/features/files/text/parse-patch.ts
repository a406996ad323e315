// Reads a patch in either form. Models miscount lines and wrap patches in fences, so the parsers
// go by what the lines say. A line that could be a lost change is an error, never skipped.
import { Failure } from '../../../model/failure.ts'
import type { FilePatch } from './hunks.ts'
import { parseEnvelope } from './parse-envelope.ts'
import { parseUnified } from './parse-unified.ts'

const MAX_FILES = 500
const MAX_LINES = 100_000

export function parsePatch(patch: string): FilePatch[] {
  // If even the headers end in CRLF, the patch was saved that way, which says nothing of its files.
  const isCrlf = /(?:^|\n)(?:@@|\*\*\* |\+\+\+ )[^\n]*\r\n/.test(patch)
  const lines = patch.replace(/^\ufeff/, '').split(isCrlf ? /\r?\n/ : '\n', MAX_LINES + 1)
  if (lines.length > MAX_LINES)
    throw new Failure('too_large', `A patch may have ${MAX_LINES} lines. Split it.`)
  if (lines.at(-1) === '') lines.pop()
  const opening = lines.find((line) => /^(?:\s*\*\*\* (?:Begin Patch|\w+ File:)|--- |diff --git )/.test(line))
  const files = opening?.trimStart().startsWith('***') ? parseEnvelope(lines) : parseUnified(lines)
  if (files.length === 0) {
    throw new Failure(
      'invalid_input',
      'The patch names no file. Send a unified diff with --- and +++ lines, or the "*** Begin Patch" form.',
    )
  }
  if (files.length > MAX_FILES)
    throw new Failure('too_large', `A patch may change ${MAX_FILES} files. Split it.`)
  return files
}
