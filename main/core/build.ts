// The core's half of the composition root. main/app.ts and the tests' fixtures both build the core here.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { Watches } from '../lib/watch.ts'
import { Work } from './away/work.ts'
import { ChosenLimits } from './clients/chosen-limits.ts'
import { Clients } from './clients/clients.ts'
import type { identify } from './clients/identify.ts'
import { KeptTasks } from './clients/kept-tasks.ts'
import { LentCredentials } from './clients/lent-credentials.ts'
import { NetworkChoices } from './clients/network-choices.ts'
import { Connections } from './connections/connections.ts'
import { Content } from './gate/content.ts'
import { Gate } from './gate/gate.ts'
import { Policies } from './gate/policies.ts'
import { Tools } from './gate/tools.ts'
import { Usage } from './gate/usage.ts'
import { UserCommands } from './gate/user-commands.ts'
import { Seals } from './keychain/seals.ts'
import type { Needs, PartName } from './needs.ts'
import { Writers } from './processes/writers.ts'
import { Grants } from './requests/grants.ts'
import { KillSwitch } from './requests/kill-switch.ts'
import { Requests } from './requests/requests.ts'
import type { ProcessesCore, Started } from './sandboxes/start.ts'
import { ACCEPTED_FILE } from './settings/accepted.ts'
import { LiveSettings } from './settings/live-settings.ts'
import { TaskFolders } from './settings/task-folders.ts'
import { View } from './window/view.ts'

/** What has to exist first, because the keychain and the audit log are opened with it. */
type Opened = Needs<'paths' | 'host' | 'health' | 'notices' | 'clock' | 'keychain' | 'audit' | 'onQuit'>

interface System {
  /** Whether there is a window or a terminal in which the user can answer. */
  isAttended: boolean
  sealKey: ConstructorParameters<typeof Seals>[1]
  identify: typeof identify
  startProcesses(parts: ProcessesCore): Started
}

export function buildCore(opened: Opened, system: System): Needs<PartName> {
  const { paths, audit, health, notices } = opened
  const base = {
    ...opened,
    view: new View(),
    work: new Work(opened.host),
    watches: new Watches(health),
    writers: new Writers(),
    seals: new Seals(paths.data, system.sealKey, notices),
    requests: new Requests(audit, system.isAttended),
    grants: new Grants(audit),
    lentCredentials: new LentCredentials(),
  }
  // Before the settings, which write that file at the first start.
  const hasRunBefore = existsSync(join(paths.data, ACCEPTED_FILE))
  // The settings are first read before there are keepers, and so before any process can be alive.
  let started: Started | null = null
  const isUnconfinedAlive = (): boolean => started?.processes.hasUnconfined() ?? false
  const taskFolders = new TaskFolders(base)
  const settings = new LiveSettings({ ...base, taskFolders, isUnconfinedAlive })
  const networkChoices = new NetworkChoices(base.seals, settings.savedFiles, hasRunBefore)
  started = system.startProcesses({ ...base, settings, limitsOf: (owner) => chosenLimits.of(owner) })
  const { processes, places, limiter, heldChanges, network, authorities, provisions, writePeriods } = started
  const killSwitch = new KillSwitch({ ...base, latch: paths.latch, processes })
  const clients = new Clients({
    ...base,
    killSwitch,
    networkChoices,
    identify: (peer) => system.identify(peer, processes, paths.platform),
  })
  const chosenLimits: ChosenLimits = new ChosenLimits({ ...base, clients }, limiter.defaults)
  const keptTasks = new KeptTasks(base.seals)
  const parts = {
    ...base,
    settings,
    processes,
    places,
    limiter,
    heldChanges,
    network,
    writePeriods,
    networkChoices,
    authorities,
    provisions,
    attachments: started.attachments,
    killSwitch,
    clients,
    chosenLimits,
    keptTasks,
    taskFolders,
    policies: new Policies({ ...base, settings, clients, places, networkChoices, keptTasks, taskFolders }),
    tools: new Tools(),
    content: new Content(),
    usage: new Usage(join(paths.data, 'usage.json')),
  }
  opened.onQuit(() => {
    parts.usage.save()
    settings.close()
    killSwitch.close()
  })
  const gate = new Gate(parts)
  const connections = new Connections({ ...parts, gate })
  opened.onQuit(() => connections.close())
  return { ...parts, gate, connections, userCommands: new UserCommands({ ...parts, gate }) }
}
