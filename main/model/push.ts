// What a git push would change, as the judge reports it to main from another process.
import { z } from 'zod'

const text = z.string().max(20_000)

export const pushFindingsSchema = z.object({
  /** Stands for all that is sent, so that an answer counts for this push alone. */
  digest: text,
  /** Sentences on why it must always ask, as that it forces. Without any, a right to push covers it. */
  concerns: z.array(text).max(1000),
  /** What the card lists, such as the branches and the commits. */
  lists: z
    .array(z.object({ label: text, items: z.array(z.object({ text, warning: text.optional() })) }))
    .max(10),
})

export type PushFindings = z.infer<typeof pushFindingsSchema>
