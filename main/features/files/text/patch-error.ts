import { clip } from '../../../core/files/encoding.ts'
import { Failure } from '../../../model/failure.ts'

export function badLine(lines: readonly string[], index: number, why: string): Failure {
  const line = JSON.stringify(clip(lines[index] ?? '', 80))
  return new Failure('invalid_input', `No file was changed: line ${index + 1} of the patch, ${line}, ${why}`)
}

export const NO_PREFIX = 'is inside a hunk, so it must begin with a space, - or +.'
