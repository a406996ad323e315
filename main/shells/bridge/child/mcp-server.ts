// The MCP server that every client talks to, whatever its era and transport.

import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  isCallToolResult,
  isInputRequiredResult,
  type Tool as Listing,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server'
import { CONTENT_METHODS } from '../../../core/gate/content.ts'
import { expected } from '../../../lib/diagnostics.ts'
import type { ContentCall } from './client-content.ts'
import { acceptedBy, type InputRoute, type ModernRoute } from './input-relay.ts'
import { type CallAnswer, failed, type ToolCall } from './main-link.ts'

export const SERVER_NAME = 'drawbridge'

type McpRequest = ServerContext['mcpReq']

/** What a transport does with a client's requests. */
export interface Backend {
  announcesChanges: boolean
  list(): Promise<Listing[]>
  call(call: ToolCall, request: McpRequest): Promise<CallAnswer | null>
  serve(call: ContentCall): Promise<object>
  /** How a child server's question would reach the client during this request. */
  routeOf?(request: McpRequest): InputRoute
}

export function createMcpServer(version: string, backend: Backend): Server {
  const listChanged = backend.announcesChanges
  const capabilities = {
    tools: { listChanged },
    resources: { listChanged, subscribe: listChanged },
    prompts: { listChanged },
    completions: {},
  }
  const server = new Server({ name: SERVER_NAME, version }, { capabilities })
  server.setRequestHandler('tools/list', async () => ({ tools: await backend.list() }))
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    mcpReq.signal.throwIfAborted()
    const input = backend.routeOf?.(mcpReq)
    const call = { name: params.name, arguments: params.arguments, onProgress: progressOf(mcpReq), input }
    const result = await backend.call(call, mcpReq)
    return result ? resultFor(server, result) : failed('unavailable: The call was cancelled.')
  })
  for (const method of [...CONTENT_METHODS, 'resources/unsubscribe'] as const) {
    server.setRequestHandler(method, (request, { mcpReq }) => {
      const { _meta, ...params } = request.params ?? {}
      const call = { method, params, input: backend.routeOf?.(mcpReq), signal: mcpReq.signal }
      // The servers' thread has checked that the result is of its method's kind.
      return backend.serve(call as ContentCall) as Promise<never>
    })
  }
  return server
}

export function modernRoute(owner: string, request: McpRequest): ModernRoute {
  return {
    accepts: acceptedBy(Object(request.envelope)[CLIENT_CAPABILITIES_META_KEY]),
    owner,
    state: request.requestState<string>(),
    responses: request.inputResponses,
  }
}

/** The result in the form of the server's era. A child server's comes here as that server wrote it. */
export function resultFor(server: Server, result: CallAnswer): CallAnswer {
  if (isInputRequiredResult(result)) return result
  const whole: CallToolResult = { ...result, content: result.content ?? [] }
  if (isCallToolResult(whole)) return server.projectCallToolResult(whole, undefined)
  return failed(
    'unavailable: The tool ran, but its result is not valid MCP. Tell the user that its server is faulty.',
  )
}

function progressOf(request: McpRequest): ToolCall['onProgress'] {
  const progressToken = request._meta?.progressToken
  if (progressToken === undefined) return undefined
  return (update) => {
    if (request.signal.aborted) return
    request
      .notify({ method: 'notifications/progress', params: { ...update, progressToken } })
      .catch(expected('The client has gone'))
  }
}
