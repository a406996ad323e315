// Calls to an object that lives in a worker thread. The thread starts at the first call and ends when idle.
import { parentPort, Worker, type WorkerOptions } from 'node:worker_threads'
import { Failure, messageOf } from '../model/failure.ts'
import { logError, logText, onLogged } from './diagnostics.ts'
import { type Methods, openRpc, type Rpc } from './rpc.ts'

/** A flood's garbage is collected early, and a thread that keeps growing fails alone. */
const HEAP = { maxYoungGenerationSizeMb: 8, maxOldGenerationSizeMb: 512 }

interface LinkOptions extends WorkerOptions {
  idleMs?: number
  /** Ends the thread, and fails its calls with `error`, when one call takes longer. */
  timeLimit?: { ms: number; error: Error }
  /** What the thread can call in main. */
  local?: object
  /** Words any error that is not a `Failure` yet. */
  toFailure?(error: unknown): Failure
}

export class WorkerLink<Api extends Methods<Api>> {
  readonly #script: string
  readonly #options: LinkOptions
  #thread: Thread<Api> | null = null
  #idleTimer: NodeJS.Timeout | undefined
  #holds = 0

  constructor(script: string, options: LinkOptions = {}) {
    this.#script = script
    this.#options = { resourceLimits: HEAP, ...options }
  }

  get isRunning(): boolean {
    return this.#thread !== null
  }

  get isIdle(): boolean {
    return this.#holds === 0
  }

  /** Keeps the thread, and so its state, until the returned function is called. */
  hold(): () => void {
    this.#holds++
    clearTimeout(this.#idleTimer)
    return () => {
      if (--this.#holds > 0) return
      this.#idleTimer = setTimeout(() => this.close(), this.#options.idleMs ?? 30_000).unref()
    }
  }

  async call<Name extends keyof Api & string>(
    method: Name,
    ...parameters: Parameters<Api[Name]>
  ): Promise<Awaited<ReturnType<Api[Name]>>> {
    const { timeLimit, toFailure = threadFailure } = this.#options
    const release = this.hold()
    const timer = timeLimit && setTimeout(() => this.close(timeLimit.error), timeLimit.ms)
    try {
      this.#thread ??= startThread<Api>(this.#script, this.#options, (error) => this.close(error))
      return await this.#thread.call(method, ...parameters)
    } catch (error) {
      throw error instanceof Failure ? error : toFailure(error)
    } finally {
      clearTimeout(timer)
      release()
    }
  }

  /** Resolves once the thread has ended. The next call starts another. */
  async close(error = new Error('it was stopped')): Promise<void> {
    const thread = this.#thread
    this.#thread = null
    await thread?.end(error)
  }
}

export interface Thread<Api extends Methods<Api>> extends Rpc<Api> {
  end(error: Error): Promise<unknown>
}

/** Starts one thread, which calls `serve`. `onDeath` is called if it ends other than by `end`. */
export function startThread<Api extends Methods<Api>>(
  script: string,
  options: WorkerOptions & { local?: object },
  onDeath: (error: Error) => void,
): Thread<Api> {
  const worker = new Worker(script, options)
  const rpc = openRpc<Api>(worker, { ...options.local, logText })
  let cause = new Error('it was stopped')
  worker.on('error', (error: Error) => {
    cause = error
    logError(`The thread ${script}`, error)
  })
  worker.on('exit', () => onDeath(cause))
  return {
    ...rpc,
    end(error) {
      rpc.close(error)
      return worker.removeAllListeners('exit').terminate()
    },
  }
}

/** The thread's side. It returns the way to main's `local` object. */
export function serve<Api extends Methods<Api>, Main extends Methods<Main> = object>(api: Api): Rpc<Main> {
  if (!parentPort) throw new Error('This script runs only in a worker thread.')
  const main = openRpc<{ logText: typeof logText }>(parentPort, api)
  onLogged((text) => main.notify('logText', text))
  return main as unknown as Rpc<Main>
}

function threadFailure(error: unknown): Failure {
  return new Failure(
    'unavailable',
    `A background thread of Drawbridge failed: ${messageOf(error)}. Try again.`,
  )
}
