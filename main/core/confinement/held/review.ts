// Held changes as the user sees them: one review for each owner and project, to accept or discard whole.
import { createHash } from 'node:crypto'
import { Failure, messageOf } from '../../../model/failure.ts'
import { agentFilesFormat } from './file-formats.ts'
import { type FileEdit, type Format, Locked } from './formats.ts'
import type { HeldChanges, HeldRecord } from './held-changes.ts'
import { editsOf, stillOpen } from './items.ts'
import { formatOf, type Item } from './parts.ts'

export interface HeldReview {
  /** A hash of all that is shown, so an answer cannot apply to anything else. */
  id: string
  owner: string
  project: string
  at: number
  wasMoved: boolean
  edits: FileEdit[]
  /** Why it cannot be accepted, or null. */
  problem: string | null
  records: HeldRecord[]
}

/** The newest first. */
export function reviewsOf(held: HeldChanges): HeldReview[] {
  const groups = Map.groupBy(held.list(), ({ owner, project }) => `${owner}\0${project}`)
  return [...groups.values()]
    .flatMap(reviewOf)
    .filter(({ edits, problem }) => edits.length > 0 || problem)
    .sort((a, b) => b.at - a.at)
}

export function findReview(held: HeldChanges, id: string): HeldReview {
  const review = reviewsOf(held).find((each) => each.id === id)
  if (review) return review
  throw new Failure('conflict', 'These held changes are no longer what was shown. Read them again.')
}

/** Writes the real files. The config goes last, so that it never names hooks that are not there yet. */
export function accept(held: HeldChanges, { records, problem }: HeldReview): void {
  if (problem) throw new Failure('conflict', problem)
  const isConfig = ({ path }: HeldRecord): number => Number(path.endsWith('/config'))
  for (const record of records.toSorted((a, b) => isConfig(a) - isConfig(b))) {
    try {
      if (record.changes.size > 0) formatOfRecord(record).edit(record.path, editsOf(record.changes))
    } catch (error) {
      const cause =
        error instanceof Locked
          ? `git is using it. If no git is running, remove ${record.path}.lock`
          : messageOf(error)
      throw new Failure(
        'conflict',
        `${record.path} was not changed, and its changes are still held. Cause: ${cause}`,
      )
    }
    held.set({ ...record, changes: new Map() })
  }
}

export function discard(held: HeldChanges, { records }: HeldReview): void {
  for (const record of records) held.set({ ...record, changes: new Map() })
}

function formatOfRecord({ path, agent }: HeldRecord): Format<Item> {
  return agent === undefined ? formatOf(path) : agentFilesFormat
}

function reviewOf(all: HeldRecord[]): HeldReview[] {
  const [first] = all.sort((a, b) => a.path.localeCompare(b.path))
  if (!first) return []
  let problem: string | null = null
  const edits: FileEdit[] = []
  const records = all.map((record) => {
    const format = formatOfRecord(record)
    try {
      const real = format.read(record.path, [...record.changes.keys()])
      if (!real) throw new Error('it is malformed, too large or not a plain file or folder')
      const changes = stillOpen(record.changes, real)
      if (changes.size > 0) edits.push(...format.preview(record.path, editsOf(changes)))
      return { ...record, changes }
    } catch (error) {
      problem = `${record.path} cannot be changed: ${messageOf(error)}.`
      return record
    }
  })
  const { owner, project } = first
  const shown = edits.map(({ path, note, before, after }) => [
    path,
    note,
    before?.toString('hex'),
    after?.toString('hex'),
  ])
  const id = createHash('sha256')
    .update(JSON.stringify([owner, project, problem, shown]))
    .digest('hex')
  const at = Math.max(...all.map((record) => record.at))
  return [{ id, owner, project, at, wasMoved: all.some(({ wasMoved }) => wasMoved), edits, problem, records }]
}
