import type { SpoolDisk } from '../output/spool-disk.ts'
import { type Limits, Registry } from '../registry.ts'
import type { Spawner } from '../spawner.ts'
import type { TaskLaunch } from '../task.ts'
import { Job, type OutputListener } from './job.ts'

const JOB_LIMITS: Limits = { runningPerClient: 128, running: 512, finishedPerClient: 128, finished: 256 }

export class Jobs extends Registry<Job> {
  readonly #processes: Spawner
  readonly #disk: SpoolDisk

  constructor(processes: Spawner, disk: SpoolDisk, limits = JOB_LIMITS) {
    super('job', limits)
    this.#processes = processes
    this.#disk = disk
    disk.crowded.on(() => {
      for (const job of this.finished()) if (disk.full && job.spool.onDisk) this.forget(job)
    })
  }

  /** The caller lists the job, or disposes of it once it has ended. */
  async start(launch: TaskLaunch, onOutput: OutputListener | null = null): Promise<Job> {
    const leave = this.admit(launch.client.id)
    const job = new Job(launch, this.#disk)
    job.onOutput = onOutput
    try {
      await job.start(this.#processes, launch, leave)
    } catch (error) {
      leave()
      throw error
    }
    return job
  }
}
