// `wait_for`: found as plain text, or else as a regular expression. So `>>> `, `$ ` and `(y/n)` need no
// escaping, and `port \d+` works too.
import { z } from 'zod'
import { Failure } from '../failure.ts'
import type { PatternApi } from './pattern-worker.entry.ts'
import { WorkerLink } from './worker-link.ts'

export const patternField = z.string().min(1).max(1000).optional()

export class Patterns {
  readonly #worker: WorkerLink<PatternApi>
  /** Each client has one search in the worker at a time, so its slow ones cannot queue ahead of another's. */
  readonly #turns = new Map<string, Promise<unknown>>()

  constructor(workerScript: string) {
    this.#worker = new WorkerLink(workerScript)
  }

  /** Where the first match in `text` ends, or null. */
  async find(clientId: string, pattern: string, text: string): Promise<number | null> {
    const index = text.indexOf(pattern)
    if (index >= 0) return index + pattern.length
    if (text === '' || !isExpression(pattern)) return null

    const search = (): Promise<number | null | 'too slow'> => this.#worker.call('find', pattern, text)
    const turn = this.#turns.get(clientId)?.then(search, search) ?? search()
    this.#turns.set(clientId, turn)
    const found = await turn.finally(() => this.#turns.get(clientId) === turn && this.#turns.delete(clientId))
    if (found !== 'too slow') return found
    throw new Failure(
      'invalid_input',
      'wait_for took over a second to match as a regular expression. Use plain text, or avoid nested repetition such as (a+)+.',
    )
  }

  close(): void {
    this.#worker.close()
  }
}

function isExpression(pattern: string): boolean {
  if (!/[\\^$.*+?()[{|]/.test(pattern)) return false
  try {
    // This only parses it.
    return Boolean(new RegExp(pattern))
  } catch {
    return false
  }
}
