// A command without a terminal, and its output.

import { newId } from '../../../lib/ids.ts'
import { type Output, Spool } from '../output/spool.ts'
import type { SpoolDisk } from '../output/spool-disk.ts'
import { feed, spawnShell, UNATTENDED_ENV } from '../shell.ts'
import type { Spawner } from '../spawner.ts'
import { Task, type TaskLaunch, type TaskOrigin } from '../task.ts'

/** How long a job has to clean up after SIGTERM. */
const GRACE_MS = 1000

export type OutputListener = (descriptor: 1 | 2, bytes: Uint8Array) => void

export class Job extends Task {
  /** Stdout and stderr, in the order of their arrival. */
  output: Output
  readonly spool: Spool
  /** Hears the two apart, while the call that started the job waits for it. */
  onOutput: OutputListener | null = null
  /** False for a command whose reply told everything: only the user has a use for it then. */
  handedOut = true

  constructor(origin: TaskOrigin, disk: SpoolDisk, id = newId('job')) {
    super(id, origin)
    this.output = this.spool = new Spool(disk)
  }

  async start(processes: Spawner, launch: TaskLaunch, onEnd: () => void): Promise<void> {
    const { stdin } = launch.plan
    const child = await spawnShell(processes, launch, {
      env: UNATTENDED_ENV,
      stdio: [stdin ? 'pipe' : 'ignore', 'pipe', 'pipe'],
      onOutput: (descriptor, bytes) => {
        this.spool.append(bytes)
        this.onOutput?.(descriptor, bytes)
        this.changed.emit()
      },
    })
    this.child = child
    if (stdin) feed(child.pipes[0], stdin)
    let alone = false
    void child.ended.then(() => {
      alone = true
    })
    void child.exited.then(async (exit) => {
      this.exit = exit
      if (!alone) {
        this.announce()
        await child.ended
      }
      for (const pipe of child.pipes) pipe?.destroy()
      this.endedAt = Date.now()
      onEnd()
      this.announce()
    })
  }

  override async stop(by: string): Promise<void> {
    if (!this.running) return
    this.stoppedBy ??= by
    this.child?.signal('SIGTERM')
    if (!(await this.endsWithin(GRACE_MS))) await this.kill(by)
  }

  override dispose(): void {
    this.spool.dispose()
  }
}
