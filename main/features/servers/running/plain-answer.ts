// The usual answer of a tool is one short line of text. Main reads that itself, because the way through the
// thread and back takes longer than the rest of the call.
import { z } from 'zod'
import { isDeeperThan } from '../../../lib/depth.ts'
import { MOST_RESULT_DEPTH } from './messages.ts'

/** Bounds the time that a server's output can take from main. */
const MOST_BYTES = 32 * 1024
export const LINE_END = 0x0a

const plainAnswerSchema = z.strictObject({
  jsonrpc: z.literal('2.0'),
  id: z.int(),
  result: z.strictObject({
    content: z.array(z.strictObject({ type: z.literal('text'), text: z.string() })),
    structuredContent: z.record(z.string(), z.unknown()).optional(),
    isError: z.boolean().optional(),
  }),
})
type PlainAnswer = z.infer<typeof plainAnswerSchema>

/** Null for anything else, which the thread then reads. */
export function readPlainAnswer(bytes: Buffer): PlainAnswer | null {
  if (bytes.length > MOST_BYTES || bytes.indexOf(LINE_END) !== bytes.length - 1) return null
  try {
    const answer: PlainAnswer = JSON.parse(bytes.toString())
    const isPlain = plainAnswerSchema.safeParse(answer).success
    return isPlain && !isDeeperThan(MOST_RESULT_DEPTH, answer.result) ? answer : null
  } catch {
    return null
  }
}
