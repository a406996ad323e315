import type { Processes } from '../../../core/processes/processes.ts'
import { Failure } from '../../../model/failure.ts'

/** Runs one of macOS's own programs and gives what it printed. Throws if it fails. */
export async function outputOf(
  processes: Pick<Processes, 'capture'>,
  argv: readonly string[],
  { cwd, input, withinMs }: { cwd: string; input?: string; withinMs: number },
): Promise<string> {
  const signal = AbortSignal.timeout(withinMs)
  const { exit, stdout, stderr } = await processes.capture(argv, { cwd, input, signal })
  if (exit.code !== 0) throw new Failure('unavailable', `${argv[0]} failed: ${stderr.trim()}`)
  return stdout.toString()
}
