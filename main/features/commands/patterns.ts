// `wait_for`: found as plain text, or else as a regular expression. So `>>> `, `$ ` and `(y/n)` need no
// escaping, and `port \d+` works too.
import { z } from 'zod'
import { WorkerLink } from '../../lib/worker-link.ts'
import { Failure } from '../../model/failure.ts'
import type { PatternApi } from './pattern-worker.entry.ts'

export const patternField = z.string().min(1).max(1000).optional()

export class Patterns {
  readonly #workerScript: string
  readonly #limitMs: number
  /** Each client has a thread of its own while it searches, so its slow patterns hold up nobody else. */
  readonly #workers = new Map<string, WorkerLink<PatternApi>>()

  constructor(workerScript: string, limitMs = 1000) {
    this.#workerScript = workerScript
    this.#limitMs = limitMs
  }

  /** Where the first match in `text` ends, or null. */
  async find(clientId: string, pattern: string, text: string): Promise<number | null> {
    const index = text.indexOf(pattern)
    if (index >= 0) return index + pattern.length
    if (text === '' || !isExpression(pattern)) return null

    const worker = this.#workers.get(clientId) ?? new WorkerLink<PatternApi>(this.#workerScript)
    this.#workers.set(clientId, worker)
    const found = await worker.call('find', pattern, text, this.#limitMs)
    if (found !== 'too slow') return found
    throw new Failure(
      'invalid_input',
      'wait_for took over a second to match as a regular expression. Use plain text, or avoid nested repetition such as (a+)+.',
    )
  }

  close(): void {
    for (const worker of this.#workers.values()) worker.close()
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
