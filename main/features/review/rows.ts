// Lays a project's work out for the page. A row's diff is what its undo would take back, so it shrinks as
// hunks are undone, and leaves out what others have changed in the same file.
import { basename } from 'node:path'
import type { ChangeRow, LeftOut, Review, Status, Step } from '../../../preload/contract/timeline.ts'
import { EXECUTES_LATER, GIT_EXECUTES_LATER } from '../../core/confinement/known-paths.ts'
import { MOST_ROWS } from '../../model/list-lengths.ts'
import type { Change } from './changes.ts'
import { describeRepository } from './git/describe.ts'
import { isGitFolder } from './git/state.ts'
import { Draft } from './store/draft.ts'
import { contentOf, type Entry, foldersAbove, isSame } from './store/entry.ts'
import type { Objects } from './store/objects.ts'
import { type History, Reversal } from './undo/reversal.ts'
import type { GroupHistory, StepWithChanges, Work } from './work.ts'

const MOST_LEFT_OUT = 2000
const PATHS_OF_STEP = 8
const MOST_NOTES = 30

/** A folder that came or went is told by what is in it, and is undone together with that. */
export function isFolderOnly({ changes }: History): boolean {
  return changes.every(({ change }) => isFolderChange(change))
}

function isFolderChange({ kind, before, after }: Change): boolean {
  return kind === 'path' && !(before && after) && (before ?? after)?.kind === 'folder'
}

function statusOf(before: unknown, after: unknown): Status {
  return before ? (after ? 'changed' : 'deleted') : 'added'
}

export function toReview(objects: Objects, tree: string, work: Work): Omit<Review, 'scope' | 'hasLostSteps'> {
  const all = [...work.histories.values()]
  const isLeftOut = ({ changes }: History): boolean => changes[0].change.kind === 'left-out'
  const byGroup = Map.groupBy(
    all.filter((each) => !isLeftOut(each)),
    ({ group }) => group,
  )
  const rows = [...byGroup.values()].flatMap((histories) => rowsOf(objects, tree, work, histories))
  // New files go last when there are too many, so that a flood of them cannot push an edit off the list.
  if (rows.length > MOST_ROWS)
    rows.sort((a, b) => Number(a.status === 'added') - Number(b.status === 'added'))
  const leftOut = all
    .filter((each) => isLeftOut(each) && work.groups.get(each.group)?.author !== 'user')
    .flatMap(toLeftOut)
  const shown = new Set(rows.map(({ group }) => group))
  return {
    steps: work.steps.map(toStep).reverse(),
    groups: [...work.groups.values()].filter(({ id }) => shown.has(id)),
    rows: rows.slice(0, MOST_ROWS),
    rowCount: rows.length,
    leftOut: leftOut.slice(0, MOST_LEFT_OUT),
    leftOutCount: leftOut.length,
  }
}

function toStep({ id, at, author, basis, who, group, title, changes }: StepWithChanges): Step {
  const files = changes.filter((change) => !isFolderChange(change))
  const told = files.length > 0 ? files : changes
  const paths = told.slice(0, PATHS_OF_STEP).map(({ path }) => path)
  return { id, at, author, basis, who, group, title, paths, pathCount: told.length }
}

function toLeftOut({ path, changes }: History): LeftOut[] {
  const [before, after] = [changes[0].change.before, changes.at(-1)?.change.after]
  const entry = [after, before].find((each) => each?.kind === 'left-out')
  return entry?.kind === 'left-out' ? [{ path, why: entry.why, status: statusOf(before, after) }] : []
}

function rowsOf(objects: Objects, tree: string, work: Work, histories: GroupHistory[]): ChangeRow[] {
  const present = new Draft(objects, tree)
  const reversal = new Reversal(objects, tree, work.placeOf)
  reversal.run(histories)
  const renames = renamesAmong(histories)
  const rows = histories.flatMap((history): (ChangeRow & { isFolder: boolean })[] => {
    const { key, group, path, subject, changes } = history
    const conflict = reversal.conflicts.get(subject) ?? null
    const { kind, before: first } = changes[0].change
    const last = changes.at(-1)?.change.after
    const row = {
      ...{ key, group, path, conflict, seen: work.seenOf(history), isFolder: isFolderOnly(history) },
      ...{ commits: [], before: null, after: null, hasHunks: false, runsProgram: runsProgram(path) },
    }
    if (kind === 'move') {
      const place = work.placeOf(subject)
      return place === path
        ? []
        : [{ ...row, status: 'moved', notes: [`Moved to ${place}, with all it holds`] }]
    }
    if (kind === 'repository') {
      const news = changes.flatMap(({ change }) => (change.kind === 'repository' ? change.news : []))
      const [was, is] = [isGitFolder(objects, first), isGitFolder(objects, last)]
      const [undone, current] = [reversal.draft.commit(path), present.commit(path)]
      const isIdle = was && is && !conflict && describeRepository(objects, undone, current).notes.length === 0
      if (isIdle || (!was && !is)) return []
      const notes = [...new Set(news.flatMap((each) => each.notes))].slice(-MOST_NOTES)
      return [
        { ...row, status: statusOf(was, is), notes, commits: news.reverse().flatMap((each) => each.commits) },
      ]
    }
    const [before, after] = conflict ? [first, last] : [reversal.draft.get(path), present.get(path)]
    if (isSame(before, after)) return []
    const isUnseen = before?.kind === 'left-out' || after?.kind === 'left-out'
    return [
      {
        ...row,
        status: statusOf(before, after),
        notes: [renames.get(path), noteOf(before, after)].filter((note) => note !== undefined),
        before: isUnseen ? null : contentOf(before),
        after: isUnseen ? null : contentOf(after),
        hasHunks: !conflict && before?.kind === 'file' && after?.kind === 'file',
      },
    ]
  })
  const parents = new Set(rows.flatMap(({ path }) => foldersAbove(path)))
  return rows
    .filter(({ path, isFolder }) => !isFolder || !parents.has(path))
    .map(({ isFolder: _, ...row }) => row)
    .sort((a, b) => (a.path < b.path ? -1 : 1))
}

/** A renamed file is two rows, and each says where the other is. */
function renamesAmong(histories: readonly History[]): Map<string, string> {
  const changes = histories.flatMap((history) => history.changes.map(({ change }) => change))
  const departures = new Map(
    changes.flatMap(({ path, before, after }) => (before?.stamp && !after ? [[before.stamp, path]] : [])),
  )
  const notes = new Map<string, string>()
  for (const { path, before, after } of changes) {
    const origin = !before && after ? departures.get(after.stamp) : undefined
    if (origin && origin !== path) notes.set(origin, `Moved to ${path}`).set(path, `Moved from ${origin}`)
  }
  return notes
}

function runsProgram(path: string): boolean {
  const places = [path, ...foldersAbove(path)].map((each) => `/${each}`)
  const isOfGit = (place: string): boolean =>
    place.includes('.git/') && GIT_EXECUTES_LATER.includes(basename(place))
  return places.some((place) => isOfGit(place) || EXECUTES_LATER.some((name) => place.endsWith(`/${name}`)))
}

function nounOf(entry: Entry): string {
  if (entry.kind === 'link') return 'symbolic link'
  if (entry.kind !== 'left-out') return entry.kind
  if (entry.why === 'large') return 'file that is too large for a copy'
  if (entry.why === 'full') return 'file for which there was no room'
  return entry.why === 'unreadable' ? 'path that cannot be read' : 'path that is left out'
}

function noteOf(before: Entry | undefined, after: Entry | undefined): string | undefined {
  if (before && after) {
    if (before.kind !== after.kind) return `Was a ${nounOf(before)}, is now a ${nounOf(after)}`
    if (before.mode !== after.mode) return `Mode ${before.mode.toString(8)} to ${after.mode.toString(8)}`
  }
  const entry = after ?? before
  if (entry?.kind === 'file') return !before && entry.mode & 0o111 ? 'Executable' : undefined
  return entry && `A ${nounOf(entry)}`
}
