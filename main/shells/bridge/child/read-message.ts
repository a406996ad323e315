// Reads JSON-RPC messages, and words the errors for what is not one.
import {
  INVALID_REQUEST,
  type JSONRPCMessage,
  PARSE_ERROR,
  parseJSONRPCMessage,
} from '@modelcontextprotocol/server'
import { z } from 'zod'
import { messageOf } from '../../../model/failure.ts'

export interface Refusal {
  jsonrpc: '2.0'
  id: string | number | null
  error: { code: number; message: string }
}

export const TOO_LONG = 'too_large: A message may hold 16 MiB at most. Send the content in parts.'

const ID = String.raw`"id"\s*:\s*(\d+|"[^"\\\p{Cc}]*")`
const FLAT_MEMBER = String.raw`"\w+"\s*:\s*"[^"]*"`
const ID_IN_HEAD = new RegExp(String.raw`^\s*\{\s*(?:${FLAT_MEMBER}\s*,\s*)*${ID}`, 'u')
const ID_IN_TAIL = new RegExp(String.raw`,\s*${ID}(?:\s*,\s*${FLAT_MEMBER})*\s*\}$`, 'u')

/** Without its id, a client would wait for the answer until it timed out. */
function guessId(head: string, tail: string): Refusal['id'] {
  const id = (ID_IN_HEAD.exec(head) ?? ID_IN_TAIL.exec(tail))?.[1]
  if (id === undefined) return null
  return id.startsWith('"') ? id.slice(1, -1) : Number(id)
}

export function refusal(id: unknown, code: number, message: string): Refusal {
  return {
    jsonrpc: '2.0',
    id: typeof id === 'string' || typeof id === 'number' ? id : null,
    error: { code, message },
  }
}

export function refuseTooLong(head: string, tail: string): Refusal {
  return refusal(guessId(head, tail), INVALID_REQUEST, TOO_LONG)
}

export function refuseTooCostly(line: string, why: string): Refusal {
  return refusal(guessId(line.slice(0, 1024), line.slice(-1024)), INVALID_REQUEST, why)
}

export function refuseNotJson(line: string, error: unknown): Refusal {
  const text = `invalid_input: The line is not JSON (${messageOf(error)}). Send one JSON-RPC message a line.`
  return refusal(guessId(line.slice(0, 1024), ''), PARSE_ERROR, text)
}

export function readMessage(value: unknown): { message: JSONRPCMessage } | { refusal: Refusal } {
  try {
    return { message: parseJSONRPCMessage(value) }
  } catch {
    const text =
      'invalid_input: The line is not a JSON-RPC request. Send one object a line, with jsonrpc 2.0, a method, a string or integer as its id, and an object as its params.'
    return { refusal: refusal((value as { id?: unknown } | null)?.id, INVALID_REQUEST, text) }
  }
}

const cancellationSchema = z.object({
  method: z.literal('notifications/cancelled'),
  params: z.object({ requestId: z.union([z.string(), z.number()]) }),
})

/** The id of the request that this message cancels, if it does. */
export function cancelledBy(message: unknown): string | number | undefined {
  return cancellationSchema.safeParse(message).data?.params.requestId
}
