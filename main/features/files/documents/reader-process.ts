// Runs the reader on one file, in a sandbox that has no network and none of the user's files.
import { addAbortListener } from 'node:events'
import { dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { sizeInWords } from '../../../core/files/limits.ts'
import type { Paths } from '../../../core/host/paths.ts'
import type { Processes, SpawnOrder } from '../../../core/processes/processes.ts'
import { expected } from '../../../lib/diagnostics.ts'
import { chunksAt } from '../../../lib/disk/bytes.ts'
import type { Mount } from '../../../model/confinement.ts'
import { Failure } from '../../../model/failure.ts'
import { type Answer, answerSchema } from './answer.ts'
import { MAX_TEXT_CHARS } from './limits.ts'
import { READER_COMMAND, type ReadOrder } from './order.ts'

const MAX_ANSWER_BYTES = 6 * MAX_TEXT_CHARS
const MAX_COMPLAINT_CHARS = 300
/** Room for what the runtime reserves and never touches, which the kernel's limit counts too. */
const RESERVED_BYTES = 1536 * 1024 * 1024

export interface ReaderRun {
  owner: string
  descriptor: number
  order: ReadOrder
  signal: AbortSignal
}

export function readerLaunch(paths: Paths): Pick<SpawnOrder, 'argv' | 'env' | 'confinement'> {
  const isPackaged = paths.dist.endsWith('/app.asar/dist')
  // Electron aborts there before any script runs unless it reaches Launch Services, which can start programs
  // outside the sandbox. Trying would only show the user a crash report.
  if (isPackaged && paths.platform === 'darwin')
    throw new Failure(
      'unavailable',
      'The packaged app for macOS cannot start one. Use the shell, or ask the user to install Drawbridge with npm.',
    )
  const mounts: Mount[] = []
  const show = (source: string, name: string): string => {
    const target = paths.platform === 'linux' ? `/run/reader/${name}` : source
    mounts.push({ source, target, access: 'read' })
    return target
  }
  // Electron's libraries lie beside it, but on macOS one level up, as Node's do everywhere.
  const isBeside = process.versions.electron && paths.platform === 'linux'
  const runtime = isBeside ? dirname(process.execPath) : dirname(dirname(process.execPath))
  const program = show(runtime, 'runtime') + process.execPath.slice(runtime.length)
  // A package's fuses forbid running as Node, so main/index.ts starts the reader there.
  const argv = isPackaged
    ? [program, '--no-sandbox', '--no-zygote', '--log-level=3', '--ozone-platform=headless', READER_COMMAND]
    : [program, join(show(paths.dist, 'dist'), 'document-reader.cjs')]
  return {
    argv,
    env: { ELECTRON_RUN_AS_NODE: '1', HOME: '/tmp' },
    confinement: { folders: [], network: 'off', bare: true, privateTmp: true, mounts },
  }
}

/** Ends the reader and throws the signal's reason when the signal fires. */
export async function runReader(
  { paths, processes }: { paths: Paths; processes: Pick<Processes, 'spawn'> },
  { owner, descriptor, order, signal }: ReaderRun,
): Promise<Answer> {
  const { argv, ...launch } = readerLaunch(paths)
  // The reader watches its own memory. On Linux this limit also holds one that has been taken over.
  const kilobytes = Math.ceil((order.memoryBytes + RESERVED_BYTES) / 1024)
  const limit = `ulimit -c 0; ${paths.platform === 'linux' ? `ulimit -d ${kilobytes};` : ''} exec "$@"`
  const { promise: finished, resolve: finish } = Promise.withResolvers<unknown>()
  const printed: Buffer[] = []
  let room = MAX_ANSWER_BYTES
  let complaint = ''
  const child = await processes.spawn({
    ...launch,
    owner,
    argv: ['/bin/sh', '-c', limit, 'sh', ...argv],
    cwd: '/',
    stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
    label: 'document reader',
    onOutput(_, bytes) {
      complaint = (complaint + Buffer.from(bytes)).slice(0, MAX_COMPLAINT_CHARS)
    },
  })
  const [stdin, , , answers] = child.pipes
  answers?.on('close', finish).on('data', (bytes: Buffer) => {
    room -= bytes.length
    if (room < 0) answers.destroy()
    else printed.push(bytes)
  })
  // The bytes are copied, because a process can open a descriptor of its own again for writing through /proc.
  async function* input(): AsyncGenerator<Buffer> {
    yield Buffer.from(`${JSON.stringify(order)}\n`)
    yield* chunksAt(descriptor, 0, order.size)
  }
  const feeding = stdin && pipeline(input, stdin).catch(expected('The reader ended before it had read all'))
  using _ = addAbortListener(signal, finish)
  await finished
  await child.kill()
  for (const pipe of child.pipes) pipe?.destroy()
  await feeding
  signal.throwIfAborted()

  if (room < 0)
    return {
      kind: 'refusal',
      code: 'too_large',
      reason: `gives over ${sizeInWords(MAX_ANSWER_BYTES)} of text.`,
    }
  try {
    return answerSchema.parse(JSON.parse(Buffer.concat(printed).toString()))
  } catch {
    const exit = await child.exited
    const ending = exit.signal ?? `exit code ${exit.code}`
    throw new Failure('unavailable', `The reader ended without an answer (${ending}). ${complaint}`.trim())
  }
}
