// Turns a server's answer or error into what main gives the client.
import {
  CallToolResultSchema,
  CompleteResultSchema,
  ErrorCode,
  GetPromptResultSchema,
  ReadResourceResultSchema,
} from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import { isDeeperThan } from '../../../../lib/depth.ts'
import { messageOf } from '../../../../model/failure.ts'
import { type Fields, type Method, MOST_RESULT_DEPTH, type Reply } from '../messages.ts'

const RESOURCE_NOT_FOUND = -32002
const RESULTS: Partial<Record<Method, [name: string, { safeParse(value: unknown): { success: boolean } }]>> =
  {
    'tools/call': ['tool result', CallToolResultSchema],
    'resources/read': ['resource', ReadResourceResultSchema],
    'prompts/get': ['prompt', GetPromptResultSchema],
    'completion/complete': ['completion', CompleteResultSchema],
  }
const visitsSchema = z.object({ data: z.object({ elicitations: z.array(z.object({ url: z.string() })) }) })

/** What the server sent is passed on, since parsing would drop the fields that this SDK does not know. */
export function replyWith(method: Method, answer: Fields): Reply {
  // With these, a result would be a question to the client that the gate has not seen.
  const { resultType: _type, inputRequests: _requests, requestState: _state, ...kept } = answer
  const result = method === 'tools/call' ? { content: [], ...kept } : kept
  const [name = 'result', schema] = RESULTS[method] ?? []
  if (isDeeperThan(MOST_RESULT_DEPTH, result) || schema?.safeParse(result).success === false)
    return { code: 'unavailable', message: `Its answer is not a valid ${name}.` }
  return { result }
}

export function replyWithError(error: unknown): Reply {
  const { code } = Object(error) as { code?: unknown }
  const message = causeOf(error)
  if (code === ErrorCode.InvalidParams) return { code: 'invalid_input', message }
  if (code === RESOURCE_NOT_FOUND) return { code: 'not_found', message }
  const visits = visitsSchema.safeParse(error).data?.data.elicitations.map(({ url }) => url) ?? []
  const advice = visits.length > 0 ? ` It asks the user to visit ${visits.join(' and ')} first.` : ''
  return { code: 'unavailable', message: `${message}${advice.slice(0, 4000)}` }
}

export function causeOf(error: unknown): string {
  const { code, cause, name } = Object(error) as { code?: unknown; cause?: unknown; name?: unknown }
  if (code === 401)
    return 'It answered HTTP 401. Its token is wrong, has lapsed or is missing from "headers".'
  if (code === 403) return 'It answered HTTP 403. Its token or sign-in does not allow this.'
  // The SDK's message leaves out the status, and quotes the body, which may be a whole page.
  const body = /Error POSTing to endpoint: (.*)/s.exec(messageOf(error))?.[1]?.trim()
  if (body !== undefined && typeof code === 'number')
    return `It answered HTTP ${code}${/^(<|$)/.test(body) ? '.' : `: ${body}`}`.slice(0, 4000)
  if (name === 'ZodError' || name === '$ZodError') return 'Its answer is not valid MCP.'
  return `${messageOf(error)}${cause instanceof Error ? ` (${cause.message})` : ''}`.slice(0, 4000)
}
