// Child MCP servers and their receipts, as the Servers page shows them.
import { z } from 'zod'
import { command, query } from './command.ts'
import { type MoveView, moveCommands } from './server-moves.ts'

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

/** How a secret reaches the server. A `value` is an argument that is no secret. */
export type SecretUse = 'file' | 'environment' | 'request' | 'argument' | 'value'

/** Whether other programs can read a secret that is passed this way, so that the user must agree first. */
export function isExposed(use: SecretUse): boolean {
  return use === 'environment' || use === 'argument'
}

export interface SecretView {
  name: string
  use: SecretUse
  isSet: boolean
  /** The server starts without it, and then gets the declaration's default. */
  isOptional: boolean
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

export interface HostedToolView {
  /** As clients see it. */
  name: string
  /** As its server calls it. */
  ownName: string
  description: string
  isHeld: boolean
  /** Set if the server says that the tool only reads: the rule that allows the tool as it is now. */
  readOnlyRule: string | null
  /** Whether a rule lets it run without asking. */
  isAllowed: boolean
}

/** A tool that is turned off for one client, or for all if `clientId` is null. */
export interface ToolOff {
  server: string
  tool: string
  clientId: string | null
}

export interface ServerDetails {
  tools: readonly HostedToolView[]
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
  toolChoices: {
    off: readonly ToolOff[]
    /** The ids of the clients that get a search tool in place of the servers' tools. */
    searching: readonly string[]
    /** The saved choices could not be read, so every tool is held back until `server.confirmTools`. */
    isLost: boolean
  }
  serverMoves: readonly MoveView[]
}

const byId = z.strictObject({ id: z.string() })
const secretName = byId.extend({ name: z.string() })

const formSchema = z.strictObject({
  name: z.string().trim(),
  transport: z.enum(['stdio', 'http']),
  /** A command line or a URL. */
  target: z.string().trim(),
  /** NAME=value lines. */
  variables: z.string(),
  confined: z.boolean(),
  network: z.enum(['open', 'hosts', 'off']).default('open'),
  hosts: z.string().default(''),
  /** What was typed for its placeholders. One that is left out keeps its stored value. */
  secrets: z.record(z.string(), z.string().min(1).max(65_536)).default({}),
  mayExposeSecrets: z.boolean().default(false),
  /** For an edit, the digest of the entry that the form was filled from. */
  basis: z.string().optional(),
})
export type ServerForm = z.infer<typeof formSchema>

export interface TestResult {
  outcome: 'works' | 'needs-sign-in' | 'failed'
  cause: string | null
  tools: readonly string[]
  log: string
}

export const serversCommands = {
  ...moveCommands,
  'server.details': query<ServerDetails>()('reads', byId),
  'server.form': query<ServerForm>()('reads', byId),
  /** Adds it to settings.json, or with a `basis` changes it there. */
  'server.save': command('loosens', formSchema, { whileDisabled: true, actsOnce: true }),
  /** Starts it, lists its tools and stops it. Nothing is saved. */
  'server.test': query<TestResult>()('loosens', formSchema),
  'server.endTest': command('reads', z.undefined()),
  'server.turnTool': command(
    'loosens',
    byId.extend({ tool: z.string().max(200), clientId: z.string().nullable(), on: z.boolean() }),
    { whileDisabled: true },
  ),
  'server.confirmTools': command('loosens', z.undefined(), { whileDisabled: true }),
  'server.offerSearch': command('loosens', z.strictObject({ clientId: z.string(), on: z.boolean() }), {
    whileDisabled: true,
  }),
  /** Asks again about its held tools, without a restart. */
  'server.review': command('loosens', byId),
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
