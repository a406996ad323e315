// Runs one of the app's helpers to its end, and collects what it prints.
import { Failure } from '../../model/failure.ts'
import { APP_OWNER, type Child, type Processes, type SpawnOrder } from './processes.ts'

const DEFAULT_MAX_BYTES = 64 << 20
const MOST_ERROR_BYTES = 64 << 10

export type CaptureOptions = Parameters<Processes['capture']>[1]
export type Captured = Awaited<ReturnType<Processes['capture']>>

export async function capture(
  spawn: (order: SpawnOrder) => Promise<Child>,
  argv: readonly string[],
  { cwd, env, input, signal, maxBytes = DEFAULT_MAX_BYTES, descriptors = [] }: CaptureOptions,
): Promise<Captured> {
  signal?.throwIfAborted()
  const printed = { 1: [] as Buffer[], 2: [] as Buffer[] }
  const room = { 1: maxBytes, 2: MOST_ERROR_BYTES }
  const { promise: interrupted, resolve: interrupt } = Promise.withResolvers<unknown>()
  const child = await spawn({
    owner: APP_OWNER,
    confinement: null,
    argv,
    cwd,
    env,
    label: argv[0] ?? '',
    stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', ...descriptors],
    onOutput: (descriptor, bytes) => {
      if (room[descriptor] > 0) printed[descriptor].push(Buffer.from(bytes))
      room[descriptor] -= bytes.length
      if (room[1] < 0) interrupt(null)
    },
  })
  child.pipes[0]?.end(input ?? '')

  signal?.addEventListener('abort', interrupt)
  if (!signal?.aborted) await Promise.race([child.exited, interrupted])
  signal?.removeEventListener('abort', interrupt)
  // Also takes what it left behind, such as an agent that a shell profile starts.
  await child.kill()
  child.pipes[0]?.destroy()
  signal?.throwIfAborted()
  if (room[1] < 0) throw new Failure('too_large', `${argv[0]} printed more than ${maxBytes} bytes.`)
  return {
    exit: await child.exited,
    stdout: Buffer.concat(printed[1]),
    stderr: Buffer.concat(printed[2]).toString(),
  }
}
