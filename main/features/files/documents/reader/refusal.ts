import { countOf } from '../../../../core/files/limits.ts'
import { messageOf } from '../../../../model/failure.ts'
import type { AnswerOf } from '../answer.ts'

type Refused = AnswerOf<'refusal'>

/** Its message follows the file's name, as in "is encrypted." */
export class Refusal extends Error {
  readonly code: Refused['code']

  constructor(code: Refused['code'], reason: string) {
    super(reason)
    this.code = code
  }
}

export function refusalFor(error: unknown): Refused {
  const { code, message } = error instanceof Refusal ? error : damaged('a file', error)
  return { kind: 'refusal', code, reason: message }
}

export function damaged(what: string, cause: unknown): Refusal {
  if (cause instanceof Refusal) return cause
  if (/allocat|out of memory|resources exhausted/i.test(messageOf(cause)))
    return new Refusal('too_large', `is ${what} that needs too much memory to read.`)
  const detail = messageOf(cause).slice(0, 200).replace(/\.$/, '')
  return new Refusal('invalid_input', `is ${what} that is damaged or incomplete (${detail}).`)
}

export function encrypted(what: string): Refusal {
  return new Refusal(
    'invalid_input',
    `is ${what} that is encrypted. Ask the user for a copy without a password.`,
  )
}

/** The numbers, from 1, of the pages that were asked for. */
export function chosenPages(count: number, page: number | undefined, unit: string): number[] {
  if (page === undefined) return Array.from({ length: count }, (_, index) => index + 1)
  if (page > count) throw new Refusal('not_found', `has only ${countOf(count, unit)}.`)
  return [page]
}
