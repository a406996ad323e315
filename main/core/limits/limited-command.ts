// A running command, with what it uses and the limit that it has met.
import type { Child } from '../processes/processes.ts'
import { deletedBytes, type ProcessUse, sum } from './meter.ts'

export interface LimitedCommand {
  child: Child
  label: string
  /** The process above its whole sandbox. */
  root: number
  /** The pid of its warden, as its keeper sees it. */
  warden: number
  isCleaning: boolean
  /** Its warden and all below it, at the last measurement. */
  processes: ProcessUse[]
  /** It has started, or its processes have run, since the store was last walked. */
  wasActive: boolean
  /** The limit at which it was stopped, as `nameLimit` gives it. */
  stoppedBy: string | null
  /** For its result. */
  note: string | null
}

/** Gives each command its processes, and tells whether any of them has run since the last time. */
export function assignProcesses(commands: readonly LimitedCommand[], all: readonly ProcessUse[]): boolean {
  const children = Map.groupBy(all, ({ parent }) => parent)
  const byInnerPid = new Map(all.map((each) => [`${each.root} ${each.innerPid}`, each]))
  let hasRun = false
  for (const command of commands) {
    const warden = byInnerPid.get(`${command.root} ${command.warden}`)
    const found = new Set(warden && [warden])
    for (const { pid } of found) for (const child of children.get(pid) ?? []) found.add(child)
    const before = command.processes
    command.processes = [...found]
    if (cpuTimeOf(before) === cpuTimeOf(command.processes) && before.length === found.size) continue
    hasRun = true
    // A first measurement differs from none, even for a command that only sleeps.
    command.wasActive ||= cpuTimeOf(before) !== cpuTimeOf(command.processes)
  }
  return hasRun
}

function cpuTimeOf(processes: readonly ProcessUse[]): number {
  return sum(processes.map(({ cpuTime }) => cpuTime))
}

export function tasksOf({ processes }: LimitedCommand): number {
  return sum(processes.map(({ tasks }) => tasks))
}

export function memoryOf({ processes }: LimitedCommand): number {
  const unnamedFiles = deletedBytes(processes, ({ isInMemory }) => isInMemory)
  return sum(processes.map(({ memoryBytes }) => memoryBytes)) + unnamedFiles
}

/** The largest commands, as many as have to go for the rest to fit the limit. */
export function largestOver<Command>(
  limit: number,
  commands: readonly Command[],
  sizeOf: (command: Command) => number,
): Command[] {
  let total = sum(commands.map(sizeOf))
  if (total <= limit) return []
  return commands
    .toSorted((a, b) => sizeOf(b) - sizeOf(a))
    .filter((command) => {
      const isOver = total > limit
      total -= sizeOf(command)
      return isOver
    })
}
