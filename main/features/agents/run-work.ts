// Counts a run as work, for which the machine stays awake and of whose end the user is told.
import type { Work, WorkEnd } from '../../core/away/work.ts'
import type { Run, RunExecution } from './run.ts'

export const BY_QUIT = 'Drawbridge quit'
export const BY_CRASH = 'Drawbridge ended unexpectedly'

export function countRunAsWork(work: Work, run: Run, execution: RunExecution): void {
  const endRun = work.begin()
  let endTurn: ReturnType<Work['begin']> | null = null

  // An agent that is done does not exit. It waits for the next message, and a worker tells its lead.
  const stopFollowing = run.changed.on(() => {
    if (run.state === 'working' && run.record.starter.kind !== 'lead') endTurn ??= work.begin()
    if (run.state !== 'idle') return
    endTurn?.({ ...workEndOf(run), how: 'It has ended its turn, and waits for a message.' })
    endTurn = null
  })
  execution.defer(() => {
    stopFollowing()
    endTurn?.(null)
    const { why = BY_QUIT, failed = false } = run.record.ended ?? {}
    const wasStopped = why === BY_QUIT || /^(stopped by |its lead ended)/.test(why)
    endRun(wasStopped || failed ? null : workEndOf(run))
    if (failed) work.report(workEndOf(run))
  })
}

export function workEndOf({ record: { agent, title, ended } }: Run): WorkEnd {
  const result = ended?.why === BY_CRASH ? 'interrupted' : ended?.failed ? 'failed' : 'finished'
  return { kind: 'run', page: 'agents', owner: agent, label: title, result, how: `Ended: ${ended?.why}.` }
}
