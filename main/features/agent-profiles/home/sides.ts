import type { UserFiles } from '../user-files.ts'
import type { Ledger } from './ledger.ts'

/** The user's files for an agent, and the private home that stands in for them in one folder's runs. */
export interface Sides {
  files: UserFiles
  ledger: Ledger
  /** The real path of the copy of a file that the profile names. */
  copyOf(name: string): string
  /** Writes a copy, whatever a run has left in its way. */
  give(name: string, content: string | Uint8Array, mode?: number): void
  /** Tells the user of something that stays in the private home. */
  warn(line: string): void
}
