// A worker thread that reads the log. It starts with its first task, and ends when it has had none for a while.
import { join } from 'node:path'
import { Signal } from '../../lib/signal.ts'
import { WorkerLink } from '../../lib/worker-link.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { Paths } from '../host/paths.ts'
import { INDEX_FILE } from './search/indexer.ts'
import type { ReaderApi, TaskArguments, TaskName, TaskResult } from './tasks.ts'

export class Reader {
  /** The share of the running task that is done, for one that is long enough to tell. */
  progress: number | null = null
  readonly progressed = new Signal()
  readonly #link: WorkerLink<ReaderApi>
  #stopped: Promise<void> | undefined

  constructor({ dist, audit, data }: Paths, idleMs: number) {
    this.#link = new WorkerLink(join(dist, 'audit-worker.cjs'), {
      idleMs,
      workerData: { log: audit, index: join(data, INDEX_FILE) },
      // Node's note that node:sqlite is experimental would land in the user's terminal.
      execArgv: ['--no-warnings'],
      // Left alone, V8 lets a busy heap grow to several times what it needs.
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
      local: { progress: (share: number) => this.#show(share) },
      toFailure: (error) => new Failure('unavailable', `Reading the audit log failed: ${messageOf(error)}`),
    })
  }

  async run<Name extends TaskName>(name: Name, ...args: TaskArguments<Name>): Promise<TaskResult<Name>> {
    try {
      return (await this.#link.call('run', name, args)) as TaskResult<Name>
    } finally {
      // The caller of a stopped task may remove its files, so the thread must have let go of them.
      await this.#stopped
      this.#show(null)
    }
  }

  /** Ends the worker now, unless it has work. */
  rest(): void {
    if (this.#link.isIdle) void this.stop()
  }

  stop(): Promise<void> {
    this.#stopped = this.#link.close()
    return this.#stopped
  }

  #show(progress: number | null): void {
    if (progress === this.progress) return
    this.progress = progress
    this.progressed.emit()
  }
}
