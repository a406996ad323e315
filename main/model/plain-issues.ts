// Words a schema's refusal for the person who typed the value.
import type { z } from 'zod'

const TYPES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
  record: 'an object',
}
const UNITS: Record<string, string> = { string: 'characters', array: 'entries' }

function bounded(side: string, bound: number | bigint, origin: string): string {
  const unit = UNITS[origin]
  return unit ? `must have ${side} ${bound} ${unit}` : `must be ${side} ${bound}`
}

/** Pass it as `error` to `safeParse`. Each message follows the value's name, and a schema's own message wins. */
export const plainIssue: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? 'is missing' : `must be ${TYPES[issue.expected] ?? issue.expected}`
    case 'too_small':
      return UNITS[issue.origin] && issue.minimum === 1
        ? 'must not be empty'
        : bounded(issue.inclusive ? 'at least' : 'more than', issue.minimum, issue.origin)
    case 'too_big':
      return bounded(issue.inclusive ? 'at most' : 'less than', issue.maximum, issue.origin)
    case 'invalid_value':
      return `must be ${issue.values.map((value) => JSON.stringify(value)).join(' or ')}`
    case 'invalid_key':
      return issue.issues[0]?.message
    case 'unrecognized_keys':
      return `must not have the key "${issue.keys[0]}"`
    default:
      return 'must be written in another form'
  }
}

/** One sentence on the first issue, as in "Port must be at most 65535." */
export function sentenceOn({ issues }: z.ZodError, nameOf: (path: PropertyKey[]) => string): string {
  const { path = [], message = '' } = issues[0] ?? {}
  const joint = /^(must|is) /.test(message) ? ' ' : ': '
  return `${nameOf(path)}${joint}${message.replace(/\.$/, '')}.`
}
