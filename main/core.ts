// The parts that every subject is handed. main/app.ts builds them.

import type { Recorder } from './audit/entry.ts'
import type { Clients } from './clients/clients.ts'
import type { Places } from './confinement/confinement.ts'
import type { Gate } from './gate/gate.ts'
import type { Grants } from './gate/grants.ts'
import type { KillSwitch } from './gate/kill-switch.ts'
import type { Policies } from './gate/policies.ts'
import type { Requests } from './gate/requests.ts'
import type { Tools } from './gate/tools.ts'
import type { Health } from './health/health.ts'
import type { Notices } from './health/notices.ts'
import type { Host } from './host.ts'
import type { Keychain } from './keychain/keychain.ts'
import type { Seals } from './keychain/seals.ts'
import type { Paths } from './paths.ts'
import type { Processes } from './processes/processes.ts'
import type { LiveSettings } from './settings/live-settings.ts'
import type { View } from './view/view.ts'
import type { Watches } from './watch.ts'

export interface Core {
  paths: Paths
  host: Host
  view: View
  health: Health
  notices: Notices
  watches: Watches
  keychain: Keychain
  seals: Seals
  audit: Recorder
  settings: LiveSettings
  killSwitch: KillSwitch
  requests: Requests
  grants: Grants
  clients: Clients
  policies: Policies
  places: Places
  processes: Processes
  tools: Tools
  gate: Gate
  /** Tasks run at Quit, the last added first. */
  onQuit(task: () => unknown): void
}
