import { z } from 'zod'
import { NOT_COVERED } from '../../main/model/coverage.ts'
import { MOST_ROWS } from '../../main/model/list-lengths.ts'
import type { Status as AuditStatus } from './audit.ts'
import { command, query } from './command.ts'

export { NOT_COVERED }

/** What an earlier version took when a folder grant or a run started. */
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

/** Why something is left out. Only the checkpoints of an earlier version leave out `git`. */
export type Omission =
  'ignored' | 'git' | 'private' | 'project' | 'large' | 'full' | 'special' | 'name' | 'unreadable'

export type Status = 'added' | 'changed' | 'deleted' | 'moved'
export type Author = 'client' | 'user' | 'unknown'

/**
 * How a step's author is known.
 * - `edit`: a file tool wrote these paths.
 * - `command`: they changed while the client waited for a command.
 * - `server`: they changed while it waited for a child server's tool, which may not write at all.
 * - `job` and `run`: only something in the background was alive. A terminal counts as a job.
 * - `several`: calls of several clients were running.
 * - `gap`: Drawbridge could not follow the folder while a client could write there.
 * - `idle`: no client could write.
 * - `undo`: Drawbridge made them, on the user's order.
 */
export type Basis = 'edit' | 'command' | 'server' | 'job' | 'run' | 'several' | 'gap' | 'idle' | 'undo'

export interface Attribution {
  author: Author
  basis: Basis
  /** The names of the clients that could write. */
  who: string
  /** The steps of one group are listed and ticked together. */
  group: string
  /** The command or the edit, in words. */
  title: string
}

export interface Step extends Attribution {
  id: number
  at: number
  /** The first few. */
  paths: string[]
  pathCount: number
}

export interface Commit {
  id: string
  subject: string
  author: string
}

/** All that one group changed at one path, or in one repository. */
export interface ChangeRow {
  key: string
  /** Stands for the path as it is shown. An undo is refused once this is out of date. */
  seen: string
  group: string
  /** Relative to the project. */
  path: string
  status: Status
  /** What a diff of the content does not show: a mode, a link, a move, a branch. */
  notes: string[]
  /** The newest first. */
  commits: Commit[]
  /** Hashes of the content, for `timeline.diff`. */
  before: string | null
  after: string | null
  /** Whether a single hunk of that diff can be undone. */
  hasHunks: boolean
  runsProgram: boolean
  /** Why an undo would leave all or a part of it as it is. `lines` marks the two versions as git would. */
  conflict: { why: string; lines: string | null; canOverwrite: boolean } | null
}

export interface Group extends Pick<Attribution, 'author' | 'who'> {
  id: string
  bases: Basis[]
}

export interface LeftOut {
  path: string
  why: Omission
  status: Status
}

/** The lists may be shorter than the counts. */
export interface Review {
  scope: Scope
  /** The newest first, whatever the scope. */
  steps: Step[]
  groups: Group[]
  rows: ChangeRow[]
  rowCount: number
  /** The paths without a copy that changed. */
  leftOut: LeftOut[]
  leftOutCount: number
  /** Whether older steps were deleted to make room before they were reviewed. */
  hasLostSteps: boolean
}

export interface Undone {
  count: number
  /** What takes this undo back. Null if it changed nothing. */
  redo: UndoOrder | null
  /** The first few of the paths that stayed, each as a sentence. */
  problems: string[]
  problemCount: number
}

export interface Project {
  /** A real path. */
  folder: string
  /** The time of its newest step that is not the user's. */
  at: number
  unreviewed: number
  hasReviewed: boolean
}

/** Something that a client did and that no undo reaches. Repeats of it are counted. */
export interface LastingAct {
  id: number
  at: number
  kind: 'push' | 'request' | 'upload' | 'browser' | 'unconfined' | 'desktop' | 'server'
  who: string
  summary: string
  /** How it ended, in the audit log's word. Absent while it goes on, and where Drawbridge does not see the end. */
  status?: AuditStatus
  /** The refs and commits of a push, or an unconfined command. */
  lines: string[]
  count: number
}

export interface TimelineState {
  /** The projects have the newest work first. `taking` has the folders whose first copy is being made. */
  timeline: { revision: number; taking: string[]; projects: Project[]; lastingCount: number }
}

const id = z.string().max(64)
const path = z.string().max(8192)
const lineRange = z.tuple([z.int().min(0), z.int().min(0)])

/** All unreviewed steps of a folder, unless it names one step, the steps after one, or a checkpoint. */
const scope = z.strictObject({
  folder: path,
  step: z.int().optional(),
  after: z.int().optional(),
  checkpoint: id.optional(),
})
export type Scope = z.infer<typeof scope>

const undoOrder = z.strictObject({
  scope,
  rows: z.array(z.strictObject({ key: z.string().max(9000), path, seen: id })).max(MOST_ROWS),
  /** Only these lines of the one row's diff, as its header gives their start and count. */
  hunk: z.strictObject({ before: lineRange, after: lineRange }).optional(),
  /** Where there is a conflict, the earlier version replaces what is there. */
  overwrites: z.boolean().optional(),
})
export type UndoOrder = z.infer<typeof undoOrder>

const userChange = { whileDisabled: true, actsOnce: true } as const

export const timelineCommands = {
  'timeline.review': query<Review>()('reads', scope),
  'timeline.diff': query<{ diff: string; isCut: boolean }>()(
    'reads',
    z.strictObject({ path, before: id.nullable(), after: id.nullable() }),
  ),
  /** The newest first. */
  'timeline.lasting': query<LastingAct[]>()('reads', z.strictObject({})),
  'timeline.undo': query<Undone>()('loosens', undoOrder, userChange),
  /** It names the newest step and act that were shown, so that later ones stay unreviewed. */
  'timeline.markReviewed': command(
    'loosens',
    z.strictObject({ work: z.strictObject({ folder: path, step: z.int() }).nullable(), act: z.int() }),
    { whileDisabled: true },
  ),
  'timeline.reopen': command('reads', z.strictObject({ folder: path })),
  /** Deletes a folder's steps and copies. */
  'timeline.delete': command('loosens', z.strictObject({ folder: path }), userChange),
  /** The newest first. */
  'checkpoints.list': query<Checkpoint[]>()('reads', z.strictObject({})),
  'checkpoints.delete': command('loosens', z.strictObject({ id }), userChange),
}
