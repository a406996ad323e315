// What happens elsewhere in Drawbridge that ends a run, or that its terminal should hear of.
import { folderOf } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { hasLostAccess } from '../../core/sandboxes/start.ts'
import type { Folder } from '../../model/confinement.ts'
import type { Grant } from '../../model/grant.ts'
import { asLocalhost, spellTarget } from '../../model/host-pattern.ts'
import type { Run } from './run.ts'
import { workEndOf } from './run-work.ts'

export type WatchParts = Needs<
  'work' | 'policies' | 'settings' | 'killSwitch' | 'clients' | 'grants' | 'requests' | 'network'
>

/** A run that tries host after host must not fill the terminal. */
const MOST_NOTES = 20

/**
 * Watches until the returned function is called.
 * @param grant The one for its folder, which it does not outlive.
 */
export function watchRun(core: WatchParts, run: Run, grant: Grant): () => void {
  const { settings, killSwitch, clients, grants, requests, network } = core
  const { client, folder } = run.facts
  const stop = (by: string): void => void run.stop(killSwitch.state ? 'the kill switch' : by)
  const stopForGrant = (): void => {
    if (!clients.get(client.id)) stop('the removal of its client')
    else if (!grant.ownsFolder && folderOf(folder, settings.folders)?.access !== 'write')
      stop('a change of the allowlist')
    else stop('the end of its task')
  }
  const current = clients.get(client.id)
  const held = { folders: current ? core.policies.of(current).folders : [], network: 'hosts' } as const
  const allowed = (): readonly Folder[] => core.policies.outerFoldersOf(client.id)
  const allowedAtStart = allowed()
  const said = new Set<string>()
  const sayOnce = (text: string): void => {
    if (said.has(text) || said.size >= MOST_NOTES) return
    said.add(text)
    run.note(text)
  }

  if (!grants.isLive(grant.id)) stopForGrant()
  const endWork = core.work.begin()
  const undo = [
    () => endWork(workEndOf(run)),
    clients.connect(client.id),
    killSwitch.changed.on(() => killSwitch.state && stop('the kill switch')),
    grants.ended.on(({ id }) => id === grant.id && stopForGrant()),
    // Its sandbox is ended anyway. This gives the reason.
    settings.changed.on(
      () => hasLostAccess(held, allowedAtStart, allowed()) && stop('a change of the allowlist'),
    ),
    clients.narrowed.on(({ id }) => id === client.id && stop('a change of its network')),
    requests.changed.on(() => {
      for (const request of requests.list())
        if (request.client?.id === client.id)
          sayOnce(`waiting for your answer in Drawbridge: it wants to ${request.wants}.`)
    }),
    network.failed.on(({ owner, cause, host, port }) => {
      if (owner === client.id && (cause === 'refused' || cause === 'forbidden'))
        sayOnce(`refused a connection to ${spellTarget({ host: asLocalhost(host), port })}.`)
    }),
  ]
  return () => {
    for (const step of undo) step()
  }
}
