import { z } from 'zod'
import { command, query } from './command.ts'

export interface Checkpoint {
  id: string
  /** A real path. */
  folder: string
  at: number
  /** What it came before. One before a restore covers only the paths that the restore set. */
  cause: 'grant' | 'run' | 'restore'
  /** The client's name. Empty before a restore. */
  client: string
  /** The client was let in before it was complete, so it may hold some of the client's changes. */
  isLate: boolean
}

/** Why something is left out. */
export type Omission = 'ignored' | 'git' | 'private' | 'large' | 'full' | 'special' | 'name' | 'unreadable'

export interface FileChange {
  /** Relative to the checkpoint's folder. */
  path: string
  status: 'added' | 'changed' | 'deleted'
  /** What a diff of the content does not show: a mode, a link, a folder, a size. */
  note: string | null
  /** Hashes of the content, for `checkpoints.diff`. */
  before: string | null
  after: string | null
  /** What is there now is too large to keep, so restoring it cannot be undone. */
  isLossy: boolean
}

export interface LeftOut {
  path: string
  why: Omission
  /** Null if it looks as it did. Nothing looks inside a folder that is left out. */
  status: FileChange['status'] | null
}

/** The lists may be shorter than the counts. */
export interface Review {
  changes: FileChange[]
  changeCount: number
  leftOut: LeftOut[]
  leftOutCount: number
  /** Whether the folder's own .git can come back if it is deleted. */
  keepsHistory: boolean
}

export interface Restored {
  count: number
  /** The checkpoint whose restore undoes this one. Null if there was nothing to do. */
  undoId: string | null
  /** The first few of the paths that were not restored, each as a sentence. */
  problems: string[]
  problemCount: number
}

export interface CheckpointsState {
  checkpoints: { revision: number; taking: string[] }
}

const id = z.string().max(64)
const path = z.string().max(8192)

export const checkpointsCommands = {
  /** The newest first. */
  'checkpoints.list': query<Checkpoint[]>()('reads', z.strictObject({})),
  'checkpoints.review': query<Review>()('reads', z.strictObject({ id })),
  'checkpoints.diff': query<{ diff: string; isCut: boolean }>()(
    'reads',
    z.strictObject({ path, before: id.nullable(), after: id.nullable() }),
  ),
  /** Without a path, restores everything. */
  'checkpoints.restore': query<Restored>()(
    'loosens',
    z.strictObject({ id, path: path.optional(), acceptsLoss: z.boolean().optional() }),
    { whileDisabled: true, actsOnce: true },
  ),
  'checkpoints.delete': command('loosens', z.strictObject({ id }), { whileDisabled: true, actsOnce: true }),
}
