// What is known of a run, and kept across restarts.
import { z } from 'zod'

export const DEFAULT_MINUTES = 60
export const MOST_MINUTES = 24 * 60
export const DEFAULT_WORKERS = 4
export const MOST_WORKERS = 8
const LONGEST_MESSAGE = 100_000

export const portSchema = z.int().min(1).max(65535)

export const messageSchema = z
  .string()
  .refine((text) => text.trim() !== '', 'must not be empty')
  .refine((text) => text.length <= LONGEST_MESSAGE, `must be at most ${LONGEST_MESSAGE} characters`)

/** Who starts a run or sends it a message. Drawbridge fills it in, never the sender. */
export const senderSchema = z.union([
  z.object({ kind: z.enum(['user', 'drawbridge']) }),
  z.object({ kind: z.enum(['client', 'lead', 'worker']), id: z.string(), name: z.string() }),
])
export type Sender = z.infer<typeof senderSchema>

const scopeSchema = z.object({
  readOnly: z.boolean(),
  internet: z.boolean(),
  /** Each connection is decided. A run that was stored without this key keeps the whole internet. */
  byHost: z.boolean().default(false),
  /** The ports of the host's loopback that it may reach. */
  ports: z.array(portSchema),
  /** How many workers it may have at once. */
  workers: z.int(),
  minutes: z.number(),
})
export type Scope = z.infer<typeof scopeSchema>

export const recordSchema = z.object({
  // It names files.
  id: z.string().regex(/^run_\w+$/),
  agent: z.string(),
  /** The start of its first message. */
  title: z.string(),
  starter: senderSchema,
  /** A real path. */
  folder: z.string(),
  /** Of its own worktree. */
  branch: z.string().nullable(),
  /** `attached`: an opencode server that the user started, which Drawbridge talks to and does not confine. */
  setup: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('confined'), scope: scopeSchema, deadline: z.number() }),
    z.object({ kind: z.literal('attached'), port: portSchema, hasPassword: z.boolean() }),
  ]),
  /** The agent's own name for the conversation. */
  sessionId: z.string().nullable(),
  startedAt: z.number(),
  ended: z.object({ at: z.number(), why: z.string(), failed: z.boolean() }).nullable(),
})
export type RunRecord = z.infer<typeof recordSchema>

export type RunState = 'starting' | 'working' | 'asking' | 'idle' | 'unreachable' | 'stopped' | 'failed'

export function starterIdOf({ starter }: Pick<RunRecord, 'starter'>): string | undefined {
  return 'id' in starter ? starter.id : undefined
}

export const entrySchema = z.object({
  key: z.string(),
  /** `note` and `warning` are Drawbridge's own words. */
  kind: z.enum(['message', 'text', 'thought', 'tool', 'note', 'warning']),
  text: z.string(),
  /** Of a message. Missing if it did not come through Drawbridge. */
  from: senderSchema.optional(),
  /** Of a tool. */
  title: z.string().optional(),
  /** Of a tool that runs a command. */
  command: z.string().optional(),
  status: z.enum(['pending', 'done', 'failed']).optional(),
  /** How a tool failed, as in "exit code 3". */
  ending: z.string().optional(),
  at: z.number(),
  /** The transcript's revision when the entry was made, and when it last changed. */
  order: z.int(),
  revision: z.int(),
})

export type Entry = z.infer<typeof entrySchema>
