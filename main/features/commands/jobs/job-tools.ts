// job_start, job_list and job_kill.
import { z } from 'zod'
import { defineTool, replyWithNote, type Tool } from '../../../core/gate/tool.ts'
import { planCommand } from '../../../core/programs/command-plan.ts'
import type { Places } from '../../../model/confinement.ts'
import { commandField, launchOf, placeFields, previewCommand, summarize } from '../plan.ts'
import { result } from '../result.ts'
import { shorten, type Task } from '../task.ts'
import type { Terminals } from '../terminals/terminals.ts'
import type { Jobs } from './jobs.ts'

/** With the limits on running ones, these keep the list to the size of other replies. */
const LISTED_FINISHED = 20
const LISTED_COMMAND_CHARS = 100

export function jobStart(jobs: Jobs, places: Places): Tool {
  return defineTool({
    name: 'job_start',
    description:
      'Start a long-running bash command, such as a server, as a job. Arguments as for shell_exec.',
    input: z.strictObject({ command: commandField, ...placeFields }),
    annotations: { destructiveHint: true, openWorldHint: true },
    plan: (input, context) => planCommand('job', input, context, places),
    summary: summarize,
    preview: previewCommand,
    async run(plan, context) {
      const job = await jobs.start(launchOf(plan, context))
      jobs.list(job)
      if (context.signal.aborted) await job.kill('a cancellation')
      context.signal.throwIfAborted()
      context.noteOutcome({ job_id: job.id })
      context.noteExit(job.ending())
      return replyWithNote(
        [],
        [`Started job_id ${job.id}. job_read reads its output and can wait for a line or a port.`],
        { job_id: job.id },
      )
    },
  })
}

export function jobList(jobs: Jobs, terminals: Terminals): Tool {
  return defineTool({
    name: 'job_list',
    description: 'List your jobs and terminals.',
    input: z.strictObject({}),
    annotations: { readOnlyHint: true, openWorldHint: false },
    plan: () => ({ kind: 'own' as const }),
    summary: () => 'list its jobs and terminals',
    run(_plan, { client }) {
      const ownJobs = recent(jobs.of(client.id).filter((job) => job.running || job.handedOut))
      const ownTerminals = recent(terminals.of(client.id).filter((terminal) => !terminal.closed))
      const lines = [...ownJobs, ...ownTerminals].map(
        (task) =>
          `${task.id} ${JSON.stringify(rowOf(task).command)} in ${task.cwd}: ${task.describeStatus()}`,
      )
      return replyWithNote(lines, [lines.length === 0 && 'You have no jobs or terminals.'], {
        jobs: ownJobs.map((job) => ({ job_id: job.id, ...rowOf(job) })),
        terminals: ownTerminals.map((terminal) => ({ pty_id: terminal.id, ...rowOf(terminal) })),
      })
    },
  })
}

export function jobKill(jobs: Jobs): Tool {
  return defineTool({
    name: 'job_kill',
    description: 'Stop a job and every process that it started. Its output stays readable.',
    input: z.strictObject({ job_id: z.string() }),
    annotations: { destructiveHint: true, idempotentHint: true, openWorldHint: false },
    plan: (input) => ({ kind: 'own' as const, ...input }),
    summary: (plan) => `stop job ${plan.job_id}`,
    async run({ job_id }, { client }) {
      const job = jobs.own(client.id, job_id)
      const wasRunning = job.running
      await job.stop('the client')
      return result(job, '', [!wasRunning && 'It had already ended.'], { job_id })
    },
  })
}

function recent<T extends Task>(tasks: T[]): T[] {
  const finished = tasks.filter((task) => !task.running).slice(-LISTED_FINISHED)
  return tasks.filter((task) => task.running || finished.includes(task))
}

function rowOf(task: Task): { command: string; cwd: string; note: string } & ReturnType<Task['status']> {
  return {
    command: shorten(task.command, LISTED_COMMAND_CHARS),
    cwd: task.cwd,
    ...task.status(),
    note: task.describeStatus(),
  }
}
