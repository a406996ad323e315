// What follows for grants, requests and processes when the user changes something.

import { isInside } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { canBeGranted } from '../../core/permissions/folder-grant.ts'
import { doubtsAbout } from '../../core/processes/doubts.ts'
import { hasLostAccess } from '../../core/sandboxes/start.ts'
import { withWritable } from '../../core/settings/task-folders.ts'
import type { Client } from '../../model/client.ts'
import { type Grant, ownFolderOf } from '../../model/grant.ts'

type Parts = Needs<
  | 'audit'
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

  const hasLostFolder = ({ scope, clientId }: Grant): boolean => {
    const client = clients.get(clientId)
    return scope.kind === 'folder' && !(client && canBeGranted(scope.path, policies.of(client)))
  }

  let listed = settings.folders
  settings.changed.on(() => {
    const removed = listed.filter(({ path }) => !settings.folders.some((folder) => folder.path === path))
    listed = settings.folders
    if (settings.current.strictApprovals)
      grants.revokeAll('Strict approvals', ({ lenient }) => lenient === true)
    grants.revokeAll('its folder leaving the allowlist', (grant) => {
      const { scope, ownsFolder } = grant
      if (scope.kind !== 'folder') return false
      // What an entry above or below a task's own folder hid or kept read-only would otherwise open to the task.
      const bearsOnIt = (path: string): boolean =>
        ownsFolder ? isInside(path, scope.path) || isInside(scope.path, path) : path === scope.path
      return removed.some(({ path }) => bearsOnIt(path)) || hasLostFolder(grant)
    })
  })

  grants.ended.on((grant) => {
    const path = ownFolderOf(grant)
    if (path === undefined) return
    grants.revokeAll("the end of its folder's task", hasLostFolder)
    // A `drawbridge run` stops with its task, and its empty sandbox is kept warm for the next run.
    if (clients.get(grant.clientId)?.origin.kind === 'run') return
    const descends = (id: string | undefined): boolean =>
      id !== undefined && (id === grant.clientId || descends(clients.get(id)?.parentId))
    const left = policies.outerFoldersOf(grant.clientId)
    const owners = processes.endSandboxes(
      (held, owner) => descends(owner) && hasLostAccess(held, withWritable(left, [path]), left),
    )
    if (owners.length > 0)
      core.audit.note({
        kind: 'system',
        summary: `Stopped the processes that held ${path}, whose task has ended`,
        detail: { owners },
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
    // A run that is resumed meanwhile has the same id, and may be using the store again.
    void stopProcesses(client).then(async () => {
      if (!clients.get(client.id)) await core.places.forget(client.id)
    })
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
