// The window's side of the network: live connections, groups of hosts, and the offer to switch to hosts.

import type { LiveHost } from '../../../preload/contract/network.ts'
import { ownerNameOf } from '../../core/connections/owner-name.ts'
import { keyOf } from '../../core/connections/target-key.ts'
import type { Needs } from '../../core/needs.ts'
import { IN_WINDOW } from '../../core/window/view.ts'
import { asLocalhost, spellTarget } from '../../model/host-pattern.ts'
import { hostGroups } from '../../model/registries.ts'
import { followRemotes } from './remotes.ts'

type Parts = Needs<'view' | 'settings' | 'processes' | 'clients' | 'network' | 'networkChoices'>

export function startNetwork(core: Parts): void {
  const { view, clients, network, networkChoices } = core
  followRemotes(core)

  view.slice('liveHosts', () => liveHosts(core), [network.changed])
  view.slice('network', () => {
    const { byHost, isOfferDismissed, remotes } = networkChoices.current
    return { byHost, isOfferDismissed, groups: hostGroups(Object.values(remotes).flat()) }
  }, [networkChoices.changed])
  view.plan('network.switchToHosts', () => ({
    kind: 'pairing',
    summary: 'Switched clients and new runs to a network that goes by host',
    run() {
      networkChoices.change({ byHost: true })
      for (const { id, origin, byHost } of clients.list())
        if (!byHost && (origin.kind === 'local' || origin.kind === 'remote'))
          clients.update(id, { byHost: true }, IN_WINDOW)
    },
  }))
  view.handle('network.dismissOffer', () => networkChoices.change({ isOfferDismissed: true }))
}

function liveHosts({ network, clients }: Parts): LiveHost[] {
  const hosts = new Map<string, LiveHost>()
  for (const connection of network.connections()) {
    const { host, port, command, openedAt, sent, received } = connection
    const id = keyOf(connection)
    const earlier = hosts.get(id)
    const ownerName = ownerNameOf(connection, clients)
    hosts.set(id, {
      id,
      ownerName,
      target: spellTarget({ host: asLocalhost(host), port }),
      command: command === ownerName ? null : command,
      connections: (earlier?.connections ?? 0) + 1,
      openedAt: Math.min(earlier?.openedAt ?? openedAt, openedAt),
      sent: (earlier?.sent ?? 0) + sent,
      received: (earlier?.received ?? 0) + received,
    })
  }
  return [...hosts.values()]
}
