// The MCP server that every client talks to, whatever its era and transport.

import {
  type CallToolResult,
  isCallToolResult,
  type Tool as Listing,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server'
import { expected } from '../../../lib/diagnostics.ts'
import { failed, type ToolCall } from './main-link.ts'

export const SERVER_NAME = 'drawbridge'

export interface Tools {
  announcesChanges: boolean
  list(): Promise<Listing[]>
  call(call: ToolCall, request: ServerContext['mcpReq']): Promise<CallToolResult | null>
}

export function createMcpServer(version: string, tools: Tools): Server {
  const capabilities = { tools: { listChanged: tools.announcesChanges } }
  const server = new Server({ name: SERVER_NAME, version }, { capabilities })
  server.setRequestHandler('tools/list', async () => ({ tools: await tools.list() }))
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    mcpReq.signal.throwIfAborted()
    const call = { name: params.name, arguments: params.arguments, onProgress: progressOf(mcpReq) }
    const result = await tools.call(call, mcpReq)
    return result ? resultFor(server, result) : failed('unavailable: The call was cancelled.')
  })
  return server
}

/** The result in the form of the server's era. A child server's comes here as that server wrote it. */
export function resultFor(server: Server, result: CallToolResult): CallToolResult {
  const whole = { ...result, content: result.content ?? [] }
  if (isCallToolResult(whole)) return server.projectCallToolResult(whole, undefined)
  return failed(
    'unavailable: The tool ran, but its result is not valid MCP. Tell the user that its server is faulty.',
  )
}

function progressOf(request: ServerContext['mcpReq']): ToolCall['onProgress'] {
  const progressToken = request._meta?.progressToken
  if (progressToken === undefined) return undefined
  return (update) => {
    if (request.signal.aborted) return
    request
      .notify({ method: 'notifications/progress', params: { ...update, progressToken } })
      .catch(expected('The client has gone'))
  }
}
