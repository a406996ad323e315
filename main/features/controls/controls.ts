// The state and commands that every page shares.

import type { Usage } from '../../core/gate/usage.ts'
import { expandHome } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { canBeGranted } from '../../core/permissions/folder-grant.ts'
import { describeScope } from '../../core/permissions/permissions.ts'
import { realFolder } from '../../core/settings/folders.ts'
import { IN_WINDOW } from '../../core/window/view.ts'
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
  view.handle('killSwitch.disable', () => killSwitch.disable(IN_WINDOW))
  view.handle('killSwitch.enable', () => killSwitch.enable(IN_WINDOW))

  view.slice('settings', () => settings.current, [settings.changed])
  view.handle('strict.set', ({ on }) => settings.set(['strictApprovals'], on, IN_WINDOW))
  view.handle('settings.set', ({ path, value }) => settings.set(path, value, IN_WINDOW))

  view.slice('requests', () => requests.list(), [requests.changed])
  view.handle('request.answer', (answer) => requests.answer(answer, IN_WINDOW))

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
  view.handle('grant.revoke', ({ id }) => grants.revoke(id, IN_WINDOW))
  view.handle('grant.giveFolder', ({ clientId, path: typed, hours }) => {
    const client = clients.list().find(({ id }) => id === clientId)
    if (!client) throw new Failure('not_found', 'That client is not paired.')
    const path = realFolder(expandHome(typed, paths.home))
    if (!path || !canBeGranted(path, core.policies.of(client))) {
      throw new Failure('invalid_input', `${typed} is not a writable allowed folder.`)
    }
    core.gate.giveGrant(client, { scope: { kind: 'folder', path }, durationMs: hours * 3_600_000 }, IN_WINDOW)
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
  view.handle('client.update', ({ id, ...change }) => clients.update(id, change, IN_WINDOW))
  view.handle('client.unpair', ({ id }) => clients.remove(id, IN_WINDOW))
}
