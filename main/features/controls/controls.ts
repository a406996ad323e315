// The state and commands that every page shares.

import type { Usage } from '../../core/gate/usage.ts'
import { expandHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { canBeGranted } from '../../core/permissions/folder-grant.ts'
import { describeScope } from '../../core/permissions/permissions.ts'
import { realFolder } from '../../core/settings/folders.ts'
import { Failure } from '../../model/failure.ts'

type Parts = Needs<
  | 'paths'
  | 'host'
  | 'view'
  | 'health'
  | 'notices'
  | 'settings'
  | 'killSwitch'
  | 'requests'
  | 'grants'
  | 'clients'
  | 'policies'
  | 'gate'
>

export function serveControls(core: Parts, usage: Usage): void {
  const { view, paths, host, killSwitch, settings, requests, grants, clients, health, notices } = core

  view.slice('app', () => ({
    version: host.version,
    platform: paths.platform,
    home: paths.home,
    cli: paths.cli,
    settingsPath: paths.settings,
  }))
  view.slice('checks', () => health.list(), [health.changed])

  view.slice('disabled', () => killSwitch.state, [killSwitch.changed])
  view.handle('killSwitch.disable', (_, by) => killSwitch.disable(by))
  view.handle('killSwitch.enable', (_, by) => killSwitch.enable(by))

  view.slice('settings', () => settings.current, [settings.changed])
  view.handle('strict.set', ({ on }, by) => settings.set(['strictApprovals'], on, by))
  view.handle('settings.set', ({ path, value }, by) => settings.set(path, value, by))

  view.slice('requests', () => requests.list(), [requests.changed])
  view.handle('request.answer', (answer, by) => requests.answer(answer, by))

  view.slice('notices', () => notices.list(), [notices.changed])
  view.handle('notice.act', ({ id }) => notices.act(id))
  view.handle('notice.dismiss', ({ id }) => notices.dismiss(id))

  view.slice(
    'grants',
    () =>
      grants.list().map(({ grant, client }) => ({
        ...grant,
        clientName: client.name,
        description: describeScope(grant.scope),
      })),
    [grants.given, grants.ended],
  )
  view.handle('grant.revoke', ({ id }, by) => grants.revoke(id, by))
  view.handle('grant.giveFolder', ({ clientId, path: typed, hours }, by) => {
    const client = clients.list().find(({ id }) => id === clientId)
    if (!client) throw new Failure('not_found', 'That client is not paired.')
    const path = realFolder(expandHome(typed, paths.home))
    if (!path || !canBeGranted(path, core.policies.of(client))) {
      throw new Failure('invalid_input', `${typed} is not a writable allowed folder.`)
    }
    core.gate.giveGrant(client, { scope: { kind: 'folder', path }, durationMs: hours * 3_600_000 }, by)
  })

  view.slice(
    'clients',
    () =>
      clients.list().map((client) => ({
        ...client,
        connected: clients.isConnected(client.id),
        lastSeenAt: usage.lastSeen(client.id),
      })),
    [clients.changed, clients.presenceChanged, usage.changed],
  )
  view.handle('client.update', ({ id, ...change }, by) => clients.update(id, change, by))
  view.handle('client.unpair', ({ id }, by) => clients.remove(id, by))
}
