// The parts that every subject is handed. main/app.ts builds them.

import type { Recorder } from './core/audit/entry.ts'
import type { Clients } from './core/clients/clients.ts'
import type { Gate } from './core/gate/gate.ts'
import type { Policies } from './core/gate/policies.ts'
import type { Tools } from './core/gate/tools.ts'
import type { Health } from './core/health/health.ts'
import type { Notices } from './core/health/notices.ts'
import type { Host } from './core/host/host.ts'
import type { Paths } from './core/host/paths.ts'
import type { Keychain } from './core/keychain/keychain.ts'
import type { Seals } from './core/keychain/seals.ts'
import type { Processes } from './core/processes/processes.ts'
import type { Grants } from './core/requests/grants.ts'
import type { KillSwitch } from './core/requests/kill-switch.ts'
import type { Requests } from './core/requests/requests.ts'
import type { LiveSettings } from './core/settings/live-settings.ts'
import type { View } from './core/window/view.ts'
import type { Watches } from './lib/watch.ts'
import type { Places } from './model/confinement.ts'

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
