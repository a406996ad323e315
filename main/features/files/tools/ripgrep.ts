// Runs ripgrep in a read-only sandbox of the client's, where it sees what the client's shell sees.
import { addAbortListener } from 'node:events'
import { basename, join } from 'node:path'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import type { RunContext } from '../../../core/gate/tool.ts'
import { isInside } from '../../../core/host/paths.ts'
import { APP_OWNER, type Child, type SpawnOrder, type Stdio } from '../../../core/processes/processes.ts'
import { expected } from '../../../lib/diagnostics.ts'
import type { Confinement, Folder } from '../../../model/confinement.ts'
import { Failure } from '../../../model/failure.ts'
import type { Parts } from './parts.ts'

/** Where a Linux sandbox shows the programs. */
const INSIDE = '/run/search'
const TIME_LIMIT_MS = 20_000
const MAX_COMPLAINT_CHARS = 2000

type Machine = Pick<Parts, 'platform' | 'native' | 'processes'>

export interface Run {
  args: readonly string[]
  cwd: string
  /** A list is text to write to it. */
  stdin: Stdio | readonly string[]
  /** The documents among the files that match these are not searched, but named in the ending. */
  documentGlobs?: readonly string[]
  /** A folder to show beside the allowed ones. */
  approved: string | null
  /** Takes a line of output. False ends the search. */
  onLine(line: string): boolean
}

export interface Ending {
  cause: 'done' | 'enough' | 'time'
  /** What it printed on stderr, if it failed. */
  complaint: string
  /** Relative to `cwd`. Empty unless the search ran to its end. */
  documents: string[]
}

async function start(
  { platform, native, processes }: Machine,
  run: Run,
  { client, policy }: RunContext,
  onOutput: SpawnOrder['onOutput'],
): Promise<Child> {
  const program = (await import('@vscode/ripgrep')).rgPath.replace('/app.asar/', '/app.asar.unpacked/')
  const spotter = join(native, 'spot-document')
  const inside = (path: string): string => (platform === 'linux' ? join(INSIDE, basename(path)) : path)
  const globs = run.documentGlobs?.map((glob) => `--pre-glob=${glob}`)
  const argv = (place: (path: string) => string): string[] => [
    place(program),
    ...(globs ? [`--pre=${place(spotter)}`, ...globs] : []),
    ...run.args,
  ]
  const folders = policy.folders.map((folder): Folder => ({ ...folder, access: 'read' }))
  if (run.approved) folders.push({ path: run.approved, access: 'read', hide: [] })
  const confinement: Confinement = {
    folders,
    network: 'off',
    mounts: [program, spotter].map((source) => ({ source, target: inside(source), access: 'read' })),
  }
  const stdin = typeof run.stdin === 'object' ? 'pipe' : run.stdin
  const stdio: SpawnOrder['stdio'] = globs ? [stdin, 'pipe', 'pipe', 'pipe'] : [stdin, 'pipe', 'pipe']
  const order = { cwd: run.cwd, stdio, label: 'fs_search', onOutput }
  const outside = (): Promise<Child> =>
    processes.spawn({ ...order, owner: APP_OWNER, confinement: null, argv: argv((path) => path) })
  // A client with full access means the machine's /tmp, which no sandbox shows.
  if (platform === 'linux' && policy.access === 'full' && isInside(run.cwd, '/tmp')) return outside()
  try {
    return await processes.spawn({ ...order, owner: client.id, confinement, argv: argv(inside) })
  } catch (error) {
    if (policy.access === 'full' && error instanceof Failure && error.code === 'unavailable') return outside()
    throw error
  }
}

export async function ripgrep(machine: Machine, run: Run, context: RunContext): Promise<Ending> {
  const { promise: cut, resolve: cutShort } = Promise.withResolvers<Ending['cause']>()
  const decoder = new TextDecoder()
  let wantsMore = true
  let partial = ''
  let complaint = ''
  const child = await start(machine, run, context, (descriptor, bytes) => {
    if (descriptor === 2) complaint = (complaint + Buffer.from(bytes)).slice(0, MAX_COMPLAINT_CHARS)
    if (descriptor === 2 || !wantsMore) return
    const lines = (partial + decoder.decode(bytes, { stream: true })).split('\n')
    partial = lines.pop() ?? ''
    wantsMore = lines.every(run.onLine)
    if (!wantsMore) cutShort('enough')
  })
  const [stdin, , , spotted] = child.pipes
  if (stdin && typeof run.stdin === 'object') Readable.from(run.stdin).pipe(stdin)
  const paths = spotted && text(spotted).catch(expected('The search was cut short'))
  const timer = setTimeout(cutShort, Math.min(TIME_LIMIT_MS, context.deadline - Date.now()), 'time')
  using _ = addAbortListener(context.signal, () => cutShort('time'))
  const cause = await Promise.race([cut, child.exited.then(() => 'done' as const)])
  clearTimeout(timer)
  if (cause !== 'done') await child.kill()
  stdin?.destroy()
  context.signal.throwIfAborted()
  const { code, signal } = await child.exited
  if (cause === 'done' && signal)
    throw new Failure('unavailable', `The search was ended by ${signal}. Try again.`)
  const documents = ((cause === 'done' && (await paths)) || '').split('\0').slice(0, -1)
  return { cause, complaint: code !== null && code > 1 ? complaint : '', documents }
}
