// Serves the switches for single tools, and each client's choice between the full list and a search.
import type { Needs } from '../../../core/needs.ts'
import type { Client } from '../../../model/client.ts'
import { Failure } from '../../../model/failure.ts'
import { titleOf } from '../receipts/receipts.ts'
import type { Servers } from '../servers.ts'
import { searchTools } from './search-tools.ts'
import type { ToolChoices } from './tool-choices.ts'

type Parts = Needs<'view' | 'tools' | 'clients' | 'paths'> & { choices: ToolChoices }

export function serveChoices({ view, tools, clients, paths, choices }: Parts, servers: Servers): void {
  function clientWith(id: string): Client {
    const client = clients.get(id)
    if (!client) throw new Failure('not_found', 'That client is not paired.')
    return client
  }

  tools.set('server search', searchTools(tools, choices))
  choices.changed.on(() => tools.changed.emit())
  view.slice('toolChoices', () => choices.current, [choices.changed])
  view.plan('server.turnTool', ({ id, tool, clientId, on }) => {
    const { entry } = servers.get(id)
    const whom = clientId === null ? 'all clients' : clientWith(clientId).name
    return {
      summary: `Turned ${on ? 'on' : 'off'} ${tool} of the server ${titleOf(entry, paths.home)} for ${whom}`,
      detail: { server: id },
      onlyTightens: !on,
      run: () => choices.turn({ server: id, tool, clientId }, on),
    }
  })
  view.plan('server.confirmTools', () => ({
    summary: "Offered the servers' tools again, after the loss of the earlier choices",
    run: () => choices.confirm(),
  }))
  view.plan('server.offerSearch', ({ clientId, on }) => ({
    summary: `Offered the servers' tools as ${on ? 'a search' : 'a full list'}`,
    client: clientWith(clientId),
    run: () => choices.offerSearch(clientId, on),
  }))
}
