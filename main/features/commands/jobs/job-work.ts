// Counts running jobs as work, for which the machine stays awake and of whose end the user is told.
import type { WorkEnd } from '../../../core/away/work.ts'
import type { Needs } from '../../../core/needs.ts'
import type { Job } from './job.ts'
import type { Jobs } from './jobs.ts'

export function countJobsAsWork({ work, clients }: Needs<'work' | 'clients'>, jobs: Jobs): void {
  jobs.listed.on((job) => {
    if (!job.running) return
    const end = work.begin()
    job.stateChanged.on(() => {
      if (job.running) return
      // A limit sets no `stoppedBy`, so its stop is reported. The jobs of a removed client end with it.
      const wasStopped = job.stoppedBy !== null || !clients.get(job.client.id)
      end(wasStopped ? null : workEndOf(job))
    })
  })
}

export function workEndOf(job: Job): WorkEnd {
  const { client, command, exit, stoppedBy } = job.view()
  return {
    kind: 'job',
    page: 'activity',
    owner: client.name,
    label: command,
    result: exit?.code === 0 && !stoppedBy ? 'finished' : 'failed',
    how: exit ? job.describeStatus() : `Stopped by ${stoppedBy}.`,
  }
}
