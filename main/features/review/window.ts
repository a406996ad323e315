// The commands of the Changes page.
import { join } from 'node:path'
import type { UndoOrder } from '../../../preload/contract/timeline.ts'
import { countOf } from '../../core/files/limits.ts'
import { abbreviateHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { Failure } from '../../model/failure.ts'
import type { FollowedProject } from './followed-project.ts'
import type { Projects } from './projects.ts'
import type { Thread } from './thread.ts'

const MOST_RECORDED_PATHS = 100

interface Parts extends Needs<'paths' | 'view'> {
  thread: Thread
  projects: Projects
  announce(): Promise<void>
}

export function serveChangesPage({ paths, view, thread, projects, announce }: Parts): void {
  const shown = (path: string): string => abbreviateHome(path, paths.home)

  /** The window cannot have any other folder copied by naming it. */
  async function projectOf(folder: string): Promise<FollowedProject> {
    if (await thread.call('knows', folder)) return projects.of(folder)
    throw new Failure('not_found', `No client has worked in ${shown(folder)}.`)
  }

  function titleOf({ scope: { folder }, rows, hunk }: UndoOrder): string {
    const [only] = rows.length === 1 ? rows : []
    if (!only) return `Undo ${countOf(rows.length, 'change')} in ${shown(folder)}`
    return `Undo ${hunk ? 'a part of the' : 'the'} change to ${shown(join(folder, only.path))}`
  }

  view.handle('timeline.review', async (scope) => {
    const project = await projectOf(scope.folder)
    return project.inTurn(() => thread.call('review', scope))
  })
  view.handle('timeline.diff', ({ path, before, after }) => thread.call('diff', path, before, after))
  view.handle('timeline.lasting', () => thread.call('acts'))
  view.handle('timeline.reopen', ({ folder }) => thread.call('markReviewed', folder, 0).then(announce))
  view.handle('checkpoints.list', () => thread.call('checkpoints'))

  view.plan('timeline.undo', async (order) => {
    const project = await projectOf(order.scope.folder)
    const summary = titleOf(order)
    return {
      summary,
      detail: { ...order.scope, paths: order.rows.slice(0, MOST_RECORDED_PATHS).map(({ path }) => path) },
      async run(outcome) {
        // An undo that is cut short has emptied the queue, and only another pass finishes it.
        const undoing = project.inTurn((situation) =>
          thread.call('undo', situation, order, summary).finally(() => project.distrustQueue()),
        )
        const undone = await undoing.finally(announce)
        outcome.isError = undone.problemCount > 0
        outcome.detail = { count: undone.count, problems: undone.problems }
        return undone
      },
    }
  })
  view.plan('timeline.markReviewed', ({ work, act }) => ({
    summary: work
      ? `Mark the work in ${shown(work.folder)} as reviewed`
      : 'Mark what cannot be taken back as reviewed',
    async run() {
      if (work) await thread.call('markReviewed', work.folder, work.step)
      await thread.call('clearActs', act)
      await announce()
    },
  }))
  view.plan('timeline.delete', async ({ folder }) => {
    const project = await projectOf(folder)
    const erase = (): Promise<void> =>
      thread.call('deleteProject', folder).finally(() => project.distrustQueue())
    return {
      summary: `Delete the timeline of ${shown(folder)}`,
      run: () => project.inTurn(erase).finally(announce),
    }
  })
  view.plan('checkpoints.delete', ({ id }) => ({
    summary: 'Delete a checkpoint of an earlier version',
    detail: { id },
    run: () => thread.call('deleteCheckpoint', id).finally(announce),
  }))
}
