// The Audit log page, and the chart of recent activity.
import { z } from 'zod'
import { command, query } from './command.ts'

export const CATEGORIES = ['change', 'read', 'command', 'site', 'call', 'refusal', 'control'] as const
/** What a row is about. `call` is any other call, and `control` whatever is no call: grants, settings, the kill switch. */
export type Category = (typeof CATEGORIES)[number]

const filterSchema = z.strictObject({
  text: z.string().max(500).optional(),
  clientId: z.string().optional(),
  tool: z.string().optional(),
  decision: z.enum(['allow', 'ask', 'deny']).optional(),
  category: z.enum(CATEGORIES).optional(),
  /** Epoch milliseconds, `until` excluded. */
  since: z.int().nonnegative().max(1e13).optional(),
  until: z.int().nonnegative().max(1e13).optional(),
})
export type AuditFilter = z.infer<typeof filterSchema>

export const DECISION_LABELS = { allow: 'Allowed', ask: 'Unanswered', deny: 'Denied' }

type StatusOfCall = 'Done' | 'Started' | 'Failed' | `Exit ${number}` | 'Killed' | 'Stopped' | 'No result'
type StatusOfRequest =
  'Asked' | 'Unanswered' | 'Cancelled' | 'Refused' | 'Not run' | 'Allowed' | 'Accepted' | 'Declined'
type StatusOfControl =
  'Grant' | 'Pairing' | 'Consent' | 'Receipt' | 'Settings' | 'Kill switch' | 'You' | 'System' | 'Altered'
export type Status = StatusOfCall | StatusOfRequest | StatusOfControl

/** A call with all its events, from its request to its exit, or an event that is no call. */
export interface AuditRow {
  id: number
  at: number
  kind: string
  category: Category
  client: { id: string; name: string } | null
  tool: string | null
  summary: string
  /** The start of the plan's command, or of what was typed. */
  command: string | null
  /** Null for what is no call. `ask` is a call whose request got no answer. */
  decision: NonNullable<AuditFilter['decision']> | null
  decidedBy: string | null
  status: Status
  /** Null for a call that has no result: it is running, or the app ended first. */
  outcome: string | null
  exitCode: number | null
  durationMs: number | null
}

export interface AuditRecord extends AuditRow {
  detail: Record<string, unknown> | null
  result: { id: number; summary: string; detail: Record<string, unknown> | null } | null
  /** Oldest first. `note` says who decided, or how it ended. */
  events: { id: number; at: number; kind: string; note: string }[]
  isSigned: boolean
}

export interface AuditPage {
  /** Newest first. */
  rows: AuditRow[]
  hasMore: boolean
}

export interface Bar {
  since: number
  until: number
  allow: number
  ask: number
  deny: number
  /** Rows without a decision. */
  other: number
}

export interface Timeline {
  step: 'minute' | 'hour' | 'day'
  bars: Bar[]
}

export interface Facets {
  clients: { id: string; name: string }[]
  tools: string[]
}

export interface DigestSection {
  /** How many rows the list shows for this section. */
  rows: number
  /** Distinct files, commands, sites or refusals, the latest first. `id` is the latest row for each. */
  items: { text: string; times: number; id: number }[]
  /** Older items were left out. */
  isPartial: boolean
}

export const FIRST_DIGEST_ITEMS = 50
export const MOST_DIGEST_ITEMS = 1000

export type Digest = Record<'change' | 'command' | 'site' | 'refusal', DigestSection>

export interface Verdict {
  /** `unverifiable`: the newest signatures are of a key that is lost or out of reach. `lost-key`: only older ones are. */
  state: 'intact' | 'unkeyed' | 'lost-key' | 'unverifiable' | 'altered'
  events: number
  badEvent?: number
  summary: string
  notes: string[]
}

export type ExportFormat = 'jsonl' | 'csv'

export interface Exported {
  path: string
  events: number
  /** Null for the whole log, which is exported without the index that makes rows of events. */
  rows: number | null
}

export interface AuditState {
  /** The newest event's id. */
  auditHead: number
  audit: {
    verdict: (Verdict & { at: number }) | null
    /** For each kind of work under way, the share that is done. */
    progress: Record<'verify' | 'export' | 'index', number | null>
  }
}

const nothing = z.undefined()
const filtered = z.strictObject({ filter: filterSchema })

export const auditCommands = {
  /** Rows with ids below `before`. */
  'audit.rows': query<AuditPage>()(
    'reads',
    filtered.extend({ before: z.int().optional(), limit: z.int().min(1).max(500).default(100) }),
  ),
  'audit.record': query<AuditRecord>()('reads', z.strictObject({ id: z.int() })),
  'audit.timeline': query<Timeline>()('reads', filtered),
  'audit.facets': query<Facets>()('reads', nothing),
  'audit.digest': query<Digest>()(
    'reads',
    filtered.extend({ limit: z.int().min(1).max(MOST_DIGEST_ITEMS).default(FIRST_DIGEST_ITEMS) }),
  ),
  /** Without `again`, a recent verdict stands if no other program has written to the store. */
  'audit.verify': command('reads', z.strictObject({ again: z.boolean() })),
  /** Asks where to save. Null if the user cancels. */
  'audit.export': query<Exported | null>()('reads', filtered.extend({ format: z.enum(['jsonl', 'csv']) }), {
    actsOnce: true,
  }),
  'audit.cancelExport': command('reads', nothing),
  /** Sets an altered log aside, and starts a new one. */
  'audit.startAfresh': command('loosens', nothing, {
    whileDisabled: true,
    recordedElsewhere: true,
    actsOnce: true,
  }),
}
