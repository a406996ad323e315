import { nameLimit } from '../../core/limits/messages.ts'
import type { Needs } from '../../core/needs.ts'
import { Failure } from '../../model/failure.ts'
import { describeLimits, isLooser } from '../../model/limits.ts'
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
  view.plan('limits.set', ({ id, limits: given }) => {
    const client = clients.list().find((each) => each.id === id)
    if (!client) throw new Failure('not_found', 'That client is not paired.')
    const limits = { ...chosen.inheritedBy(id), ...given }
    return {
      kind: 'pairing',
      client,
      summary: `Set the limits to ${describeLimits(limits)}`,
      detail: { limits },
      onlyTightens: !isLooser(limits, chosen.of(id)),
      run() {
        chosen.set(id, given)
        return limiter.applyChanges()
      },
    }
  })
  view.handle('limits.use', async ({ isFresh }) =>
    Object.fromEntries(await Promise.all(ids().map(async (id) => [id, await limiter.useOf(id, isFresh)]))),
  )
  view.plan('limits.emptyStore', ({ id }) => {
    const client = clients.get(id)
    if (!client) throw new Failure('not_found', 'That client is not paired.')
    const run = (): Promise<void> => emptyStore(core, id).finally(() => limiter.markEmptied(id))
    return { kind: 'system', client, summary: 'Emptied its /tmp and caches', run }
  })
}
