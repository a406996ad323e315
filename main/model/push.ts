// What a git push would change, as the judge reports it to main from another process.
import { z } from 'zod'
import { MOST_RECORDED_ITEMS } from './list-lengths.ts'

const text = z.string().max(20_000)

export const PUSH_EFFECTS = [
  'creates',
  'adds',
  'deletes',
  'forces',
  // It could be shown neither to add commits nor to force.
  'may-force',
  // The server's ref is not where the push says. Git's own server would refuse it, but not every server does.
  'stale',
  // A tag, or a ref that is not a branch, gets another value.
  'moves',
] as const
export type PushEffect = (typeof PUSH_EFFECTS)[number]

const pushContentsSchema = z.object({
  bytes: z.int(),
  updateCount: z.int(),
  commitCount: z.int(),
  updates: z
    .array(z.object({ ref: text, oldId: text, newId: text, effect: z.enum(PUSH_EFFECTS) }))
    .max(MOST_RECORDED_ITEMS),
  /** The latest first. */
  commits: z.array(z.object({ id: text, subject: text })).max(MOST_RECORDED_ITEMS),
})

export const pushFindingsSchema = z.object({
  /** Stands for all that is sent, so that an answer counts for this push alone. */
  digest: text,
  /** Sentences on why it must always ask, as that it forces. Without any, a right to push covers it. */
  concerns: z.array(text).max(1000),
  /** What the card lists, such as the branches and the commits. */
  lists: z
    .array(z.object({ label: text, items: z.array(z.object({ text, warning: text.optional() })) }))
    .max(10),
  /** What the audit log keeps. */
  contents: pushContentsSchema,
})

export type PushFindings = z.infer<typeof pushFindingsSchema>

const pushUseSchema = pushFindingsSchema
  .omit({ lists: true })
  .extend({ kind: z.literal('push'), repository: text })

/** A push as the gate decides and records it. */
export type PushUse = z.infer<typeof pushUseSchema>

/** @param repository As `repositoryName` spells it. */
export function pushUseOf(repository: string, { concerns, digest, contents }: PushFindings): PushUse {
  return { kind: 'push', repository, concerns, digest, contents }
}

const recordedSchema = z.object({ plan: z.object({ use: pushUseSchema }) })

/** The push in the detail of a `call` event of the audit log, over HTTPS or SSH. Null for any other call. */
export function recordedPush(detail: unknown): PushUse | null {
  return recordedSchema.safeParse(detail).data?.plan.use ?? null
}
