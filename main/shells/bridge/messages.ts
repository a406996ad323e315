// The channel between main and the bridge child. The child can report who is calling and pass on
// what they ask. It has no message that approves or loosens anything, and never names a client.
import { z } from 'zod'
import { CONTENT_METHODS } from '../../core/gate/content.ts'
import type { Progress } from '../../core/gate/tool.ts'
import { plainRequestSchema } from '../../model/bridge.ts'
import { INPUT_KINDS, type InputRequests } from '../../model/client-input.ts'

/** Deeper values could exhaust main's stack. */
export const MOST_DEPTH = 200
export const MOST_NAME_LENGTH = 100
export const MOST_LOG_LENGTH = 65_536

const id = z.int()
const connection = z.int()
/** The kinds of question that the client takes from a child server. */
const accepts = z.array(z.enum(INPUT_KINDS)).max(INPUT_KINDS.length).optional()

const fromChildSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('pong') }),
  z.strictObject({ type: z.literal('log'), text: z.string().max(MOST_LOG_LENGTH) }),
  z.strictObject({
    type: z.literal('listening'),
    listener: z.int(),
    port: z.int().optional(),
    error: z.string().optional(),
  }),
  z.strictObject({
    type: z.literal('opened'),
    connection,
    listener: z.int(),
    peer: z.strictObject({ pid: z.int().positive(), uid: z.int() }),
  }),
  z.strictObject({ type: z.literal('named'), connection, name: z.string().max(MOST_NAME_LENGTH) }),
  z.strictObject({ type: z.literal('line'), connection, message: z.unknown() }),
  z.strictObject({ type: z.literal('closed'), connection }),
  z.strictObject({ type: z.literal('list'), connection }),
  z.strictObject({
    type: z.literal('call'),
    id,
    connection,
    name: z.string(),
    arguments: z.unknown(),
    wantsProgress: z.boolean(),
    /** No `passedOn` will follow, because it does no harm to run the call again. */
    isHarmless: z.boolean(),
    accepts,
  }),
  // A subscription is a request too, and lasts until it is cancelled.
  z.strictObject({
    type: z.literal('request'),
    id,
    connection,
    method: z.enum(CONTENT_METHODS),
    params: z.unknown(),
    accepts,
  }),
  // What a client says to a child server's question. It goes to that server, and decides nothing.
  z.strictObject({
    type: z.literal('answered'),
    question: id,
    responses: z.record(z.string(), z.unknown()).nullable(),
  }),
  z.strictObject({ type: z.literal('cancel'), id }),
  z.strictObject({ type: z.literal('lose'), id }),
  z.strictObject({ type: z.literal('passedOn'), id }),
  // One HTTP request to /mcp is one connection, which main opens if it accepts the token.
  z.strictObject({
    type: z.literal('verify'),
    connection,
    listener: z.int(),
    token: z.string(),
    origin: z.string(),
  }),
  z.strictObject({ type: z.literal('forward'), id, listener: z.int(), request: plainRequestSchema }),
])

/** birpc's form of a call to `hear`. The child can send nothing else, not even an answer. */
export const childCallSchema = z.strictObject({
  t: z.literal('q'),
  i: z.string().max(64).optional(),
  m: z.literal('hear'),
  a: z.tuple([fromChildSchema]),
})

export type MainApi = { hear(message: FromChild): unknown }
export type ChildApi = { obey(order: ToChild): void }
export type FromChild = z.infer<typeof fromChildSchema>
export type Sent<Type extends FromChild['type']> = Extract<FromChild, { type: Type }>

export interface SocketAddress {
  protocol: 'mcp' | 'lines'
  path: string
}

export interface HttpAddress {
  protocol: 'http'
  port: number
  publicOrigin: string | null
  streaming: boolean
  credentialPaths: readonly string[]
}

export type Address = SocketAddress | HttpAddress

export type ToChild =
  | { type: 'start'; version: string; peerAddon: string }
  | { type: 'ping' }
  | { type: 'listen'; listener: number; address: Address }
  | { type: 'readdress'; listener: number; address: HttpAddress }
  | { type: 'unlisten'; listener: number }
  | { type: 'send'; connection: number; line: string }
  | { type: 'close'; connection: number }
  | { type: 'toolsChanged' }
  | { type: 'contentChanged' }
  | { type: 'updated'; id: number }
  | { type: 'ask'; id: number; question: number; requests: InputRequests }
  | { type: 'withdraw'; id: number; question: number }
  | { type: 'progress'; id: number; update: Progress }

export type Send = (message: ToChild) => void
