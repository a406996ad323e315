// What follows for grants, requests and processes when the user changes something.
import type { Client } from '../clients/client.ts'
import type { Core } from '../core.ts'
import { messageOf } from '../failure.ts'
import { folderOf } from '../settings/folders.ts'

export function followChanges(core: Core): void {
  const { settings, grants, requests, clients, killSwitch, processes, tools, notices, host } = core

  settings.changed.on(() => {
    if (settings.current.strictApprovals)
      grants.revokeAll('Strict approvals', ({ lenient }) => lenient === true)
    grants.revokeAll(
      'its folder leaving the allowlist',
      ({ scope }) => scope.kind === 'folder' && folderOf(scope.path, settings.folders)?.access !== 'write',
    )
  })

  const stopProcesses = async ({ id, name }: Client): Promise<void> => {
    const lines = await processes.stopOwner(id).then(
      ({ survivors }) => survivors.map((survivor) => `${survivor.name} (${survivor.pid})`),
      (error: unknown) => [messageOf(error)],
    )
    if (lines.length > 0)
      notices.show({ tone: 'failure', title: `Not every process of ${name} could be stopped`, lines })
  }
  clients.narrowed.on((client) => void stopProcesses(client))
  clients.removed.on((client) => {
    void stopProcesses(client).then(() => core.places.forget(client.id))
    grants.revokeAll('unpairing', ({ clientId }) => clientId === client.id)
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
