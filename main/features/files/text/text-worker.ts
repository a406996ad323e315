// Runs a job on the spot if even its worst case is brief, and otherwise in a worker with a time limit.

import pLimit from 'p-limit'
import { WorkerLink } from '../../../lib/worker-link.ts'
import { errnoOf, Failure, toFailure } from '../../../model/failure.ts'
import { type Jobs, runJob, withBuffers } from './jobs.ts'

/** A job's cost is the product of the sizes that it compares. This much takes a few milliseconds at worst. */
const BRIEF_COST = 2e7
/** Even the shortest text costs a few passes over the other. */
const MIN_FACTOR = 500

export function costOf(size: number, otherSize = 0): number {
  return Math.max(size, MIN_FACTOR) * Math.max(otherSize, MIN_FACTOR)
}

export class TextWorker {
  readonly #file: string
  readonly #limitMs: number
  readonly #ofClients = new Map<string, TextWorker>()
  readonly #link: WorkerLink<{ run: typeof runJob }>
  /** One job at a time, so that the time limit of each starts with its own work. */
  readonly #queue = pLimit(1)

  constructor(file: string, limitMs = 10_000) {
    this.#file = file
    this.#limitMs = limitMs
    const tooLarge = new Failure(
      'too_large',
      `Matching took more than ${limitMs / 1000} s or 1 GB, and nothing was changed. Use shorter text or a simpler pattern.`,
    )
    this.#link = new WorkerLink(file, {
      resourceLimits: { maxOldGenerationSizeMb: 1024 },
      timeLimit: { ms: limitMs, error: tooLarge },
      toFailure: (error) => (errnoOf(error) === 'ERR_WORKER_OUT_OF_MEMORY' ? tooLarge : toFailure(error)),
    })
  }

  /** A client's jobs have a thread and a queue of their own, so that its slow ones hold up nobody else. */
  of(clientId: string): TextWorker {
    const own = this.#ofClients.get(clientId) ?? new TextWorker(this.#file, this.#limitMs)
    this.#ofClients.set(clientId, own)
    return own
  }

  async run<Name extends keyof Jobs>(
    cost: number,
    name: Name,
    ...args: Parameters<Jobs[Name]>
  ): Promise<ReturnType<Jobs[Name]>> {
    if (cost <= BRIEF_COST) return runJob(name, args) as ReturnType<Jobs[Name]>
    const value = await this.#queue(() => this.#link.call('run', name, args))
    return withBuffers(value) as ReturnType<Jobs[Name]>
  }

  stop(): void {
    for (const own of this.#ofClients.values()) own.stop()
    void this.#link.close()
  }
}
