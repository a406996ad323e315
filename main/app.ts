// The composition root: builds the parts and hands them to each other.

import { join } from 'node:path'
import { startAudit } from './core/audit/start.ts'
import { Clients } from './core/clients/clients.ts'
import { identify } from './core/clients/identify.ts'
import { systemBackend } from './core/confinement/sandboxes.ts'
import { Gate } from './core/gate/gate.ts'
import { Policies } from './core/gate/policies.ts'
import { Tools } from './core/gate/tools.ts'
import { Usage } from './core/gate/usage.ts'
import { Health } from './core/health/health.ts'
import { Notices } from './core/health/notices.ts'
import type { Host } from './core/host/host.ts'
import { makePrivateFolder, type Paths } from './core/host/paths.ts'
import { Seals } from './core/keychain/seals.ts'
import { SystemKeychain } from './core/keychain/system-keychain.ts'
import type { Needs, PartName } from './core/needs.ts'
import { Grants } from './core/requests/grants.ts'
import { KillSwitch } from './core/requests/kill-switch.ts'
import { Requests } from './core/requests/requests.ts'
import { startProcesses } from './core/sandboxes/start.ts'
import { publishJsonSchema } from './core/settings/json-schema.ts'
import { LiveSettings } from './core/settings/live-settings.ts'
import { View } from './core/window/view.ts'
import { startAgents } from './features/agents/start.ts'
import { serveAudit } from './features/audit/serve.ts'
import { startBrowser } from './features/browser/start.ts'
import { startCommands } from './features/commands/start.ts'
import { serveAllowlist } from './features/controls/allowlist.ts'
import { followChanges } from './features/controls/consequences.ts'
import { serveControls } from './features/controls/controls.ts'
import { followDataFolder } from './features/controls/data-folder.ts'
import { statusTool } from './features/controls/status-tool.ts'
import { startFiles } from './features/files/start.ts'
import { startLimits } from './features/limits/start.ts'
import { startOnboarding } from './features/onboarding/start.ts'
import { startRemote } from './features/remote/start.ts'
import { startCheckpoints } from './features/review/start.ts'
import { restrictBackend } from './features/self-test/restriction.ts'
import { SelfTestResults } from './features/self-test/results.ts'
import { startSelfTest } from './features/self-test/start.ts'
import { startServers } from './features/servers/start.ts'
import { Watches } from './lib/watch.ts'
import { startBridge } from './shells/bridge/start.ts'

export interface App {
  core: Needs<PartName>
  /** Ends every process and closes every store. */
  close(): Promise<void>
}

/** @param isAttended Whether there is a window or a terminal in which the user can answer. */
export async function startApp(paths: Paths, host: Host, isAttended: boolean): Promise<App> {
  makePrivateFolder(paths.data)
  const quitTasks: (() => unknown)[] = []
  const onQuit = (task: () => unknown): void => void quitTasks.push(task)
  const health = new Health()
  const base = {
    paths,
    host,
    onQuit,
    view: new View(),
    health,
    notices: new Notices(),
    watches: new Watches(health),
  }

  const keychain = await SystemKeychain.open(paths, (check) => base.health.report(check))
  const auditLog = await startAudit({ ...base, keychain })
  const audit = auditLog.log
  audit.note({ kind: 'system', summary: `Drawbridge ${host.version} started` })
  onQuit(() => audit.note({ kind: 'system', summary: 'Drawbridge quit' }))

  const seals = new Seals(paths.data, await keychain.key('seal'), base.notices)
  const requests = new Requests(audit, isAttended)
  const grants = new Grants(audit)
  const settings = new LiveSettings({ ...base, seals, audit, requests })
  const selfTests = new SelfTestResults(paths)
  const backend = restrictBackend(systemBackend(paths.platform), selfTests)
  const { processes, places, limiter } = startProcesses({ ...base, settings, audit }, { backend })
  settings.isUnconfinedAlive = (): boolean => processes.hasUnconfined()
  const killSwitch = new KillSwitch({ ...base, latch: paths.latch, audit, grants, requests, processes })
  const clients = new Clients({
    seals,
    audit,
    requests,
    killSwitch,
    identify: (peer) => identify(peer, processes, paths.platform),
  })
  const policies = new Policies({ paths, settings, clients, places })
  const tools = new Tools()
  const usage = new Usage(join(paths.data, 'usage.json'))
  const gate = new Gate({ audit, settings, killSwitch, requests, grants, clients, policies, tools, usage })
  const core = {
    ...base,
    keychain,
    seals,
    audit,
    settings,
    killSwitch,
    requests,
    grants,
    clients,
    policies,
    places,
    processes,
    tools,
    gate,
  }
  onQuit(() => {
    usage.save()
    settings.close()
    killSwitch.close()
  })
  followChanges(core)
  serveControls(core, usage)
  serveAllowlist(core, usage)

  tools.set('status', [statusTool(core)])
  startLimits(core, limiter)
  startCommands(core)
  const files = startFiles(core)
  startServers(core)
  serveAudit(core, auditLog)
  const bridge = await startBridge(core)
  followDataFolder(core)
  await startRemote(core, bridge)
  startCheckpoints(core, startAgents(core, bridge))
  startBrowser(core, bridge, files)
  startOnboarding(core)
  startSelfTest(core, selfTests)
  publishJsonSchema(paths.data)

  const close = async (): Promise<void> => {
    gate.close()
    requests.endAll('Drawbridge quit')
    grants.revokeAll('Quit')
    for (const task of quitTasks.splice(0).reverse()) await Promise.try(task).catch(console.error)
  }
  return { core, close }
}
