import { z } from 'zod'
import { command, query } from './command.ts'

/** What one call of a file tool did. */
export interface ChangeView {
  id: string
  at: number
  paths: string[]
  /** A unified diff. Moves, modes, folders, links and binary files are lines of words in it. */
  diff: string
  /** Whether the diff was too long, and stops early. */
  isCut: boolean
  canUndo: boolean
  /** Why it cannot be undone, as a sentence. */
  obstacle: string | null
}

const change = z.strictObject({ id: z.string().max(64) })

export const filesCommands = {
  /** Fails with `not_found` once the undo store has dropped the change. */
  'change.get': query<ChangeView>()('reads', change),
  'change.undo': command('loosens', change, { whileDisabled: true }),
}
