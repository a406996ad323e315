// What follows for grants, requests and processes when the user changes something.

import type { Needs } from '../../core/needs.ts'
import { canBeGranted } from '../../core/permissions/folder-grant.ts'
import { doubtsAbout } from '../../core/processes/doubts.ts'
import type { Client } from '../../model/client.ts'

type Parts = Needs<
  | 'host'
  | 'notices'
  | 'settings'
  | 'killSwitch'
  | 'requests'
  | 'grants'
  | 'clients'
  | 'policies'
  | 'places'
  | 'processes'
  | 'tools'
>

export function followChanges(core: Parts): void {
  const { settings, grants, requests, clients, policies, killSwitch, processes, tools, notices, host } = core

  let listed = settings.folders
  settings.changed.on(() => {
    const removed = listed.filter(({ path }) => !settings.folders.some((folder) => folder.path === path))
    listed = settings.folders
    if (settings.current.strictApprovals)
      grants.revokeAll('Strict approvals', ({ lenient }) => lenient === true)
    grants.revokeAll('its folder leaving the allowlist', ({ scope, clientId }) => {
      const client = clients.get(clientId)
      if (scope.kind !== 'folder') return false
      const hasLostEntry = removed.some(({ path }) => path === scope.path)
      return hasLostEntry || !(client && canBeGranted(scope.path, policies.of(client)))
    })
  })

  grants.ended.on(({ clientId, scope: ended }) => {
    if (ended.kind !== 'folder') return
    grants.revokeAll(
      'the end of its folder grant',
      (grant) =>
        grant.clientId === clientId && grant.scope.kind === 'hosts' && grant.scope.folder === ended.path,
    )
  })

  const stopProcesses = async ({ id, name }: Client): Promise<void> => {
    const lines = await doubtsAbout(processes.stopOwner(id))
    if (lines.length > 0)
      notices.show({ tone: 'failure', title: `Some processes of ${name} may still be running`, lines })
  }
  clients.narrowed.on((client) => {
    void stopProcesses(client)
    // The request for a site warns if its client has no network, and these grants were given without that warning.
    if (!policies.of(client).network)
      grants.revokeAll(
        'the network being turned off',
        ({ clientId, scope }) => clientId === client.id && scope.kind === 'sites',
      )
  })
  clients.removed.on((client) => {
    void stopProcesses(client).then(() => core.places.forget(client.id))
    grants.revokeAll('unpairing', ({ clientId }) => clientId === client.id)
    if (client.origin.kind === 'browser')
      grants.revokeAll('the unpairing of a browser', ({ scope }) => scope.kind === 'sites')
    requests.endAll('its client was unpaired', (request) => request.client?.id === client.id)
  })
  clients.changed.on(() => tools.changed.emit())

  // The kill switch ends a waiting confirmation of settings.json, which is still owed afterwards.
  killSwitch.changed.on(() => {
    if (!killSwitch.state) settings.reconsider()
  })

  host.resumed.on(() => {
    grants.sweep()
    requests.sweep()
  })
}
