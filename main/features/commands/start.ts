import { join } from 'node:path'
import type { Needs } from '../../core/needs.ts'
import { serveActivity } from './activity.ts'
import { jobRead } from './jobs/job-read.ts'
import { JobStore } from './jobs/job-store.ts'
import { jobKill, jobList, jobStart } from './jobs/job-tools.ts'
import { countJobsAsWork } from './jobs/job-work.ts'
import { Jobs } from './jobs/jobs.ts'
import { shellExec } from './jobs/shell-exec.ts'
import { SpoolDisk } from './output/spool-disk.ts'
import { Patterns } from './patterns.ts'
import { followingConnections } from './spawner.ts'
import { ptyStart } from './terminals/pty-start.ts'
import { ptyClose, ptyRead, ptyResize } from './terminals/pty-tools.ts'
import { ptyWrite } from './terminals/pty-write.ts'
import { Terminals } from './terminals/terminals.ts'
import { withImpliedCode } from './unconfined-preview.ts'

type Parts = Needs<
  | 'paths'
  | 'clock'
  | 'keychain'
  | 'work'
  | 'clients'
  | 'view'
  | 'audit'
  | 'killSwitch'
  | 'grants'
  | 'places'
  | 'processes'
  | 'network'
  | 'writePeriods'
  | 'connections'
  | 'tools'
  | 'onQuit'
>

export function startCommands(core: Parts): void {
  const { paths, places, processes, killSwitch } = core
  const patterns = new Patterns(join(paths.dist, 'pattern-worker.cjs'))
  const spawner = followingConnections(processes, core.connections.commands)
  const disk = new SpoolDisk(paths.data)
  const jobs = new Jobs(spawner, disk)
  new JobStore(core, jobs, disk)
  countJobsAsWork(core, jobs)
  const terminals = new Terminals(spawner, join(paths.dist, 'screen-worker.cjs'))

  core.tools.set('commands', [
    withImpliedCode(shellExec(jobs, places), core),
    withImpliedCode(jobStart(jobs, places), core),
    jobRead(jobs, patterns, core),
    jobList(jobs, terminals),
    jobKill(jobs),
    withImpliedCode(ptyStart(terminals, patterns, core), core),
    ptyWrite(terminals, patterns, paths.native),
    ptyRead(terminals, patterns),
    ptyResize(terminals, patterns),
    ptyClose(terminals, patterns),
  ])
  serveActivity(core, jobs, terminals)

  // The keeper ends them. This only gives the reason.
  killSwitch.changed.on(() => {
    if (!killSwitch.state) return
    for (const task of [...jobs.all(), ...terminals.all()])
      if (task.running) task.stoppedBy ??= 'the kill switch'
  })
  core.onQuit(() => {
    patterns.close()
    terminals.close()
  })
}
