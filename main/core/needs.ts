// How a feature or a shell names the parts of the core that it takes. build.ts builds them.

import type { Clock } from '../lib/clock/steady-clock.ts'
import type { Watches } from '../lib/watch.ts'
import type { Places } from '../model/confinement.ts'
import type { Recorder } from './audit/entry.ts'
import type { Work } from './away/work.ts'
import type { ChosenLimits } from './clients/chosen-limits.ts'
import type { Clients } from './clients/clients.ts'
import type { KeptTasks } from './clients/kept-tasks.ts'
import type { LentCredentials } from './clients/lent-credentials.ts'
import type { NetworkChoices } from './clients/network-choices.ts'
import type { Attachments } from './confinement/attachments.ts'
import type { Authorities } from './confinement/company/authorities.ts'
import type { HeldChanges } from './confinement/held/held-changes.ts'
import type { Provisions } from './confinement/provisions.ts'
import type { Connections } from './connections/connections.ts'
import type { Content } from './gate/content.ts'
import type { Gate } from './gate/gate.ts'
import type { Policies } from './gate/policies.ts'
import type { Tools } from './gate/tools.ts'
import type { Usage } from './gate/usage.ts'
import type { UserCommands } from './gate/user-commands.ts'
import type { Health } from './health/health.ts'
import type { Notices } from './health/notices.ts'
import type { Host, OnQuit } from './host/host.ts'
import type { Paths } from './host/paths.ts'
import type { Keychain } from './keychain/keychain.ts'
import type { Seals } from './keychain/seals.ts'
import type { Limiter } from './limits/limiter.ts'
import type { Network } from './network/network.ts'
import type { Processes } from './processes/processes.ts'
import type { WritePeriods } from './processes/write-periods.ts'
import type { Writers } from './processes/writers.ts'
import type { Grants } from './requests/grants.ts'
import type { KillSwitch } from './requests/kill-switch.ts'
import type { Requests } from './requests/requests.ts'
import type { LiveSettings } from './settings/live-settings.ts'
import type { TaskFolders } from './settings/task-folders.ts'
import type { View } from './window/view.ts'

export type PartName = keyof Parts
export type Needs<Name extends PartName> = Pick<Parts, Name>

interface Parts {
  paths: Paths
  host: Host
  clock: Clock
  view: View
  health: Health
  notices: Notices
  work: Work
  watches: Watches
  keychain: Keychain
  seals: Seals
  audit: Recorder
  settings: LiveSettings
  killSwitch: KillSwitch
  requests: Requests
  /** Only the gate gives grants. */
  grants: Omit<Grants, 'give'>
  clients: Clients
  policies: Policies
  places: Places
  network: Network
  networkChoices: NetworkChoices
  connections: Connections
  lentCredentials: LentCredentials
  keptTasks: KeptTasks
  taskFolders: TaskFolders
  authorities: Authorities
  provisions: Provisions
  attachments: Attachments
  processes: Processes
  writePeriods: WritePeriods
  writers: Writers
  heldChanges: HeldChanges
  tools: Tools
  content: Content
  limiter: Limiter
  chosenLimits: ChosenLimits
  usage: Usage
  gate: Gate
  userCommands: UserCommands
  onQuit: OnQuit
}
