// Moving servers from the clients' own configs into Drawbridge, and back.
import { z } from 'zod'
import { command, query } from './command.ts'

const choice = z.enum(['stay', 'move', 'unconfined'])
export type MoveChoice = z.infer<typeof choice>

export interface FoundServerView {
  key: string
  name: string
  /** Its name in Drawbridge. */
  newName: string
  /** The client's name. */
  app: string
  /** The folder that the client has it for, if not for all. */
  project: string | null
  /** The command line or the address, without its secrets. */
  target: string
  choice: MoveChoice
  /** Why it cannot be moved. */
  obstacle: string | null
  /** Why it may not work in a sandbox. */
  needsUnconfined: string | null
  notes: readonly string[]
}

export interface MovePreview {
  servers: readonly FoundServerView[]
  /** Configs that could not be read, and what to know before one is changed. */
  cautions: readonly string[]
  diffs: readonly { path: string; diff: string }[]
  /** Of what was shown. The move is made only if it still holds. */
  hash: string
}

export interface MoveView {
  id: string
  at: number
  servers: readonly string[]
  apps: readonly string[]
}

/** By the key of a found server. One that is left out gets the proposed choice. */
const choices = z.strictObject({ choices: z.record(z.string(), choice) })
const byId = z.strictObject({ id: z.string() })

export const moveCommands = {
  'move.preview': query<MovePreview>()('reads', choices),
  'move.make': command('loosens', choices.extend({ hash: z.string() }), {
    whileDisabled: true,
    actsOnce: true,
  }),
  'move.undo': command('loosens', byId, { whileDisabled: true, actsOnce: true }),
  /** Deletes the move's backups, which ends the chance to undo it. */
  'move.keep': command('tightens', byId),
}
