// What an agent says of a command of its own. Agents call a command "completed" however it ended, and give
// its exit code beside that.
import { z } from 'zod'
import type { Entry } from '../../model/run.ts'

export const STOPPED = { status: 'failed', ending: 'stopped before it finished' } as const

const inputSchema = z.object({ command: z.string() })
/** opencode's shape. The code is null for a command that was killed. */
const outputSchema = z.object({ metadata: z.object({ exit: z.int().nullable() }) })

export function toolProgress(
  status: Entry['status'],
  input: unknown,
  output: unknown,
): Pick<Entry, 'command' | 'status' | 'ending'> {
  const command = inputSchema.safeParse(input).data?.command
  const exit = outputSchema.safeParse(output).data?.metadata.exit
  if (status === 'pending' || exit === undefined || exit === 0) return { command, status }
  return { command, ...(exit === null ? STOPPED : { status: 'failed', ending: `exit code ${exit}` }) }
}
