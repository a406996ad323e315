// What the reader gives back, as JSON.
// A document may have taken the reader over, so main checks the answer like any outside input.
import { z } from 'zod'
import { MODEL_FORMATS } from './formats.ts'
import { MAX_MEMBERS, MAX_PICTURE_BYTES } from './limits.ts'

const sentence = z.string().transform((text) => text.slice(0, 2000))

export const answerSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('text'),
    /** Follows "NAME is", as in "a PDF of 3 pages". */
    about: sentence,
    text: z.string(),
    /** How the client can get more, such as a picture. */
    hint: sentence.optional(),
    /** What the text lacks. */
    gap: sentence.optional(),
    isListing: z.boolean().optional(),
  }),
  z.object({
    kind: z.literal('picture'),
    about: sentence,
    format: z.enum(MODEL_FORMATS),
    base64: z
      .string()
      .max(Math.ceil(MAX_PICTURE_BYTES / 3) * 4)
      .regex(/^[\w+/=]*$/),
  }),
  z.object({
    kind: z.literal('members'),
    members: z
      .array(z.object({ name: sentence, text: z.string(), gap: sentence.optional() }))
      .max(MAX_MEMBERS),
    gap: sentence.optional(),
  }),
  z.object({
    kind: z.literal('refusal'),
    code: z.enum(['invalid_input', 'not_found', 'too_large']),
    /** Follows the file's name, as in "is encrypted." */
    reason: sentence,
  }),
])

export type Answer = z.infer<typeof answerSchema>
export type AnswerOf<Kind extends Answer['kind']> = Extract<Answer, { kind: Kind }>
