// What a private home was last given and has given back. It lies beside that home, where no run can reach it.
import { z } from 'zod'
import { readSmallFile } from '../../../core/confinement/git-layout.ts'
import { writeWhole } from '../../../lib/storage/write-whole.ts'
import { parseLine } from '../documents.ts'

export const LEDGER_FILE = 'ledger.json'
const VERSION = 1

/** The stamps of the user's file and of the copy when they last agreed. */
const stamps = { user: z.string(), copy: z.string() }

const ledgerSchema = z.object({
  version: z.literal(VERSION),
  /** By this the window names the home. */
  madeFor: z.object({ agent: z.string(), folder: z.string() }).optional(),
  /** The text of each file as it was given. */
  settings: z.record(z.string(), z.string()),
  instructions: z.record(z.string(), z.object({ ...stamps, heldAs: z.string().optional() })),
  /** With the length and the hash of what the copy held then. */
  conversations: z.record(z.string(), z.object({ ...stamps, size: z.int(), hash: z.string() })),
})

/** Each table goes by the profile's name for a file. */
export type Ledger = z.infer<typeof ledgerSchema>

/** Without a ledger, a file that differs on the two sides is left as it is on both. */
export function readLedger(file: string): Ledger {
  const stored = ledgerSchema.safeParse(parseLine(readSmallFile(file, 64 << 20))).data
  return stored ?? { version: VERSION, settings: {}, instructions: {}, conversations: {} }
}

export function saveLedger(file: string, ledger: Ledger): void {
  writeWhole(file, JSON.stringify(ledger), { mode: 0o600, fsync: false })
}
