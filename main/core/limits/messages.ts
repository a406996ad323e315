// What a client reads when a limit is met: which limit it was, and what to do.
import { describeMb, type LimitName, type Limits, MB } from '../../model/limits.ts'

const RAISE = "or ask the user to raise the limit on Drawbridge's Clients page."
const CLEAN = 'Delete what is not needed with `rm -rf`, in /tmp and caches such as ~/.cache and ~/.npm'
/** Errors come at the end, and a flood must not cost main time. */
const EXAMINED_CHARS = 4000

/** Follows "met", as in "the memory limit of 2 GB". */
export function nameLimit(name: LimitName, limits: Limits): string {
  return {
    memory: `the memory limit of ${describeMb(limits.memoryMb)}`,
    processes: `the process limit of ${limits.processes}`,
    store: `the store limit of ${describeMb(limits.storeMb)} for /tmp and caches`,
    disk: 'the limit that keeps /tmp and caches from taking the last of the disk',
  }[name]
}

const ADVICE: Record<LimitName, string> = {
  memory: `Run less at once, ${RAISE}`,
  processes: `Start fewer processes and threads at once, ${RAISE}`,
  store: `${CLEAN}, ${RAISE}`,
  disk: `${CLEAN}, or ask the user to make room on the disk.`,
}

export function stoppedNote(name: LimitName, limits: Limits): string {
  return `This client's commands met ${nameLimit(name, limits)}. ${ADVICE[name]}`
}

/** For a limit at which the kernel refused or ended one process, and perhaps not the whole command. */
export function metNote(name: LimitName, limits: Limits): string {
  return `This client's commands met ${nameLimit(name, limits)} while it ran. ${ADVICE[name]}`
}

export function fullStoreNote(name: LimitName, limits: Limits, bytes: number): string {
  return `This client's store holds ${describeMb(bytes / MB)}, which is over ${nameLimit(name, limits)}. ${ADVICE[name]}`
}

/** The kernel keeps these limits and counts no refusals, so only what a command printed tells of them. */
export function noteFromOutput(output: string, limits: Limits, hasTaskCap: boolean): string | null {
  const end = output.slice(-EXAMINED_CHARS)
  if (/No space left on device|ENOSPC: no space/i.test(end))
    return `If it wrote to /dev/shm or another folder in memory, it met the limit of ${describeMb(limits.memoryFilesMb)} for each of those. Delete files there, ${RAISE}`
  if (
    hasTaskCap &&
    /(Cannot|can't) fork|(fork|thread).{0,80}temporarily unavailable|spawn.{0,200}EAGAIN/i.test(end)
  )
    return `It probably met ${nameLimit('processes', limits)}. ${ADVICE.processes}`
  return null
}
