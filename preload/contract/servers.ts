// Child MCP servers and their receipts, as the Servers page shows them.
import { z } from 'zod'
import { command, query } from './command.ts'

export type ServerState =
  | { kind: 'starting' | 'running' }
  /** Its request is open, or is next in line. */
  | { kind: 'asking' }
  | { kind: 'denied' | 'needs-secret' | 'stopped' }
  /** It was stopped for going unused, and starts when a client next uses it. */
  | { kind: 'idle' }
  /** `page` is where the browser would go. `problem` is why the last try failed. */
  | {
      kind: 'needs-sign-in'
      page: string
      scope?: string
      hasLapsed: boolean
      isInBrowser: boolean
      problem?: string
    }
  /** By the kill switch. */
  | { kind: 'disabled' }
  | { kind: 'restarting'; cause: string; at: number }
  | { kind: 'failed' | 'broken' | 'skipped'; cause: string }

/** How a secret reaches the server. */
export type SecretUse = 'file' | 'environment' | 'request'

export interface SecretView {
  name: string
  use: SecretUse
  isSet: boolean
  /** The keychain holds a value, though perhaps one that was entered for an earlier server of this name. */
  isStored: boolean
}

export interface StoredSecretView {
  /** Its server's, which may no longer be declared. */
  id: string
  name: string
  server: string
  workspace: string | null
  isInUse: boolean
}

export interface ServerView {
  id: string
  name: string
  /** Null for one of the user's own. */
  workspace: string | null
  file: string
  /** The command line or the address. Null for an entry that is not hosted. */
  target: string | null
  isUnconfined: boolean
  state: ServerState
  toolCount: number
  heldCount: number
  secrets: readonly SecretView[]
  /** Grows when its details change. */
  revision: number
}

export interface ServerDetails {
  /** `name` is as clients see it. */
  tools: readonly { name: string; description: string; isHeld: boolean }[]
  /** The end of its stderr. */
  log: string
  /** The folders in its sandbox. Null if it has none. */
  folders: readonly { path: string; access: 'read' | 'write' }[] | null
  /** What else it sees, in order to run. */
  reads: readonly string[]
  unpinned: readonly string[]
}

export interface ReceiptView {
  /** Its server's. */
  id: string
  name: string
  workspace: string | null
  digest: string
  at: number
  files: readonly { path: string; sha256: string }[]
}

export interface ServersState {
  servers: readonly ServerView[]
  receipts: readonly ReceiptView[]
  storedSecrets: readonly StoredSecretView[]
}

const byId = z.strictObject({ id: z.string() })
const secretName = byId.extend({ name: z.string() })

export const serversCommands = {
  'server.details': query<ServerDetails>()('reads', byId),
  /** Adds it to settings.json. `target` is a command line or a URL, and `variables` has NAME=value lines. */
  'server.add': command(
    'loosens',
    z.strictObject({
      name: z.string().trim(),
      transport: z.enum(['stdio', 'http']),
      target: z.string().trim(),
      variables: z.string(),
      confined: z.boolean(),
    }),
    { whileDisabled: true, recordedElsewhere: true, actsOnce: true },
  ),
  'server.remove': command('tightens', byId, { recordedElsewhere: true, actsOnce: true }),
  /** Starts or restarts it, and asks again what was denied. */
  'server.start': command('loosens', byId, { whileDisabled: true }),
  /** Opens the browser. `page` is the address that the user was shown. */
  'server.signIn': command('loosens', byId.extend({ page: z.string() }), { actsOnce: true }),
  'server.stop': command('tightens', byId),
  /** Without a value, the server gets the one that is stored. */
  'server.setSecret': command(
    'loosens',
    secretName.extend({ value: z.string().min(1).max(65_536).optional(), mayEnterEnvironment: z.boolean() }),
    { whileDisabled: true },
  ),
  'server.forgetSecret': command('tightens', secretName),
  'receipt.revoke': command('tightens', byId, { recordedElsewhere: true }),
}
