// What `decide` takes and gives. All of it is plain data.
import type { Client } from './client.ts'
import type { Folder, NetworkMode } from './confinement.ts'
import type { Credentials } from './credential.ts'
import type { GrantTerms } from './grant.ts'
import type { Extra, ListItem } from './request.ts'
import type { Allowlist, AllowlistEntry } from './settings.ts'
import type { KeptTask, Task, TaskStart } from './task.ts'

/** The settings as they apply to one client, with its parent's cap. */
export interface Policy {
  strict: boolean
  access: Client['access']
  /** Whether the commands that it asks for have any network. A run's have none. */
  network: boolean
  /** How connections out of its sandboxes are decided, a run's own included. */
  connections: NetworkMode
  /** The allowed folders that exist, by real path. */
  folders: readonly Folder[]
  allowlist: Allowlist
  credentials: Credentials
  /** The hosts of each allowed folder's git remotes, as the user had set them. */
  remotes: Readonly<Record<string, readonly string[]>>
  keptTasks: readonly KeptTask[]
  home: string
  /** The real folder behind the client's /tmp. */
  tmp: string
  /** Drawbridge's own folders. */
  own: readonly string[]
  /** Patterns for Drawbridge's public address, while it serves one. */
  ownHosts?: readonly string[]
}

export interface Allow {
  verdict: 'allow'
  /** In words, for the audit log. */
  rule: string
  /** The allowlist entries that it rests on. */
  entries?: readonly AllowlistEntry[]
  grantId?: string
  /** Under a folder grant, the only folder that the sandbox may write. */
  writesOnly?: string
  /** The user allowed this very call, in answer to its request. */
  answered?: boolean
  /** A remembered task, whose grants the gate gives before the action runs. */
  starts?: TaskStart
}

/** An answer that a request offers beside Deny, with what it would add. */
export type Offer = {
  hint: string
  warning?: string
  extras?: readonly (Extra & { grant: GrantTerms })[]
} & (
  | { choice: 'once'; grant?: GrantTerms }
  | { choice: 'minutes' | 'repository' | 'folder'; grant: GrantTerms }
  /** With `ownsFolder`, the task's folder is not on the allowlist, and opens for this task alone. */
  | { choice: 'task'; task: Task; ownsFolder: boolean }
  | {
      choice: 'always'
      entries: readonly AllowlistEntry[]
      /** For a standing rule that is no entry of the allowlist. */
      setting?: { path: readonly string[]; value: unknown }
    }
)

export interface Ask {
  verdict: 'ask'
  /** Why it asks, as a sentence for the user. */
  rule: string
  warning?: string
  /** Every path of the call, doubtful ones first, where its summary cannot name them all. */
  paths?: readonly ListItem[]
  offers: readonly Offer[]
}

export interface Deny {
  verdict: 'deny'
  /** Why, and what the client can do instead. */
  rule: string
}

export type Decision = Allow | Ask | Deny
