import { join } from 'node:path'
import type { Clock } from '../../lib/clock/steady-clock.ts'
import type { Watches } from '../../lib/watch.ts'
import type { Confinement, Folder, Places } from '../../model/confinement.ts'
import type { Limits } from '../../model/limits.ts'
import type { Recorder } from '../audit/entry.ts'
import { Attachments } from '../confinement/attachments.ts'
import type { Backend } from '../confinement/backend.ts'
import { Authorities } from '../confinement/company/authorities.ts'
import { ProxyRelays } from '../confinement/company/proxy-relays.ts'
import { HeldChanges } from '../confinement/held/held-changes.ts'
import { createPlaces, realOrSame } from '../confinement/places.ts'
import { Provisions } from '../confinement/provisions.ts'
import { createSandboxes, systemBackend, trySandbox } from '../confinement/sandboxes.ts'
import { SURVEY_LIMITS, type SurveyLimits } from '../confinement/survey.ts'
import type { Health } from '../health/health.ts'
import type { Notices } from '../health/notices.ts'
import { hidesMore } from '../hide/hide-changes.ts'
import type { OnQuit } from '../host/host.ts'
import type { Paths } from '../host/paths.ts'
import { folderOf } from '../host/paths.ts'
import { Limiter } from '../limits/limiter.ts'
import { findCgroupParent } from '../limits/mechanism.ts'
import { MachinePorts } from '../network/machine-ports.ts'
import { ProxiedNetwork } from '../network/proxied-network.ts'
import type { ForkUtility } from '../network/proxy-process.ts'
import { capture } from '../processes/capture.ts'
import { Environment, type Variables } from '../processes/environment.ts'
import { Keepers } from '../processes/keepers.ts'
import { readLoginShell } from '../processes/login-shell.ts'
import type { Processes } from '../processes/processes.ts'
import { WritePeriods } from '../processes/write-periods.ts'
import type { Writers } from '../processes/writers.ts'
import type { LiveSettings } from '../settings/live-settings.ts'
import type { View } from '../window/view.ts'

export interface ProcessesCore {
  paths: Paths
  health: Health
  notices: Notices
  view: View
  watches: Watches
  writers: Writers
  clock: Clock
  onQuit: OnQuit
  limitsOf(owner: string): Limits
  audit: Pick<Recorder, 'note'>
  settings: Pick<
    LiveSettings,
    'current' | 'folders' | 'guardedFolders' | 'folderEntries' | 'changed' | 'markExposed'
  >
}

export interface ProcessesOptions {
  /** The app's own environment. */
  env: NodeJS.ProcessEnv
  /** How long a keeper may leave an order unanswered before it counts as frozen. */
  patienceMs: number
  backend: Backend
  surveyLimits: SurveyLimits
  /** Starts the network proxy. Without it, a sandbox whose network is `hosts` cannot be built. */
  forkUtility: ForkUtility
  machinePorts: Pick<MachinePorts, 'are'>
}

export interface Started {
  processes: Processes
  places: Places
  limiter: Limiter
  authorities: Authorities
  provisions: Provisions
  attachments: Attachments
  writePeriods: WritePeriods
  network: ProxiedNetwork
  heldChanges: HeldChanges
  /** The sandbox's health check is in. */
  tried: Promise<void>
}

export function startProcesses(
  core: ProcessesCore,
  {
    env = process.env,
    patienceMs = 10_000,
    surveyLimits = SURVEY_LIMITS,
    forkUtility = cannotFork,
    machinePorts = new MachinePorts(core.paths),
    backend = systemBackend(core.paths.platform),
  }: Partial<ProcessesOptions> = {},
): Started {
  const { paths, settings, health, notices, audit, view } = core
  const environment = new Environment({
    platform: paths.platform,
    home: paths.home,
    own: env,
    allowedNames: () => settings.current.allowlist.env,
    isAgentsToWrite: (entry) =>
      [entry, realOrSame(entry)].some((path) => folderOf(path, settings.guardedFolders)?.access === 'write'),
    readLogin: (start) =>
      readLoginShell((...call) => capture((order) => processes.spawnBare(order), ...call), start, health),
  })
  const writePeriods = new WritePeriods(join(paths.data, 'write-periods.json'))
  core.onQuit(() => writePeriods.save())
  const processes: Keepers = new Keepers({
    writePeriods,
    writers: core.writers,
    paths,
    environment,
    patienceMs,
    buildSandbox: (owner, confinement) => buildSandbox(owner, confinement),
    beforeUnconfined: () => settings.markExposed(),
    onLost: (cause) => {
      const summary = `The keeper ended (${cause}), and every process under it was stopped`
      audit.note({ kind: 'system', summary, outcome: 'error' })
      notices.show({
        id: 'keeper',
        tone: 'warning',
        title: summary,
        lines: ['The next command starts a new one.'],
      })
    },
  })
  const limiter = new Limiter(core, findCgroupParent(paths.platform))
  const heldChanges = new HeldChanges(paths.data, notices)
  const proxyVariables = (): Promise<Variables> => environment.companyNetwork()
  const network = new ProxiedNetwork({ paths, health, audit, forkUtility, machinePorts, proxyVariables })
  const [authorities, proxyRelays] = [new Authorities(), new ProxyRelays()]
  const provisions = new Provisions()
  const attachments = new Attachments()
  core.onQuit(() => proxyRelays.close())
  const buildSandbox = network.connecting(
    limiter.limiting(
      attachments.attaching(
        createSandboxes(
          { ...core, authorities, proxyRelays, provisions },
          processes,
          backend,
          surveyLimits,
          heldChanges,
        ),
      ),
    ),
  )

  let known = { allowed: settings.folders, guarded: settings.guardedFolders }
  settings.changed.on(() => {
    const before = known
    known = { allowed: settings.folders, guarded: settings.guardedFolders }
    // The second comparison finds a task's folder in which the allowlist has come to hide something.
    const owners = processes.endSandboxes(
      (held) =>
        hasLostAccess(held, before.allowed, known.allowed) ||
        hasLostAccess(held, before.guarded, known.guarded),
    )
    if (owners.length > 0)
      audit.note({
        kind: 'system',
        summary: 'Stopped the processes that held a narrowed folder',
        detail: { owners },
      })
  })
  view.handle('environment.names', () => environment.base().then(() => environment.names()))
  core.onQuit(() => processes.close().finally(() => network.close()))
  // Also has the login shell asked now, so that the first command does not wait for it.
  const tried = trySandbox(processes, core)
  return {
    processes,
    places: createPlaces(paths),
    limiter,
    heldChanges,
    network,
    authorities,
    provisions,
    attachments,
    writePeriods,
    tried,
  }
}

function cannotFork(): never {
  throw new Error('the proxy runs only in the app')
}

/** Whether the sandbox holds something that the allowlist gave before and gives no longer. */
export function hasLostAccess(held: Confinement, before: readonly Folder[], now: readonly Folder[]): boolean {
  return [...held.folders, ...before, ...now].some(({ path }) => {
    const [holds, was, is] = [held.folders, before, now].map((folders) => folderOf(path, folders))
    if (!holds || !was) return false
    if (!is || (holds.access === 'write' && was.access === 'write' && is.access === 'read')) return true
    return hidesMore(path, [...held.folders, ...before], now)
  })
}
