import type { ScreenApi } from '../../../core/screens/screen-worker.entry.ts'
import { WorkerLink } from '../../../lib/worker-link.ts'
import { Failure } from '../../../model/failure.ts'
import { type Limits, Registry } from '../registry.ts'
import type { Spawner } from '../spawner.ts'
import { Terminal, type TerminalLaunch } from './terminal.ts'

const TERMINAL_LIMITS: Limits = { runningPerClient: 64, running: 128, finishedPerClient: 16, finished: 32 }

export class Terminals extends Registry<Terminal> {
  readonly #processes: Spawner
  readonly #worker: WorkerLink<ScreenApi>

  constructor(processes: Spawner, workerScript: string) {
    super('terminal', TERMINAL_LIMITS)
    this.#processes = processes
    this.#worker = new WorkerLink(workerScript)
  }

  async start(launch: TerminalLaunch): Promise<Terminal> {
    const terminal = new Terminal(launch, this.#worker)
    await terminal.start(this.#processes, launch, this.admit(launch.client.id))
    this.list(terminal)
    return terminal
  }

  /** Refuses while the user has taken over. */
  override own(clientId: string, id: string): Terminal {
    const terminal = super.own(clientId, id)
    if (terminal.closed) throw this.missing(id)
    terminal.assertClientHasIt()
    return terminal
  }

  override missing(id: string): Failure {
    return new Failure(
      'not_found',
      `${super.missing(id).message} A restart of Drawbridge ends every terminal.`,
    )
  }

  close(): void {
    this.#worker.close()
  }
}
