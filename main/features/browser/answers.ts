// The shapes of what the extension sends. Main checks them, as it does for every client.
import { z } from 'zod'
import { type FromExtension, LOG_KINDS, LONGEST_VALUE, type OrderName, type Orders } from './protocol.ts'

export const messageSchema: z.ZodType<FromExtension> = z.discriminatedUnion('type', [
  z.object({ type: z.literal('hello'), version: z.int(), name: z.string() }),
  z.object({ type: z.literal('stopped') }),
  z.object({ type: z.literal('done'), id: z.int(), value: z.unknown() }),
  z.object({
    type: z.literal('failed'),
    id: z.int(),
    code: z.enum(['denied', 'invalid_input', 'not_found', 'conflict', 'too_large', 'unavailable']),
    message: z.string(),
  }),
])

const texts = z.array(z.string())
const logEntry = z.object({
  kind: z.enum(LOG_KINDS),
  text: z.string(),
  page: z.string(),
  times: z.int(),
  isNew: z.boolean(),
})

export const ANSWERS: { [Name in OrderName]: z.ZodType<Orders[Name]['gives']> } = {
  tabs: z.array(z.object({ tab: z.int(), url: z.string(), title: z.string(), isUsers: z.boolean() })),
  create: z.int(),
  locate: z.object({
    url: z.string(),
    isUsers: z.boolean(),
    isPaused: z.boolean(),
    element: z.object({ url: z.string(), label: z.string(), isSecret: z.boolean() }).optional(),
  }),
  step: z.union([
    z.object({ left: z.string(), isDone: z.boolean() }),
    z.object({
      url: z.string(),
      document: z.string().optional(),
      title: z.string(),
      frames: texts,
      lines: texts,
      notes: texts,
      popups: z.array(z.int()).optional(),
      isFound: z.boolean().optional(),
      image: z.string().optional(),
      download: z.object({ id: z.int(), path: z.string(), url: z.string() }).optional(),
      // One character more tells that the value was cut.
      value: z
        .string()
        .max(LONGEST_VALUE + 1)
        .optional(),
      logged: z.object({ errors: z.int(), others: z.int() }).optional(),
      log: z.object({ entries: z.array(logEntry), dropped: z.int() }).optional(),
    }),
  ]),
  stay: z.null(),
  close: z.null(),
  discard: z.null(),
}
