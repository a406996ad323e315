// The composition root: builds the parts and hands them to each other.

import { join } from 'node:path'
import { startAgents } from './agents/start.ts'
import { startAudit } from './audit/start.ts'
import { startBridge } from './bridge/start.ts'
import { startBrowser } from './browser/start.ts'
import { startCheckpoints } from './checkpoints/start.ts'
import { Clients } from './clients/clients.ts'
import { identify } from './clients/identify.ts'
import { startCommands } from './commands/start.ts'
import { systemBackend } from './confinement/sandboxes.ts'
import type { Core } from './core.ts'
import { startFiles } from './files/start.ts'
import { followChanges } from './gate/consequences.ts'
import { Gate } from './gate/gate.ts'
import { Grants } from './gate/grants.ts'
import { KillSwitch } from './gate/kill-switch.ts'
import { Policies } from './gate/policies.ts'
import { Requests } from './gate/requests.ts'
import { statusTool } from './gate/status-tool.ts'
import { Tools } from './gate/tools.ts'
import { Usage } from './gate/usage.ts'
import { followDataFolder } from './health/data-folder.ts'
import { Health } from './health/health.ts'
import { Notices } from './health/notices.ts'
import type { Host } from './host.ts'
import { Seals } from './keychain/seals.ts'
import { SystemKeychain } from './keychain/system-keychain.ts'
import { startLimits } from './limits/start.ts'
import { startOnboarding } from './onboarding/start.ts'
import { makePrivateFolder, type Paths } from './paths.ts'
import { startProcesses } from './processes/start.ts'
import { startRemote } from './remote/start.ts'
import { restrictBackend } from './self-test/restriction.ts'
import { SelfTestResults } from './self-test/results.ts'
import { startSelfTest } from './self-test/start.ts'
import { startServers } from './servers/start.ts'
import { publishJsonSchema } from './settings/json-schema.ts'
import { LiveSettings } from './settings/live-settings.ts'
import { serveAllowlist } from './view/allowlist.ts'
import { serveControls } from './view/controls.ts'
import { View } from './view/view.ts'
import { Watches } from './watch.ts'

export interface App {
  core: Core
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
  const audit = auditLog.recorder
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
  const core: Core = {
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
  auditLog.serve(core)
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
