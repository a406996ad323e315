// Jobs and terminals, as the Activity page shows them.
import { z } from 'zod'
import type { ClientRef } from '../../main/model/client.ts'
import type { Exit } from '../../main/model/process.ts'
import { command, query } from './command.ts'

export interface TaskView {
  id: string
  client: ClientRef
  /** Cut to a length that a page can show. */
  command: string
  cwd: string
  confined: boolean
  startedAt: number
  /** How the first process ended. What it started may run on until `endedAt`. */
  exit: Exit | null
  endedAt: number | null
  /** In words, as in "the user". */
  stoppedBy: string | null
  /** Why its stop cannot be vouched for, as a sentence. */
  unverified: string | null
}

export interface TerminalView extends TaskView {
  takenOver: boolean
}

export interface OutputPiece {
  text: string
  /** Whether output between the last piece and this one was passed over. */
  skipped: boolean
  cursor: number
  /** No more will come. */
  last: boolean
}

export interface Frame {
  /** Escape sequences that draw the scrollback and the screen on a blank terminal. */
  drawing: string
  cols: number
  rows: number
}

export interface ActivityState {
  /** Oldest first. */
  jobs: readonly TaskView[]
  terminals: readonly TerminalView[]
}

const byId = z.strictObject({ id: z.string() })

// The window asks for each next piece, so a flood never queues more than the page can draw.
export const activityCommands = {
  /** Answers once there is output past `cursor`, or the job has ended. Without `cursor`, at once. */
  'job.follow': query<OutputPiece>()('reads', byId.extend({ cursor: z.int().min(0).optional() })),
  'job.stop': command('tightens', byId),
  /** Answers once the screen is newer than `revision`, or the terminal has ended. */
  'terminal.follow': query<Frame & { revision: number; last: boolean }>()(
    'reads',
    byId.extend({ revision: z.int().optional() }),
  ),
  'terminal.stop': command('tightens', byId),
  'terminal.takeOver': command('loosens', byId.extend({ on: z.boolean() }), { whileDisabled: true }),
  /** The user's keys, while they have taken over. */
  'terminal.type': command('loosens', byId.extend({ text: z.string() }), { recordedElsewhere: true }),
}
