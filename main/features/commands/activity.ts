// Main's side of the Activity page: live output, Stop and Take over.

import type { OutputPiece } from '../../../preload/contract/activity.ts'
import type { Needs } from '../../core/needs.ts'
import type { Change } from '../../core/window/view.ts'
import { waitFor } from '../../lib/waiting.ts'
import { Failure } from '../../model/failure.ts'
import type { Job } from './jobs/job.ts'
import type { Jobs } from './jobs/jobs.ts'
import { positionBefore, readPage } from './output/page.ts'
import type { Task } from './task.ts'
import type { Terminals } from './terminals/terminals.ts'

/** A page that has fallen further behind than this skips ahead. */
const PIECE_BYTES = 48 * 1024

export function serveActivity({ view }: Needs<'view'>, jobs: Jobs, terminals: Terminals): void {
  const about = ({ id, client, command }: Task): Pick<Change<void>, 'client' | 'detail'> => ({
    client,
    detail: { id, command },
  })

  function stop(task: Task, noun: string): Change<void> | null {
    if (!task.running) return null
    return {
      ...about(task),
      summary: `Stopped ${noun} ${task.id}`,
      run: async () => void (await task.stop('the user')),
    }
  }

  view.slice('jobs', () => jobs.all().map((job) => job.view()), [jobs.changed])
  view.plan('job.stop', ({ id }) => stop(jobs.get(id), 'job'))
  view.handle('job.follow', ({ id, cursor }) => follow(jobs.get(id), cursor))

  view.slice('terminals', () => terminals.all().map((terminal) => terminal.view()), [terminals.changed])
  view.plan('terminal.stop', ({ id }) => stop(terminals.get(id), 'terminal'))
  view.handle('terminal.follow', async ({ id, revision: seen }) => {
    const terminal = terminals.get(id)
    await waitFor(terminal.changed, () => terminal.revision !== seen || !terminal.running, {})
    const { revision, running } = terminal
    return { ...(await terminal.screen.frame()), revision, last: !running }
  })
  view.plan('terminal.takeOver', ({ id, on }) => {
    const terminal = terminals.get(id)
    if (terminal.takenOver === on) return null
    const summary = `${on ? 'Took over' : 'Handed back'} terminal ${id}`
    return { ...about(terminal), summary, onlyTightens: on, run: () => terminal.setTakenOver(on) }
  })
  view.handle('terminal.type', ({ id, text }) => {
    const terminal = terminals.get(id)
    if (!terminal.takenOver) throw new Failure('conflict', 'Take over the terminal before you type into it.')
    terminal.write(text)
  })
}

async function follow(job: Job, cursor: number | undefined): Promise<OutputPiece> {
  const { output } = job
  for (let seen = cursor; ; ) {
    await waitFor(job.changed, () => output.length !== seen || !job.running, {})
    seen = output.length
    const from = Math.max(cursor ?? 0, positionBefore(output, output.length, PIECE_BYTES))
    const { text, start, end } = readPage(output, from, job.running, 2 * PIECE_BYTES)
    // Half a character is nothing to show yet.
    if (text === '' && job.running && cursor !== undefined) continue
    return { text, skipped: start > (cursor ?? 0), cursor: end, last: !job.running && end === output.length }
  }
}
