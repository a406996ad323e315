// The composition root: builds the parts and hands them to each other.

import { startAudit } from './core/audit/start.ts'
import { buildCore } from './core/build.ts'
import { identify } from './core/clients/identify.ts'
import { systemBackend } from './core/confinement/sandboxes.ts'
import { DiagnosticLog } from './core/diagnostics/log.ts'
import { Health } from './core/health/health.ts'
import { Notices } from './core/health/notices.ts'
import type { Host } from './core/host/host.ts'
import { makePrivateFolder, type Paths } from './core/host/paths.ts'
import { SystemKeychain } from './core/keychain/system-keychain.ts'
import type { Needs, PartName } from './core/needs.ts'
import { startProcesses } from './core/sandboxes/start.ts'
import { publishJsonSchema } from './core/settings/json-schema.ts'
import { startAgentProfiles } from './features/agent-profiles/start.ts'
import { startAgents } from './features/agents/start.ts'
import { serveAudit } from './features/audit/serve.ts'
import { startAway } from './features/away/start.ts'
import { startBrowser } from './features/browser/start.ts'
import { startCommands } from './features/commands/start.ts'
import { serveAllowlist } from './features/controls/allowlist.ts'
import { followChanges } from './features/controls/consequences.ts'
import { serveControls } from './features/controls/controls.ts'
import { followDataFolder } from './features/controls/data-folder.ts'
import { statusTool } from './features/controls/status-tool.ts'
import { startCredentials } from './features/credentials/start.ts'
import { startFiles } from './features/files/start.ts'
import { startGitBroker } from './features/git-broker/start.ts'
import { startLimits } from './features/limits/start.ts'
import { startNetwork } from './features/network/start.ts'
import { startOnboarding } from './features/onboarding/start.ts'
import { startPhone } from './features/phone/start.ts'
import { startRemote } from './features/remote/start.ts'
import { serveHeldChanges } from './features/review/held.ts'
import { startTimeline } from './features/review/start.ts'
import { startRuns } from './features/run/start.ts'
import { restrictBackend } from './features/self-test/restriction.ts'
import { SelfTestResults } from './features/self-test/results.ts'
import { startSelfTest } from './features/self-test/start.ts'
import { startServers } from './features/servers/start.ts'
import { startTasks } from './features/tasks/start.ts'
import { SteadyClock } from './lib/clock/steady-clock.ts'
import { logged, onLogged } from './lib/diagnostics.ts'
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
  const keychain = await SystemKeychain.open(paths, (check) => health.report(check))
  const diagnostics = new DiagnosticLog(paths.data, keychain.secrets)
  onQuit(onLogged((text) => diagnostics.write(text)))
  // Before the log is opened, whose last write is where a new clock starts from.
  const clock = new SteadyClock(paths)
  onQuit(() => clock.close())
  const base = { paths, host, onQuit, health, notices: new Notices(), keychain, clock }
  const auditLog = await startAudit(base)
  const audit = auditLog.log
  audit.note({ kind: 'system', summary: `Drawbridge ${host.version} started` })
  onQuit(() => audit.note({ kind: 'system', summary: 'Drawbridge quit' }))

  const selfTests = new SelfTestResults(paths)
  const backend = restrictBackend(systemBackend(paths.platform), selfTests)
  const core = buildCore(
    { ...base, audit },
    {
      isAttended,
      sealKey: await keychain.key('seal'),
      identify,
      startProcesses: (parts) => startProcesses(parts, { backend, forkUtility: host.forkUtility }),
    },
  )
  const { gate, requests, grants, tools, usage } = core
  followChanges(core)
  serveControls(core, usage)
  serveAllowlist(core, usage)

  tools.set('status', [statusTool(core)])
  startTasks(core)
  const absence = startAway(core)
  await startTimeline(core)
  startLimits(core)
  startNetwork(core)
  startCredentials(core)
  startCommands(core)
  startGitBroker(core)
  const files = startFiles(core)
  startServers(core)
  serveAudit(core, auditLog)
  const bridge = await startBridge(core)
  followDataFolder(core)
  startPhone(core, await startRemote(core, bridge), absence)
  const profiles = startAgentProfiles(core)
  startAgents(core, bridge, profiles)
  startRuns(core, bridge, profiles)
  serveHeldChanges(core)
  startBrowser(core, bridge, files)
  startOnboarding(core)
  startSelfTest(core, selfTests)
  publishJsonSchema(paths.data)

  const close = async (): Promise<void> => {
    gate.close()
    requests.endAll('Drawbridge quit')
    grants.revokeAll('Quit')
    for (const task of quitTasks.splice(0).reverse()) await Promise.try(task).catch(logged('Quitting'))
  }
  return { core, close }
}
