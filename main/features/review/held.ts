// Shows held changes on the Changes page, and carries out the user's answer.
import { relative } from 'node:path'
import type { Held, HeldFileDiff } from '../../../preload/contract/held.ts'
import type { FileEdit } from '../../core/confinement/held/formats.ts'
import {
  accept,
  discard,
  findReview,
  type HeldReview,
  reviewsOf,
} from '../../core/confinement/held/review.ts'
import { diffOf } from '../../core/files/diff.ts'
import { MAX_DIFF_CHARS } from '../../core/files/limits.ts'
import { abbreviateHome, isInside } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import type { Change } from '../../core/window/view.ts'
import { Failure } from '../../model/failure.ts'

type Parts = Needs<'paths' | 'view' | 'clients' | 'heldChanges'>

export function serveHeldChanges({ paths, view, clients, heldChanges }: Parts): void {
  let revision = 0
  heldChanges.changed.on(() => revision++)

  function present({ id, owner, project, at, wasMoved, edits, problem, records }: HeldReview): Held {
    const agent = records[0]?.agent
    const diffs = edits.map((edit) => ({ edit, diff: diffOf('file', edit.before, edit.after) }))
    const cut = diffs.find(({ diff }) => diff.length > MAX_DIFF_CHARS)
    return {
      ...{ id, key: `${owner} ${project}`, project, at, wasMoved },
      isOfAgent: agent !== undefined,
      client: agent ?? clients.get(owner)?.name ?? 'a server, an ended run or an unpaired client',
      files: diffs.map(({ edit, diff }) => presentFile(edit, diff, project)),
      problem: problem ?? (cut ? `The change to ${cut.edit.path} is too long to be shown whole.` : null),
    }
  }

  function planAnswer(verb: string, id: string, act: typeof accept): Change<void> {
    const { owner, project, edits } = findReview(heldChanges, id)
    return {
      client: clients.get(owner),
      summary: `${verb} the held changes in ${abbreviateHome(project, paths.home)}`,
      detail: { id, files: edits.map(({ path }) => path) },
      // Looked up again, because a job may have changed them while the answer was being recorded.
      run: () => act(heldChanges, findReview(heldChanges, id)),
    }
  }

  view.slice('held', () => ({ revision, count: reviewsOf(heldChanges).length }), [heldChanges.changed])
  view.handle('held.list', () => reviewsOf(heldChanges).map(present))
  view.plan('held.discard', ({ id }) => planAnswer('Discard', id, discard))
  view.plan('held.accept', ({ id }) => {
    const { problem } = present(findReview(heldChanges, id))
    if (problem) throw new Failure('conflict', problem)
    return planAnswer('Accept', id, accept)
  })
}

function presentFile(
  { path, before, after, note, runsProgram }: FileEdit,
  diff: string,
  project: string,
): HeldFileDiff {
  return {
    path: isInside(path, project) ? relative(project, path) : path,
    status: before ? (after ? 'changed' : 'deleted') : 'added',
    diff: diff.split('\n').slice(2).join('\n'),
    note,
    runsProgram,
  }
}
