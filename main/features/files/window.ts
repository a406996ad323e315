// What the user can do with a change from the window: read its diff, and undo it.

import { countOf } from '../../core/files/limits.ts'
import { abbreviateHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { pathsOf, topsOf } from './changes/change.ts'
import { describeSteps } from './changes/describe.ts'
import { drawUndo, obstacleTo } from './changes/undo.ts'
import { outcomeOf, type Parts } from './tools/parts.ts'

export function serveWindow(
  { view, paths, settings }: Needs<'view' | 'paths' | 'settings'>,
  { changes, places, worker }: Parts,
): void {
  const nameOf = (path: string): string => abbreviateHome(path, paths.home)

  view.handle('change.get', async ({ id }) => {
    using stored = await changes.open(id)
    const { change, pack } = stored
    const obstacle = change.steps.length > 0 ? await obstacleTo(change) : 'This call changed nothing.'
    const diff = await describeSteps(change.steps, pack, worker, nameOf)
    return {
      id,
      at: change.at,
      paths: outcomeOf(change).paths,
      ...diff,
      canUndo: obstacle === null,
      obstacle,
    }
  })

  view.plan('change.undo', async ({ id }) => {
    using planned = await changes.open(id)
    const tops = topsOf(pathsOf(planned.change.steps))
    const keepsInode = (path: string): boolean =>
      places.natureOf(path, settings.guardedFolders) === 'executes-later'
    return {
      summary: `Undo the change of ${tops.length === 1 ? nameOf(tops[0] ?? '') : countOf(tops.length, 'path')}`,
      detail: { undoes: id },
      async run(outcome) {
        using stored = await changes.open(id)
        const undo = await changes.make({ clientId: null, paths: tops, keepsInode }, (draft) =>
          drawUndo(stored.change, stored.pack, draft),
        )
        outcome.detail = { ...outcomeOf(undo), undoes: id }
      },
    }
  })
}
