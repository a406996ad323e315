// What the reader gives back, as JSON.
// A document may have taken the reader over, so main checks the answer like any outside input.
import { z } from 'zod'
import { MODEL_FORMATS } from './formats.ts'
import { MAX_MEMBERS, MAX_PICTURE_BYTES, MAX_TEXT_CHARS, MAX_WHOLE_CHARS } from './limits.ts'

/** A segment ends with a line where it can, so it may be little more than half full on average. */
const MAX_SEGMENTS = (2 * MAX_WHOLE_CHARS) / MAX_TEXT_CHARS + 2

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
    /** If `text` is one segment of a longer text: how many lines end in each segment. */
    segmentLines: z.array(z.int().min(0).max(MAX_TEXT_CHARS)).max(MAX_SEGMENTS).optional(),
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

/** What a search of this text misses. It sees only the first segment of a long one. */
export function gapInSearch({ gap, segmentLines }: AnswerOf<'text'>): string | undefined {
  return segmentLines
    ? `It is long, so only its first ${segmentLines[0]} lines were searched. fs_read gives the rest.`
    : gap
}
