import { z } from 'zod'
import { defineTool, type Tool } from '../../../core/gate/tool.ts'
import { endOfWait, waitFor } from '../../../lib/waiting.ts'
import { Failure } from '../../../model/failure.ts'
import { EXCERPT_BYTES, endLine, gapLine } from '../output/fitting.ts'
import { type Page, positionBefore, readPage } from '../output/page.ts'
import { type Patterns, patternField } from '../patterns.ts'
import { timeoutField } from '../plan.ts'
import { result } from '../result.ts'
import type { Job } from './job.ts'
import type { Jobs } from './jobs.ts'
import { awaitLine, awaitPort, type PortParts } from './watching.ts'

const DEFAULT_WAIT_MS = 30_000
/** How much is shown before a match that lies beyond the first page. */
const LEAD_IN_BYTES = 4000

export function jobRead(jobs: Jobs, patterns: Patterns, core: PortParts): Tool {
  return defineTool({
    name: 'job_read',
    description:
      "Read a page of a job's output from cursor (a byte position; default 0, negative counts from the end). It can first wait for wait_for (text or regex) and wait_for_port, up to timeout_ms (default 30 s). timeout_ms alone waits for the exit.",
    input: z.strictObject({
      job_id: z.string(),
      cursor: z.number().refine(Number.isInteger, 'must be a whole number').optional(),
      wait_for: patternField,
      wait_for_port: z.int().min(1).max(65535).optional(),
      timeout_ms: timeoutField,
    }),
    annotations: { readOnlyHint: true, openWorldHint: false },
    plan: (input) => ({ kind: 'own' as const, ...input }),
    summary: (plan) => `read job ${plan.job_id}`,
    async run({ job_id, cursor = 0, wait_for, wait_for_port, timeout_ms }, { client, deadline, signal }) {
      const job = jobs.own(client.id, job_id)
      const from = positionOf(job, cursor)
      const patience = { until: endOfWait(deadline, timeout_ms ?? DEFAULT_WAIT_MS), signal }
      const lineEnd = wait_for ? await awaitLine(job, from, wait_for, patterns, patience) : undefined
      const portOpen = wait_for_port ? await awaitPort(job, wait_for_port, core, patience) : undefined
      if (timeout_ms && !wait_for && !wait_for_port) await waitFor(job.changed, () => !job.running, patience)

      const pages = pagesToShow(job, from, lineEnd ?? from)
      let output = ''
      let next = from
      for (const { text, start, end } of pages) {
        output = start > next ? endLine(output) + gapLine(start - next) + text : output + text
        next = end
      }
      const remaining = job.output.length - next
      return result(
        job,
        output,
        [
          wait_for && (lineEnd === null ? 'wait_for did not appear.' : 'wait_for appeared.'),
          portOpen !== undefined && `Port ${wait_for_port} is ${portOpen ? 'open' : 'not open'}.`,
          remaining > 0 && `${remaining} more bytes follow; cursor -8000 skips to the end.`,
          (remaining > 0 || job.running) && `Next cursor: ${next}.`,
        ],
        {
          output,
          cursor: next,
          remaining_bytes: remaining,
          ...(wait_for && { matched: lineEnd !== null }),
          ...(wait_for_port && { port_open: portOpen }),
        },
      )
    },
  })
}

function positionOf({ output }: Job, cursor: number): number {
  if (cursor < 0) return positionBefore(output, output.length, -cursor)
  if (cursor <= output.length) return cursor
  throw new Failure(
    'invalid_input',
    `cursor ${cursor} is past the ${output.length} bytes that the job has printed. Use the cursor of an earlier result, or 0.`,
  )
}

/** The page at `from`, or, where that stops short of `mustReach`, its start and the output around there. */
function pagesToShow({ output, running }: Job, from: number, mustReach: number): Page[] {
  const page = readPage(output, from, running)
  if (page.end >= mustReach) return [page]
  const head = readPage(output, from, running, EXCERPT_BYTES / 2)
  const leadIn = Math.max(head.end, positionBefore(output, mustReach, LEAD_IN_BYTES))
  return [head, readPage(output, leadIn, running, EXCERPT_BYTES)]
}
