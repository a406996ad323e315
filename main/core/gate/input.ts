// Checks a call's arguments, and words each fault so that a model can correct it in one try.
import { closest, distance } from 'fastest-levenshtein'
import { z } from 'zod'
import { Failure } from '../../model/failure.ts'
import type { Tool } from './tool.ts'

const MOST_FAULTS = 5
const LONGEST_NAME = 64

export function validate(tool: Tool, given: unknown): unknown {
  const { data, error } = tool.input.safeParse(given ?? {})
  if (!error) return data
  const known = tool.input instanceof z.ZodObject ? Object.keys(tool.input.shape) : []
  const faults = error.issues.flatMap((issue) => {
    const where = issue.path.join('.')
    if (issue.code === 'unrecognized_keys') {
      return issue.keys.slice(0, MOST_FAULTS).map((key) => {
        const guess = where ? undefined : nearest(key, known)
        return `Unknown argument "${where && `${where}.`}${key.slice(0, LONGEST_NAME)}"${guess ? ` (did you mean "${guess}"?)` : ''}.`
      })
    }
    const isMissing = issue.code === 'invalid_type' && issue.message.endsWith('received undefined')
    return isMissing
      ? `"${where}" is required.`
      : `${where && `"${where}": `}${issue.message.replace(/\.$/, '')}.`
  })
  const takes = known.length > 0 ? ` ${tool.name} takes: ${known.join(', ')}.` : ''
  throw new Failure('invalid_input', faults.slice(0, MOST_FAULTS).join(' ') + takes)
}

/** The candidate that `name` was probably meant to be. */
export function nearest(name: string, candidates: readonly string[]): string | undefined {
  if (candidates.length === 0 || name.length > LONGEST_NAME) return undefined
  const lower = name.toLowerCase()
  const best = closest(lower, candidates)
  return (
    candidates.find((candidate) => lower.includes(candidate)) ??
    (distance(lower, best) <= 2 ? best : undefined)
  )
}
