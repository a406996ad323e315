// A worker thread that reads the log. It starts with its first task, and ends when it has had none for a while.
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { Signal } from '../../lib/signal.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { Paths } from '../host/paths.ts'
import { INDEX_FILE } from './search/indexer.ts'
import type { Order, Report, TaskArguments, TaskName, TaskResult } from './tasks.ts'

export class Reader {
  /** The share of the running task that is done, for one that is long enough to tell. */
  progress: number | null = null
  readonly progressed = new Signal()
  readonly #paths: Paths
  readonly #lingerMs: number
  readonly #pending = new Map<number, PromiseWithResolvers<unknown>>()
  #worker: Worker | null = null
  #linger: NodeJS.Timeout | undefined
  #lastId = 0

  constructor(paths: Paths, lingerMs: number) {
    this.#paths = paths
    this.#lingerMs = lingerMs
  }

  run<Name extends TaskName>(name: Name, ...args: TaskArguments<Name>): Promise<TaskResult<Name>> {
    clearTimeout(this.#linger)
    const order: Order = { id: ++this.#lastId, name, args }
    const pending = Promise.withResolvers()
    this.#worker ??= this.#start()
    this.#worker.postMessage(order)
    this.#pending.set(order.id, pending)
    return pending.promise as Promise<TaskResult<Name>>
  }

  /** Ends the worker now, unless it has work. */
  rest(): void {
    if (this.#pending.size === 0) void this.stop()
  }

  async stop(why = 'it was stopped'): Promise<void> {
    const worker = this.#worker
    const pending = [...this.#pending.values()]
    this.#worker = null
    this.#pending.clear()
    clearTimeout(this.#linger)
    await worker?.terminate()
    this.#show(null)
    for (const { reject } of pending) reject(unreadable(why))
  }

  #start(): Worker {
    const { dist, audit, data } = this.#paths
    const worker = new Worker(join(dist, 'audit-worker.cjs'), {
      workerData: { log: audit, index: join(data, INDEX_FILE) },
      // Node's note that node:sqlite is experimental would land in the user's terminal.
      execArgv: ['--no-warnings'],
      // Left alone, V8 lets a busy heap grow to several times what it needs.
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    })
    worker.on('message', (report: Report) => this.#receive(report))
    worker.on('error', (error) => this.#worker === worker && void this.stop(messageOf(error)))
    return worker
  }

  #receive(report: Report): void {
    const pending = this.#pending.get(report.id)
    if (!pending) return
    this.#show('share' in report ? report.share : null)
    if ('share' in report) return
    this.#pending.delete(report.id)
    if (this.#pending.size === 0) this.#linger = setTimeout(() => this.rest(), this.#lingerMs).unref()
    if ('error' in report) pending.reject(unreadable(report.error))
    else pending.resolve(report.result)
  }

  #show(progress: number | null): void {
    if (progress === this.progress) return
    this.progress = progress
    this.progressed.emit()
  }
}

function unreadable(why: string): Failure {
  return new Failure('unavailable', `Reading the audit log failed: ${why}`)
}
