// The channel between main and the bridge child. The child can report who is calling and pass on
// what they ask. It has no message that approves or loosens anything, and never names a client.
import { z } from 'zod'
import type { Progress } from '../gate/tool.ts'

export const MOST_MESSAGE_BYTES = 16 * 1024 * 1024
export const MOST_NAME_LENGTH = 100

const id = z.int()
const connection = z.int()

const callerSchema = z.strictObject({ connection })
export type Caller = z.infer<typeof callerSchema>

export const fromChildSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('pong') }),
  z.strictObject({ type: z.literal('listening'), listener: z.int(), error: z.string().optional() }),
  z.strictObject({
    type: z.literal('opened'),
    connection,
    listener: z.int(),
    peer: z.strictObject({ pid: z.int().positive(), uid: z.int() }),
  }),
  z.strictObject({ type: z.literal('named'), connection, name: z.string().max(MOST_NAME_LENGTH) }),
  z.strictObject({ type: z.literal('line'), connection, message: z.unknown() }),
  z.strictObject({ type: z.literal('closed'), connection }),
  z.strictObject({ type: z.literal('list'), id, caller: callerSchema }),
  z.strictObject({
    type: z.literal('call'),
    id,
    caller: callerSchema,
    name: z.string(),
    arguments: z.unknown(),
    wantsProgress: z.boolean(),
  }),
  z.strictObject({ type: z.literal('cancel'), id }),
])
export type FromChild = z.infer<typeof fromChildSchema>
export type Sent<Type extends FromChild['type']> = Extract<FromChild, { type: Type }>

export type Address = { protocol: 'mcp' | 'lines'; path: string }

export type ToChild =
  | { type: 'start'; version: string; peerAddon: string }
  | { type: 'ping' }
  | { type: 'listen'; listener: number; address: Address }
  | { type: 'unlisten'; listener: number }
  | { type: 'send'; connection: number; line: string }
  | { type: 'close'; connection: number }
  | { type: 'toolsChanged' }
  | { type: 'progress'; id: number; update: Progress }
  | { type: 'reply'; id: number; value: unknown; error?: string }

export type Send = (message: ToChild) => void
