import { folderOf } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { logged } from '../../lib/diagnostics.ts'
import type { Bridge } from '../../model/bridge.ts'
import type { AgentSignIns } from '../../model/covered-agent.ts'
import { starterIdOf } from '../../model/run.ts'
import { Attached } from './attached.ts'
import { Catalog } from './catalog.ts'
import { Inboxes } from './inbox.ts'
import { tellIdleRuns } from './late-answers.ts'
import type { Run } from './run.ts'
import { BY_CRASH, BY_QUIT, workEndOf } from './run-work.ts'
import { Runs } from './runs.ts'
import { agentStart } from './start-tool.ts'
import { RunStore } from './store.ts'
import { agentList, agentRead, agentSend, agentStop } from './tools.ts'
import { serveAgentsPage } from './window.ts'

type Parts = Needs<
  | 'network'
  | 'lentCredentials'
  | 'connections'
  | 'paths'
  | 'host'
  | 'work'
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
  | 'taskFolders'
  | 'places'
  | 'processes'
  | 'tools'
  | 'onQuit'
  | 'gate'
>

export function startAgents(core: Parts, bridge: Bridge, signIns: AgentSignIns): void {
  const { clients, grants, killSwitch, settings } = core
  const store = new RunStore(core)
  const catalog = new Catalog(core, signIns)
  const inboxes = new Inboxes(core)
  const runs = new Runs({ core, bridge, inboxes, store, catalog })
  const attached = new Attached(core, store)
  const parts = { core, store, runs, catalog, inboxes }
  const confined = (): Run[] => store.list().filter(({ record }) => record.setup.kind === 'confined')

  const tools = [
    agentStart(core, runs, catalog),
    ...[agentSend, agentRead, agentList, agentStop].map((make) => make(parts)),
  ]
  let isOffered = false
  const offerTools = (): void => {
    const isNeeded = !catalog.isEmpty || confined().some(({ isLive }) => isLive)
    if (isNeeded !== isOffered) core.tools.set('agents', isNeeded ? tools : [])
    isOffered = isNeeded
  }
  const findAgents = (): void => {
    offerTools()
    catalog.refresh().catch(logged('Finding agents'))
  }

  const followKillSwitch = (): void => {
    if (!killSwitch.state) {
      for (const run of attached.list())
        if (run.channel === null) attached.connect(run).catch(logged('Attaching to an agent'))
      return
    }
    for (const run of store.list()) run.end('stopped by the kill switch')
  }

  for (const run of confined().filter(({ isLive }) => isLive)) {
    run.end(BY_CRASH)
    core.work.report(workEndOf(run))
  }
  followKillSwitch()
  findAgents()
  serveAgentsPage(parts, attached)
  tellIdleRuns(core, store)

  catalog.changed.on(offerTools)
  settings.changed.on(findAgents)
  const endRunsWithoutFolder = (why: string): void => {
    for (const run of confined()) {
      const folders = core.policies.outerFoldersOf(starterIdOf(run.record) ?? run.id)
      if (!folderOf(run.record.folder, folders)) run.end(why)
    }
  }
  settings.changed.on(() => endRunsWithoutFolder('its folder left the allowlist'))
  core.taskFolders.changed.on(() => endRunsWithoutFolder('the task that had its folder ended'))
  killSwitch.changed.on(followKillSwitch)
  clients.narrowed.on(({ id }) => store.get(id)?.end('its access was narrowed'))
  clients.removed.on(({ id, parentId }) => {
    store.get(id)?.end('it or its starter was unpaired')
    for (const grant of grants.of(parentId ?? '')) {
      if (grant.scope.kind === 'terminal' && grant.scope.terminalId === id)
        grants.revoke(grant.id, 'the end of the run')
    }
  })
  core.onQuit(() => {
    for (const run of confined()) run.end(BY_QUIT)
    store.save()
  })
}
