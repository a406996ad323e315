// The controls that every page shares: the kill switch, Strict, requests, grants, clients and the allowlist.

import { z } from 'zod'
import type { Client, ClientRef } from '../../main/model/client.ts'
import type { Grant } from '../../main/model/grant.ts'
import type { Check, Notice } from '../../main/model/health.ts'
import type { StopReport } from '../../main/model/process.ts'
import {
  type Block,
  CHOICE_LABELS,
  type Choice,
  type ChoiceId,
  type Request,
} from '../../main/model/request.ts'
import {
  type AllowlistEntry,
  allowlistEntrySchema,
  type Settings,
  type TextList,
} from '../../main/model/settings.ts'
import { command, query } from './command.ts'
import type { HidePreview } from './hide-preview.ts'

export type {
  AllowlistEntry,
  Block,
  Check,
  Choice,
  ChoiceId,
  Client,
  ClientRef,
  Notice,
  Request,
  Settings,
  StopReport,
  TextList,
}

export interface Disabled {
  /** In words, as in "the user, in the tray". */
  by: string
  at: number
  /** Null until the processes have been stopped and checked. `leftOpen` names the desktop apps that were spared. */
  report: (StopReport & { grants: number; requests: number; leftOpen?: string[] }) | null
  /** It was disabled before this start, so no report will come. */
  isFromBeforeStart?: true
}

export interface ClientView extends Client {
  connected: boolean
  lastSeenAt: number | null
}

export interface GrantView extends Grant {
  clientName: string
  /** What it allows, in words. */
  description: string
}

export interface EntryView {
  entry: AllowlistEntry
  /** For a folder, the patterns that it hides. */
  hide: readonly string[]
  lastUsedAt: number | null
  /** That a folder is missing, or that a rule allows anything. */
  warning: string | null
}

export interface Refusal {
  id: string
  at: number
  client: ClientRef
  /** Follows "wanted to". */
  summary: string
  /** A command's text, shortened. */
  text: string | null
  reason: string
  /** What to add to the allowlist to allow the like. Empty if no rule would. */
  entries: readonly AllowlistEntry[]
  warning: string | null
}

export interface ControlState {
  app: {
    version: string
    platform: string
    home: string
    /** What a client's config launches, with the argument `connect`. */
    cli: string
    settingsPath: string
  }
  /** `shortcut` is the kill switch's, or null if the desktop refused it. Wayland does not say when it refuses. */
  desktop: { shortcut: string | null; isShortcutCertain: boolean; startAtLogin: boolean }
  disabled: Disabled | null
  /** The settings in force. */
  settings: Settings
  allowlist: readonly EntryView[]
  /** Clients take turns in this order, so that one's flood cannot bury another's request. */
  requests: readonly Request[]
  grants: readonly GrantView[]
  /** The paired ones. */
  clients: readonly ClientView[]
  /** Newest first. */
  refusals: readonly Refusal[]
  checks: readonly Check[]
  notices: readonly Notice[]
}

/** What the gate would do with a call. */
export interface Trial {
  verdict: 'allow' | 'ask' | 'deny'
  /** Follows "wants to". */
  summary: string
  rule: string
}

const nothing = z.undefined()
const byId = z.strictObject({ id: z.string() })

export const controlCommands = {
  'killSwitch.disable': command('tightens', nothing, { recordedElsewhere: true }),
  'killSwitch.enable': command('loosens', nothing, { whileDisabled: true, recordedElsewhere: true }),
  'strict.set': command('loosens', z.strictObject({ on: z.boolean() }), {
    whileDisabled: true,
    recordedElsewhere: true,
  }),
  'request.answer': command(
    'loosens',
    byId.extend({
      hash: z.string(),
      choice: z.enum(Object.keys(CHOICE_LABELS) as ChoiceId[]),
      form: z.unknown().optional(),
    }),
    { whileDisabled: true, recordedElsewhere: true },
  ),
  'grant.revoke': command('tightens', byId, { recordedElsewhere: true }),
  /** `path` is a writable allowed folder. */
  'grant.giveFolder': command(
    'loosens',
    z.strictObject({ clientId: z.string(), path: z.string(), hours: z.number().positive().max(24) }),
    { recordedElsewhere: true, actsOnce: true },
  ),
  'client.update': command(
    'loosens',
    byId.extend({
      access: z.enum(['confined', 'full']).optional(),
      network: z.boolean().optional(),
      byHost: z.boolean().optional(),
    }),
    { whileDisabled: true, recordedElsewhere: true },
  ),
  'client.unpair': command('tightens', byId, { recordedElsewhere: true }),
  /** Adding a folder that is already listed changes its access. */
  'allowlist.add': command('loosens', z.strictObject({ entries: z.array(allowlistEntrySchema).min(1) }), {
    whileDisabled: true,
    recordedElsewhere: true,
  }),
  'allowlist.remove': command('loosens', z.strictObject({ entry: allowlistEntrySchema }), {
    whileDisabled: true,
    recordedElsewhere: true,
  }),
  'allowlist.hide': command(
    'loosens',
    z.strictObject({
      path: z.string(),
      patterns: z.array(z.string().trim().min(1)),
      /** The user has seen what only the first reading of the patterns hides, and gives that up. */
      confirmsReading: z.boolean().optional(),
    }),
    { whileDisabled: true, recordedElsewhere: true },
  ),
  /** Saves nothing. */
  'allowlist.previewHide': query<HidePreview>()(
    'reads',
    z.strictObject({ path: z.string(), patterns: z.array(z.string().trim().min(1)) }),
  ),
  /** Asks the real gate, and runs and records nothing. Without `clientId`, for a newly paired client. */
  'allowlist.try': query<Trial>()(
    'reads',
    z.strictObject({
      clientId: z.string().optional(),
      tool: z.string(),
      arguments: z.record(z.string(), z.unknown()),
    }),
  ),
  /** Sets one key of settings.json, as in `["http", "port"]`. Without `value`, removes it. */
  'settings.set': command(
    'loosens',
    z.strictObject({ path: z.array(z.string()).min(1), value: z.json().optional() }),
    { whileDisabled: true, recordedElsewhere: true },
  ),
  'notice.act': command('loosens', byId, { whileDisabled: true, recordedElsewhere: true }),
  'notice.dismiss': command('reads', byId),
  'desktop.chooseFolder': query<string | null>()('reads', nothing, { actsOnce: true }),
  'desktop.copy': command('reads', z.strictObject({ text: z.string() })),
  'desktop.editSettings': command('reads', nothing, { actsOnce: true }),
  'desktop.quit': command('tightens', nothing, { recordedElsewhere: true }),
  'desktop.startAtLogin': command('loosens', z.strictObject({ on: z.boolean() }), { whileDisabled: true }),
}
