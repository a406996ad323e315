import { join } from 'node:path'
import type { Needs } from '../../core/needs.ts'
import { serveChoices } from './choices/commands.ts'
import { ToolChoices } from './choices/tool-choices.ts'
import { HostedContent } from './content/hosted-content.ts'
import { Sources } from './declarations/sources.ts'
import { serveEditing } from './editing/commands.ts'
import { serveMoves } from './moving/commands.ts'
import { servePage } from './page.ts'
import { Allowances } from './receipts/allowances.ts'
import { Inspector } from './receipts/inspection.ts'
import { Questions } from './receipts/questions.ts'
import { Receipts } from './receipts/receipts.ts'
import { Records } from './receipts/records.ts'
import { ToolPins } from './receipts/tool-pins.ts'
import { Secrets } from './running/secrets.ts'
import { ServerThread } from './running/server-thread.ts'
import { Servers } from './servers.ts'
import { serveSignIn } from './sign-in/commands.ts'
import { SignIns } from './sign-in/sign-ins.ts'

type Parts = Needs<
  | 'paths'
  | 'host'
  | 'view'
  | 'notices'
  | 'watches'
  | 'keychain'
  | 'seals'
  | 'audit'
  | 'settings'
  | 'killSwitch'
  | 'requests'
  | 'grants'
  | 'clients'
  | 'policies'
  | 'places'
  | 'processes'
  | 'network'
  | 'tools'
  | 'content'
  | 'onQuit'
  | 'gate'
>

export function startServers(core: Parts): void {
  const { settings, killSwitch, clients } = core
  const sources = new Sources(core)
  const records = new Records(core.seals)
  const questions = new Questions(core.requests)
  const inspector = new Inspector(core, sources)
  const allowances = new Allowances({ ...core, records })
  const isDeclared = (id: string): boolean => sources.list().some((entry) => entry.id === id)
  const thread = new ServerThread(join(core.paths.dist, 'server-thread.cjs'))
  const parts = {
    ...core,
    sources,
    records,
    inspector,
    allowances,
    receipts: new Receipts({ ...core, records, questions, inspector, allowances }),
    toolPins: new ToolPins({ ...core, records, questions, allowances, isDeclared }),
    secrets: new Secrets(core, records),
    choices: new ToolChoices(core),
    thread,
    signIns: new SignIns({ ...core, records, thread }),
  }
  const servers = new Servers(parts)
  const content = new HostedContent(core, (clientId) => servers.offersTo(clientId))
  core.content.source = (request) => content.serve(request)
  servePage(parts, servers)
  serveEditing(parts, servers)
  serveChoices(parts, servers)
  serveMoves(parts)
  serveSignIn(core, servers)

  const subscriptions = [
    sources.changed.on(() => servers.reconcile()),
    settings.changed.on(() => sources.followSettings()),
    settings.changed.on(() => servers.reconsiderOffers()),
    clients.changed.on(() => servers.reconsiderOffers()),
    killSwitch.changed.on(() => {
      for (const server of servers.all())
        if ((server.state.kind === 'disabled') !== (killSwitch.state !== null)) server.start()
    }),
  ]
  sources.followSettings()
  core.onQuit(() => {
    for (const unsubscribe of subscriptions) unsubscribe()
    sources.close()
    return Promise.all(servers.all().map((server) => server.stop({ kind: 'stopped' })))
  })
}
