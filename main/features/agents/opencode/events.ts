// What Drawbridge reads of opencode's events and messages. The rest is ignored.
import { z } from 'zod'

const partSchema = z.object({
  id: z.string().max(200),
  sessionID: z.string(),
  messageID: z.string(),
  type: z.string(),
  text: z.string().optional(),
  synthetic: z.boolean().optional(),
  tool: z.string().optional(),
  state: z
    .object({
      status: z.string(),
      title: z.string().optional(),
      input: z.record(z.string(), z.unknown()).optional(),
      output: z.string().optional(),
      metadata: z.unknown().optional(),
      error: z.string().optional(),
    })
    .optional(),
})
export type Part = z.infer<typeof partSchema>

const infoSchema = z.object({ id: z.string(), role: z.string(), time: z.object({ created: z.number() }) })
export const messagesSchema = z.array(z.object({ info: infoSchema, parts: z.array(partSchema) }))

export const permissionSchema = z.object({
  id: z.string(),
  sessionID: z.string(),
  permission: z.string(),
  patterns: z.array(z.string()),
  metadata: z.record(z.string(), z.unknown()),
})
export type Permission = z.infer<typeof permissionSchema>

const statusSchema = z.object({ type: z.string(), message: z.string().optional() })
export const statusesSchema = z.record(z.string(), statusSchema)

export const sessionSchema = z.object({ id: z.string(), title: z.string(), directory: z.string() })

const inSession = z.object({ sessionID: z.string() })
const errorSchema = z.object({ name: z.string(), data: z.object({ message: z.string().optional() }) })

export const eventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('message.updated'), properties: inSession.extend({ info: infoSchema }) }),
  z.object({ type: z.literal('message.part.updated'), properties: inSession.extend({ part: partSchema }) }),
  z.object({
    type: z.literal('message.part.delta'),
    properties: inSession.extend({ partID: z.string(), delta: z.string() }),
  }),
  z.object({ type: z.literal('session.status'), properties: inSession.extend({ status: statusSchema }) }),
  z.object({ type: z.literal('session.error'), properties: inSession.extend({ error: errorSchema }) }),
  z.object({ type: z.literal('permission.asked'), properties: permissionSchema }),
  z.object({
    type: z.literal('permission.replied'),
    properties: inSession.extend({ requestID: z.string() }),
  }),
  z.object({ type: z.literal('question.asked'), properties: inSession }),
])
export type OpencodeEvent = z.infer<typeof eventSchema>
