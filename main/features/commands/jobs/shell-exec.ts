import { z } from 'zod'
import { defineTool, type RunContext, type Tool } from '../../../core/gate/tool.ts'
import { type CommandPlan, planCommand } from '../../../core/programs/command-plan.ts'
import { endOfWait, waitFor } from '../../../lib/waiting.ts'
import type { Places } from '../../../model/confinement.ts'
import { Excerpt } from '../output/excerpt.ts'
import { endLine } from '../output/fitting.ts'
import { commandField, launchOf, placeFields, previewCommand, summarize, timeoutField } from '../plan.ts'
import { planProtectedFiles, protectedFilesField } from '../protected-files.ts'
import { result } from '../result.ts'
import type { Job } from './job.ts'
import type { Jobs } from './jobs.ts'

/** A command that is over sooner than this costs the window nothing. */
const LIST_AFTER_MS = 250
const PROGRESS_EVERY_MS = 5000

const schema = z.strictObject({
  command: commandField,
  ...placeFields,
  stdin: z.string().optional(),
  timeout_ms: timeoutField,
  protected_files: protectedFilesField,
})

export function shellExec(jobs: Jobs, places: Places): Tool {
  async function awaitExit(job: Job, until: number, { signal, progress }: RunContext): Promise<void> {
    const exitsWithin = (ms: number): Promise<boolean> =>
      waitFor(job.changed, () => job.exit !== null, { until: Math.min(until, Date.now() + ms), signal })
    try {
      if (await exitsWithin(LIST_AFTER_MS)) return
      jobs.list(job)
      while (!(await exitsWithin(PROGRESS_EVERY_MS)) && Date.now() < until) {
        const seconds = Math.round((Date.now() - job.startedAt) / 1000)
        progress({
          progress: seconds,
          message: `Running for ${seconds} s, ${job.output.length} bytes printed`,
        })
      }
    } catch (cancellation) {
      jobs.list(job)
      await job.kill('a cancellation')
      throw cancellation
    } finally {
      job.onOutput = null
    }
  }

  return defineTool<z.infer<typeof schema>, CommandPlan & { timeoutMs?: number }>({
    name: 'shell_exec',
    description:
      'Run a bash command, with no terminal. cwd defaults to the first writable allowed folder. If it outlasts timeout_ms (default and most: about 50 s) it goes on as a job. Long output is cut to head and tail; job_read has the rest. It runs in a sandbox; protected_files asks the user to let it change files that git was refused, and unconfined asks the user to run it outside.',
    input: schema,
    annotations: { destructiveHint: true, openWorldHint: true },
    async plan(input, context) {
      const plan = await planCommand('command', input, context, places)
      return {
        ...plan,
        ...planProtectedFiles(input.protected_files ?? [], plan, context, places),
        ...(input.stdin && { stdin: input.stdin }),
        // Many tools read 0 as "no limit".
        ...(input.timeout_ms && { timeoutMs: input.timeout_ms }),
      }
    },
    summary: summarize,
    preview: previewCommand,
    async run(plan, context) {
      const excerpt = new Excerpt()
      const job = await jobs.start(launchOf(plan, context), (from, bytes) => excerpt.append(from, bytes))
      job.handedOut = false
      await awaitExit(job, endOfWait(context.deadline, plan.timeoutMs), context)

      const { stdout, stderr, omitted } = excerpt.render()
      job.handedOut = job.running || omitted > 0
      if (job.handedOut) {
        jobs.list(job)
        // It may have been listed before, and must be saved now that the client gets its id.
        job.changed.emit()
      }
      const handle = job.handedOut && { job_id: job.id, cursor: job.output.length }
      context.noteOutcome({ ...job.outcome(), ...(handle && { job_id: job.id }) })
      if (job.running) context.noteExit(job.ending())
      return result(
        job,
        stderr ? `${endLine(stdout)}[stderr]\n${stderr}` : stdout,
        [
          job.running &&
            `It goes on as job_id ${job.id}: job_read from cursor ${job.output.length} follows it, and job_kill stops it.`,
          omitted > 0 &&
            `${omitted} bytes are left out: job_read with job_id ${job.id} pages through the output.`,
        ],
        { stdout, stderr, ...handle, ...(omitted > 0 && { omitted_bytes: omitted }) },
      )
    },
  })
}
