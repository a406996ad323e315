// Main's side of the Activity page: live output, Stop and Take over.
import type { OutputPiece } from '../../../preload/contract/activity.ts'
import type { AuditEntry } from '../../core/audit/entry.ts'
import type { Needs } from '../../core/needs.ts'
import { waitFor } from '../../lib/waiting.ts'
import { Failure } from '../../model/failure.ts'
import type { Job } from './jobs/job.ts'
import type { Jobs } from './jobs/jobs.ts'
import { positionBefore, readPage } from './output/page.ts'
import type { Task } from './task.ts'
import type { Terminals } from './terminals/terminals.ts'

/** A page that has fallen further behind than this skips ahead. */
const PIECE_BYTES = 48 * 1024

export function serveActivity(
  { view, audit }: Needs<'view' | 'audit'>,
  jobs: Jobs,
  terminals: Terminals,
): void {
  const entryFor = (task: Task, summary: string): AuditEntry => ({
    kind: 'user',
    client: task.client,
    summary,
    decidedBy: 'the user, in the window',
    detail: { id: task.id, command: task.command },
  })

  async function stop(task: Task, noun: string): Promise<void> {
    if (!task.running) return
    const stopped = task.stop('the user')
    audit.note(entryFor(task, `Stopped ${noun} ${task.id}`))
    await stopped
  }

  view.slice('jobs', () => jobs.all().map((job) => job.view()), [jobs.changed])
  view.handle('job.stop', ({ id }) => stop(jobs.get(id), 'job'))
  view.handle('job.follow', ({ id, cursor }) => follow(jobs.get(id), cursor))

  view.slice('terminals', () => terminals.all().map((terminal) => terminal.view()), [terminals.changed])
  view.handle('terminal.stop', ({ id }) => stop(terminals.get(id), 'terminal'))
  view.handle('terminal.follow', async ({ id, revision: seen }) => {
    const terminal = terminals.get(id)
    await waitFor(terminal.changed, () => terminal.revision !== seen || !terminal.running, {})
    const { revision, running } = terminal
    return { ...(await terminal.screen.frame()), revision, last: !running }
  })
  view.handle('terminal.takeOver', ({ id, on }) => {
    const terminal = terminals.get(id)
    if (terminal.takenOver === on) return
    // Handing back gives the client more, so it is stored first. Taking over works on a full disk.
    if (!on) audit.record(entryFor(terminal, `Handed back terminal ${id}`))
    terminal.setTakenOver(on)
    if (on) audit.note(entryFor(terminal, `Took over terminal ${id}`))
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
