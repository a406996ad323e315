import { nameLimit } from '../../core/limits/messages.ts'
import type { Needs } from '../../core/needs.ts'
import { IN_WINDOW } from '../../core/window/view.ts'
import { Failure } from '../../model/failure.ts'
import { emptyStore } from './empty-store.ts'

type Parts = Needs<'paths' | 'view' | 'limiter' | 'chosenLimits' | 'audit' | 'clients' | 'processes'>

export function startLimits(core: Parts): void {
  const { view, clients, audit, limiter, chosenLimits: chosen } = core
  const ids = (): string[] => clients.list().map(({ id }) => id)
  limiter.met.on(({ owner, limit, stopped }) =>
    audit.note({
      kind: 'system',
      client: clients.get(owner),
      summary: `${stopped.length > 0 ? 'Stopped commands at' : 'Commands met'} ${nameLimit(limit, chosen.of(owner))}`,
      outcome: 'error',
      detail: { owner, limit, stopped },
    }),
  )

  view.slice(
    'limits',
    () =>
      Object.fromEntries(
        ids().map((id) => [id, { inForce: chosen.of(id), inherited: chosen.inheritedBy(id) }]),
      ),
    [chosen.changed, clients.changed],
  )
  view.handle('limits.set', ({ id, limits }) => {
    chosen.set(id, limits, IN_WINDOW)
    return limiter.applyChanges()
  })
  view.handle('limits.use', async ({ isFresh }) =>
    Object.fromEntries(await Promise.all(ids().map(async (id) => [id, await limiter.useOf(id, isFresh)]))),
  )
  view.handle('limits.emptyStore', async ({ id }) => {
    const client = clients.get(id)
    if (!client) throw new Failure('not_found', 'That client is not paired.')
    await emptyStore(core, id).finally(() => limiter.markEmptied(id))
    // Noted afterwards, because this is how the user makes room on a disk that is too full for the log.
    audit.note({ kind: 'system', client, summary: 'Emptied its /tmp and caches', decidedBy: IN_WINDOW })
  })
}
