// Calls to an object that lives in a worker thread. The thread starts at the first call and ends when idle.
import { parentPort, Worker } from 'node:worker_threads'
import { Failure, messageOf } from '../../model/failure.ts'

type Methods<Api> = { [Name in keyof Api]: (...parameters: never[]) => unknown }
type Question = { id: number; method: string; parameters: unknown[] }
type Answer = { id: number; value?: unknown; error?: string }

const IDLE_MS = 30_000
/** A flood's garbage is collected early, and a thread that keeps growing fails alone. */
const HEAP = { maxYoungGenerationSizeMb: 8, maxOldGenerationSizeMb: 512 }

export class WorkerLink<Api extends Methods<Api>> {
  readonly #script: string
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>()
  #worker: Worker | null = null
  #idleTimer: NodeJS.Timeout | undefined
  #lastId = 0
  #holds = 0

  constructor(script: string) {
    this.#script = script
  }

  /** Keeps the thread, and so its state, until the returned function is called. */
  hold(): () => void {
    this.#holds++
    clearTimeout(this.#idleTimer)
    return () => {
      if (--this.#holds === 0) this.#idleTimer = setTimeout(() => this.close(), IDLE_MS).unref()
    }
  }

  async call<Name extends keyof Api & string>(
    method: Name,
    ...parameters: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    const release = this.hold()
    const id = ++this.#lastId
    const answer = Promise.withResolvers<unknown>()
    this.#waiting.set(id, answer)
    try {
      this.#worker ??= this.#start()
      this.#worker.postMessage({ id, method, parameters } satisfies Question)
      return (await answer.promise) as Awaited<ReturnType<Api[Name]>>
    } finally {
      this.#waiting.delete(id)
      release()
    }
  }

  close(cause = 'it was stopped'): void {
    void this.#worker?.removeAllListeners('exit').terminate()
    this.#worker = null
    for (const answer of this.#waiting.values()) answer.reject(failed(cause))
  }

  #start(): Worker {
    const worker = new Worker(this.#script, { resourceLimits: HEAP })
    let cause: string | undefined
    worker.on('message', ({ id, value, error }: Answer) => {
      if (error === undefined) this.#waiting.get(id)?.resolve(value)
      else this.#waiting.get(id)?.reject(failed(error))
    })
    worker.on('error', (error) => {
      cause = messageOf(error)
    })
    worker.on('exit', () => this.close(cause))
    return worker
  }
}

/** The worker's side. */
export function serve<Api extends Methods<Api>>(api: Api): void {
  parentPort?.on('message', async ({ id, method, parameters }: Question) => {
    try {
      const value = await api[method as keyof Api](...(parameters as never[]))
      parentPort?.postMessage({ id, value } satisfies Answer)
    } catch (error) {
      parentPort?.postMessage({ id, error: messageOf(error) } satisfies Answer)
    }
  })
}

function failed(cause: string): Failure {
  return new Failure('unavailable', `A background thread of Drawbridge failed: ${cause}. Try again.`)
}
