// Runs a job on the spot if even its worst case is brief, and otherwise in a worker with a time limit.
import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { errnoOf, Failure, type FailureCode } from '../../../model/failure.ts'
import { type Jobs, runJob, withBuffers } from './jobs.ts'

/** A job's cost is the product of the sizes that it compares. This much takes a few milliseconds at worst. */
const BRIEF_COST = 2e7
/** Even the shortest text costs a few passes over the other. */
const MIN_FACTOR = 500
const IDLE_MS = 30_000

interface Answer {
  value?: unknown
  failure?: { code: FailureCode; message: string }
}

export function costOf(size: number, otherSize = 0): number {
  return Math.max(size, MIN_FACTOR) * Math.max(otherSize, MIN_FACTOR)
}

export class TextWorker {
  readonly #file: string
  readonly #limitMs: number
  readonly #ofClients = new Map<string, TextWorker>()
  #worker: Worker | undefined
  #idle: NodeJS.Timeout | undefined
  #queue: Promise<unknown> = Promise.resolve()

  constructor(file: string, limitMs = 10_000) {
    this.#file = file
    this.#limitMs = limitMs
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
    const turn = this.#queue.then(() => this.#send(name, args))
    this.#queue = turn.then(
      () => {},
      () => {},
    )
    const { value, failure } = await turn
    if (failure) throw new Failure(failure.code, failure.message)
    return withBuffers(value) as ReturnType<Jobs[Name]>
  }

  stop(): void {
    for (const own of this.#ofClients.values()) own.stop()
    this.#endThread()
  }

  #endThread(): void {
    clearTimeout(this.#idle)
    void this.#worker?.terminate()
    this.#worker = undefined
  }

  async #send(name: keyof Jobs, args: unknown[]): Promise<Answer> {
    clearTimeout(this.#idle)
    this.#worker ??= new Worker(this.#file, { resourceLimits: { maxOldGenerationSizeMb: 1024 } })
    this.#worker.postMessage({ name, args })
    try {
      const [answer] = await once(this.#worker, 'message', { signal: AbortSignal.timeout(this.#limitMs) })
      this.#idle = setTimeout(() => this.#endThread(), IDLE_MS).unref()
      return answer
    } catch (error) {
      this.#endThread()
      if (errnoOf(error) !== 'ABORT_ERR' && errnoOf(error) !== 'ERR_WORKER_OUT_OF_MEMORY') throw error
      throw new Failure(
        'too_large',
        `Matching took more than ${this.#limitMs / 1000} s or 1 GB, and nothing was changed. Use shorter text or a simpler pattern.`,
      )
    }
  }
}
