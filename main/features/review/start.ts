import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Checkpoint, Restored } from '../../../preload/contract/checkpoints.ts'
import { fixedPaths } from '../../core/confinement/places.ts'
import { abbreviateHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import type { Change } from '../../core/window/view.ts'
import { logged } from '../../lib/diagnostics.ts'
import { newId } from '../../lib/ids.ts'
import { Signal } from '../../lib/signal.ts'
import type { Agents } from '../../model/run.ts'
import { type CheckpointContext, type RestoreOrder, STORE_NAME } from './checkpoints.ts'
import { takeInTime } from './taking.ts'
import { Thread } from './thread.ts'

type Parts = Needs<
  'paths' | 'clock' | 'view' | 'notices' | 'audit' | 'settings' | 'grants' | 'clients' | 'onQuit'
>

const TIDY_AFTER_MS = 60_000

export function startCheckpoints(core: Parts, agents: Agents): void {
  const { clients, grants, paths, settings, view, clock } = core
  const thread = new Thread(paths)
  const changed = new Signal()
  const taking = new Set<Checkpoint>()
  /** By the id of the grant or the run. A resumed run keeps its first. */
  const inUse = new Map<string, string>()
  let revision = 0

  function announce(): void {
    revision++
    changed.emit()
  }

  function situation(): CheckpointContext {
    const { own, credentials } = fixedPaths(paths)
    return {
      privacy: { platform: core.paths.platform, paths: [...own, ...credentials], folders: settings.folders },
      inUse: [...inUse.values()],
      time: { earliest: clock.earliest(), latest: clock.latest() },
    }
  }

  async function take(about: Checkpoint): Promise<void> {
    taking.add(about)
    changed.emit()
    try {
      await thread.call('take', about, situation())
    } finally {
      taking.delete(about)
      announce()
    }
  }

  function takeFor(holder: string, terms: Pick<Checkpoint, 'folder' | 'cause' | 'client'>): Promise<void> {
    const about = { ...terms, id: newId('checkpoint'), at: clock.latest(), isLate: false }
    if (!inUse.has(holder)) inUse.set(holder, about.id)
    const markLate = (id: string): Promise<void> => thread.call('markLate', id).then(announce)
    return takeInTime({ ...core, take, markLate }, about)
  }

  async function planRestore(order: RestoreOrder): Promise<Change<Restored>> {
    const { folder, cause } = await thread.call('about', order.id)
    const target = abbreviateHome(join(folder, order.path ?? ''), paths.home)
    const summary =
      cause === 'restore' ? `Undo a restore of ${target}` : `Restore ${target} from a checkpoint`
    return {
      summary,
      detail: { ...order, folder },
      async run(outcome) {
        const restored = await thread.call('restore', order, situation()).finally(announce)
        outcome.isError = restored.problemCount > 0
        outcome.detail = { ...restored }
        return restored
      },
    }
  }

  grants.given.on(({ id, clientId, scope }) => {
    if (scope.kind !== 'folder' || inUse.has(id)) return
    const client = clients.get(clientId)?.name ?? clientId
    grants.beforeUse(id, takeFor(id, { folder: scope.path, cause: 'grant', client }))
  })
  agents.beforeStart(({ client, folder }) =>
    takeFor(client.id, { folder, cause: 'run', client: client.name }),
  )
  grants.ended.on(({ id }) => inUse.delete(id))
  clients.removed.on(({ id }) => inUse.delete(id))

  view.slice('checkpoints', () => ({ revision, taking: [...taking].map(({ folder }) => folder) }), [changed])
  view.handle('checkpoints.list', () => thread.call('list'))
  view.handle('checkpoints.review', ({ id }) => thread.call('review', id, situation()))
  view.handle('checkpoints.diff', ({ path, before, after }) => thread.call('diff', path, before, after))
  view.plan('checkpoints.restore', planRestore)
  view.plan('checkpoints.delete', async ({ id }) => {
    const about = await thread.call('about', id)
    const summary = `Delete a checkpoint of ${abbreviateHome(about.folder, paths.home)}`
    return { summary, detail: { ...about }, run: () => thread.call('delete', id).finally(announce) }
  })

  // The age limit also holds for someone who has stopped taking checkpoints.
  const tidying = setTimeout(() => {
    if (existsSync(join(paths.data, STORE_NAME)))
      thread.call('prune', [...inUse.values()], clock.earliest()).catch(logged('Pruning checkpoints'))
  }, TIDY_AFTER_MS).unref()
  core.onQuit(() => {
    clearTimeout(tidying)
    thread.close()
  })
}
