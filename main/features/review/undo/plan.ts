// Turns the rows that the user ticked into the plan of an undo, which is stored before it is carried out.
import { join } from 'node:path'
import type { UndoOrder } from '../../../../preload/contract/timeline.ts'
import { Failure } from '../../../model/failure.ts'
import { subjectOf } from '../changes.ts'
import { isFolderOnly } from '../rows.ts'
import { Draft } from '../store/draft.ts'
import { foldersAbove } from '../store/entry.ts'
import type { Objects } from '../store/objects.ts'
import type { ChangeId } from '../store/records.ts'
import type { GroupHistory, Work } from '../work.ts'
import { isText, revertHunk } from './merge.ts'
import { type History, type Move, Reversal } from './reversal.ts'

export interface UndoPlan {
  title: string
  /** Whether it goes back to a checkpoint of an earlier version. */
  isToCheckpoint?: boolean
  /** The project's tree when the undo began, and the tree that it should leave, not counting the moves. */
  before: string
  target: string
  moves: Move[]
  vacated: string[]
  /** The changes that it takes back, each with its path. */
  undoes: [...ChangeId, path: string][]
}

export interface PlannedUndo {
  plan: UndoPlan
  /** Why rows stay, by their path. */
  problems: Map<string, string>
}

export function planUndo(
  objects: Objects,
  tree: string,
  work: Work,
  order: UndoOrder,
  title: string,
): PlannedUndo {
  const problems = new Map<string, string>()
  const refuse = (path: string, why: string): void =>
    void problems.set(path, `${join(order.scope.folder, path)}: ${why}`)
  const ticked = order.rows.flatMap(({ key, path, seen }) => {
    const history = work.histories.get(key)
    if (history && work.seenOf(history) === seen) return history
    refuse(path, 'It has changed since it was shown. Look at it again.')
    return []
  })
  const reversal = new Reversal(objects, tree, work.placeOf, order.overwrites)
  reversal.run(joined([...ticked, ...foldersOf(ticked, work)]))
  for (const { subject, path } of ticked) {
    const conflict = reversal.conflicts.get(subject)
    if (conflict) refuse(path, conflict.why)
  }

  const isToCheckpoint = !!order.scope.checkpoint
  const plan = { title, isToCheckpoint, before: tree, moves: [], vacated: [], undoes: [] }
  if (order.hunk) {
    const draft = new Draft(objects, tree)
    const path = problems.size === 0 ? ticked[0]?.path : undefined
    if (path) draft.write(path, withoutHunk(reversal.draft.read(path), draft.read(path), order.hunk))
    return { problems, plan: { ...plan, target: draft.commit() } }
  }
  const { draft, moves, vacated, undone } = reversal
  const undoes = undone.map(({ step, change }): [...ChangeId, string] => [
    step,
    subjectOf(change),
    change.path,
  ])
  return { problems, plan: { ...plan, target: draft.commit(), moves, vacated, undoes } }
}

function withoutHunk(
  before: Buffer | undefined,
  current: Buffer | undefined,
  hunk: NonNullable<UndoOrder['hunk']>,
): Buffer {
  if (before && current && isText(before) && isText(current)) return revertHunk(before, current, hunk)
  throw new Failure('invalid_input', 'This file cannot be undone by hunks. Undo the whole file.')
}

/** The folders that the same group made or deleted around the ticked rows. */
function foldersOf(ticked: readonly GroupHistory[], work: Work): GroupHistory[] {
  const keys = ticked.flatMap(({ group, path, changes }) => {
    const places = [path, ...changes.flatMap(({ change }) => (change.kind === 'move' ? change.to : []))]
    return places.flatMap(foldersAbove).map((folder) => `${group} path ${folder}`)
  })
  return [...new Set(keys)].flatMap((key) => work.histories.get(key) ?? []).filter(isFolderOnly)
}

/** One history for each subject, where the rows of several groups are ticked. */
function joined(histories: readonly History[]): History[] {
  return [...Map.groupBy(new Set(histories), ({ subject }) => subject)].flatMap(([subject, parts]) => {
    const [first, ...rest] = parts.flatMap(({ changes }) => changes).sort((a, b) => a.step - b.step)
    return first ? { subject, path: first.change.path, changes: [first, ...rest] } : []
  })
}
