// What each system's way to confine is given, and gives back.

import type { Mount, NetworkMode } from '../../model/confinement.ts'
import type { Check } from '../../model/health.ts'
import type { Paths } from '../host/paths.ts'
import type { Variables } from '../processes/environment.ts'
import type { Processes } from '../processes/processes.ts'
import type { RunningSandbox, Sandbox } from '../processes/sandbox.ts'
import type { FixedPaths } from './places.ts'
import type { Measure } from './protection.ts'
import type { Store } from './stores.ts'
import type { Layer } from './toolchains/layers.ts'
import type { UserConfig } from './user-config.ts'
import type { VisiblePaths } from './visible-paths.ts'

export interface SandboxSpec {
  paths: Paths
  fixed: FixedPaths
  visible: VisiblePaths
  /** The allowlist's folders as the user names them, which may be by way of a link. */
  spellings: readonly { typed: string; real: string }[]
  mounts: readonly Mount[]
  network: NetworkMode
  proxyPort?: number
  privateTmp: boolean
  bare?: boolean
  store: Store
  config: UserConfig
  /** Where the sandbox finds the client's own global git config. Without one it gets the read-only copy. */
  globalGitConfig?: string
  env: Variables
  /** Protected files that the user has let this sandbox change. */
  changeable?: readonly string[]
  /** What the surveys have found so far. */
  measures: readonly Measure[]
}

export interface PreparedSandbox
  extends Pick<Sandbox, 'argv' | 'wrapper' | 'input' | 'env' | 'limitMemoryFiles'> {
  /** What is to be mounted over the user's tool folders before `finish`. */
  layers?: readonly Layer[]
  /** Checks and completes the sandbox that is now running. */
  finish(running: RunningSandbox): Promise<void>
  apply(running: RunningSandbox, measures: readonly Measure[]): Promise<void>
  /** What hides the sockets that have started to listen since it was last asked. */
  newSockets?(): Measure[]
  nameTerminal?(running: RunningSandbox, descriptor: number): Promise<void>
}

export type SandboxHealth = Pick<Check, 'state' | 'detail' | 'mend'>

export interface Backend {
  /** Where its sandboxes find the copies of the user's settings, if not at their own path. */
  configAt?: string
  /** Where its sandboxes find their private copies of git's config and hooks. Absent if it cannot cover a file. */
  copiesAt?: string
  prepareSandbox(spec: SandboxSpec, processes: Pick<Processes, 'capture' | 'spawn'>): Promise<PreparedSandbox>
  /** What a sandbox that has started with these RESTRICTED flags is worth. */
  judge(restrictions: number): SandboxHealth
  /** Null if the complaint is about this sandbox's folders, and not about the machine. */
  diagnose(complaint: string): SandboxHealth | null
}

/** The machine cannot confine at all. */
export class NoSandbox extends Error {
  readonly finding: SandboxHealth

  constructor(detail: string, mend: string) {
    super(detail)
    this.finding = { state: 'failed', detail, mend }
  }
}
