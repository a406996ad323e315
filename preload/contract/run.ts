// The runs of `drawbridge run`, as the Activity page shows them.
import { z } from 'zod'
import { portSchema } from '../../main/model/run.ts'
import type { Frame, TaskView } from './activity.ts'
import { command, query } from './command.ts'

export interface TerminalRunView extends TaskView {
  /** `terminal` ends with the terminal that started it. The other two were started with --detach. */
  place: 'terminal' | 'attached' | 'detached'
  /** False if all its streams are pipes or files. */
  hasScreen: boolean
  /** Its ports that the user has opened, each with the port of this machine that leads there. */
  openedPorts: readonly { port: number; machinePort: number }[]
}

export interface TerminalRunsState {
  /** Oldest first. */
  terminalRuns: readonly TerminalRunView[]
}

const byId = z.strictObject({ id: z.string() })

export const terminalRunCommands = {
  /** Answers once the screen is newer than `revision`, or the run has ended. */
  'terminalRun.follow': query<Frame & { revision: number; last: boolean }>()(
    'reads',
    byId.extend({ revision: z.int().optional() }),
  ),
  'terminalRun.stop': command('tightens', byId),
  /** The ports on which it listens now. */
  'terminalRun.ports': query<number[]>()('reads', byId),
  /** Lets this machine reach the port, and opens it in the user's browser. */
  'terminalRun.openPort': command('loosens', byId.extend({ port: portSchema })),
  'terminalRun.closePort': command('tightens', byId.extend({ port: portSchema })),
}
