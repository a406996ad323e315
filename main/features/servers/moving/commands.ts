// Serves "Move my servers".
import pLimit from 'p-limit'
import type { MoveChoice } from '../../../../preload/contract/server-moves.ts'
import { knownApps } from '../../../core/client-configs/apps.ts'
import type { Needs } from '../../../core/needs.ts'
import { Failure } from '../../../model/failure.ts'
import { Drafts } from '../editing/draft.ts'
import { type Move, type MoveParts, Moves } from './moves.ts'
import { type MovePlan, MovePlanner } from './plan.ts'

type Parts = Omit<MoveParts, 'drafts'> & Needs<'view' | 'notices' | 'places' | 'processes'>

export function serveMoves(given: Parts): void {
  const { view, paths, settings } = given
  const parts = { ...given, drafts: new Drafts(given) }
  const moves = new Moves(parts)
  const oneAtATime = pLimit(1)
  const apps = (): ReturnType<typeof knownApps> => knownApps({ ...paths, env: process.env })
  const namesOf = ({ servers }: Move): string[] => servers.map(({ name }) => name)

  function plan(choices: Record<string, MoveChoice>): Promise<MovePlan> {
    settings.refresh()
    return new MovePlanner(parts, choices).plan(apps())
  }

  view.slice(
    'serverMoves',
    () =>
      moves.list.map((move) => ({
        id: move.id,
        at: move.at,
        servers: namesOf(move),
        apps: apps().flatMap(({ id, name }) => (move.configs.some(({ app }) => app === id) ? [name] : [])),
      })),
    [moves.changed],
  )
  view.handle('move.preview', async ({ choices }) => (await plan(choices)).preview)
  view.plan('move.make', async ({ choices, hash }) => {
    const planAsShown = async (): Promise<MovePlan> => {
      const planned = await plan(choices)
      if (planned.preview.hash === hash && planned.arrivals.length > 0) return planned
      throw new Failure('conflict', 'The servers have changed since they were shown. Nothing was moved.')
    }
    const { arrivals, departures } = await planAsShown()
    return {
      summary: `Moved ${arrivals.map(({ name }) => name).join(', ')} into Drawbridge`,
      // No diff here, since it holds the user's secrets.
      detail: { paths: departures.map(({ app }) => app.path) },
      run: () => oneAtATime(async () => moves.make(await planAsShown(), apps())),
    }
  })
  view.plan('move.undo', ({ id }) => ({
    summary: `Undid the move of ${namesOf(moves.get(id)).join(', ')}`,
    detail: { paths: moves.get(id).configs.map(({ path }) => path) },
    async run() {
      const lines = await oneAtATime(() => moves.undo(id, apps()))
      if (lines.length > 0)
        given.notices.show({ tone: 'info', title: 'The move is undone, except for this', lines })
    },
  }))
  view.plan('move.keep', ({ id }) => ({
    summary: `Deleted the backups from the move of ${namesOf(moves.get(id)).join(', ')}`,
    run: () => oneAtATime(() => moves.keep(id)),
  }))
}
