// Waits for a job to print a line or to open a port.
import { setImmediate } from 'node:timers/promises'
import type { Needs } from '../../../core/needs.ts'
import { type WaitOptions, waitFor } from '../../../lib/waiting.ts'
import type { Patterns } from '../patterns.ts'
import type { Job } from './job.ts'

export type PortParts = Needs<'paths' | 'processes' | 'network'>

const SLICE_BYTES = 128 * 1024
/** How much of one slice is searched again with the next, for a match that spans the two. */
const OVERLAP_BYTES = 4096
const PORT_RETRY_MS = 100
const NEWLINE = 10
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches colour codes
const COLOURS = /\x1b\[[0-9;?]{0,40}[A-Za-z]/g

/** The position after the first line at or past `from` that matches. Null if the job or the time ends first. */
export async function awaitLine(
  job: Job,
  from: number,
  pattern: string,
  patterns: Patterns,
  patience: Required<WaitOptions>,
): Promise<number | null> {
  for (let position = from; ; ) {
    const { start, bytes } = job.output.read(position, SLICE_BYTES)
    const end = start + bytes.length
    const text = bytes.toString().replace(COLOURS, '')
    const found = await patterns.find(job.client.id, pattern, text)
    if (found !== null)
      return start + endOfLine(bytes, text.slice(0, Math.max(0, found - 1)).split('\n').length)

    const hasMore = (): boolean => job.output.length > end
    await waitFor(job.changed, () => hasMore() || !job.running, patience)
    if (!hasMore() || Date.now() >= patience.until) return null
    if (job.output.read(end, 0).start > end) position = end
    else if (bytes.length > OVERLAP_BYTES) position = start + startOfOverlap(bytes)
    await setImmediate()
  }
}

/** Whether the port opened before the job or the time ended. Nothing is sent to it. */
export async function awaitPort(
  job: Job,
  port: number,
  core: PortParts,
  { until, signal }: Required<WaitOptions>,
): Promise<boolean> {
  while (job.running) {
    if (await isOpen(job, port, core).catch(() => false)) return true
    if (Date.now() >= until) break
    // The kernel announces no new listener, so this has to try again.
    await waitFor(job.changed, () => !job.running, {
      until: Math.min(until, Date.now() + PORT_RETRY_MS),
      signal,
    })
  }
  return false
}

async function isOpen(
  { client, confinement }: Job,
  port: number,
  { paths, processes, network }: PortParts,
): Promise<boolean> {
  // There the proxy listens inside on each port of the machine. A connection to it would count another
  // program's port as open, and would ask the user in the job's name.
  if (confinement?.network === 'hosts' && paths.platform === 'linux')
    return network.isServing(client.id, port)
  const socket = await processes.connectInside(client.id, confinement, port)
  socket.destroy()
  return true
}

function endOfLine(bytes: Buffer, line: number): number {
  let end = 0
  for (let passed = 0; passed < line; passed++) end = bytes.indexOf(NEWLINE, end) + 1 || bytes.length
  return end
}

/** The start of a line if there is one, so that `^` keeps its meaning. */
function startOfOverlap(bytes: Buffer): number {
  const earliest = bytes.length - OVERLAP_BYTES
  return bytes.indexOf(NEWLINE, earliest) + 1 || earliest
}
