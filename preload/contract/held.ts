import { z } from 'zod'
import { command, query } from './command.ts'

export interface HeldFileDiff {
  /** From the project, if it lies in it. */
  path: string
  status: 'added' | 'changed' | 'deleted'
  /** What the diff does not show, such as that the file is executable. */
  note: string | null
  /** Without the two lines that name the file. */
  diff: string
  runsProgram: boolean
}

/** One client's changes to the git config and hooks of one project. */
export interface Held {
  /** Differs as soon as anything that is shown does. */
  id: string
  /** Stays the same while the changes grow. */
  key: string
  client: string
  /** A real path. */
  project: string
  at: number
  /** Some of it was taken out of real files, where the user may have written it. */
  wasMoved: boolean
  /** Whether they are to an agent's instructions and skills, and not to git's files. */
  isOfAgent: boolean
  files: HeldFileDiff[]
  /** Why it can only be discarded, or null. */
  problem: string | null
}

export interface HeldState {
  held: { revision: number; count: number }
}

const answer = z.strictObject({ id: z.string().max(64) })

export const heldCommands = {
  /** The newest first. */
  'held.list': query<Held[]>()('reads', z.strictObject({})),
  'held.accept': command('loosens', answer, { whileDisabled: true, actsOnce: true }),
  'held.discard': command('tightens', answer, { actsOnce: true }),
}
