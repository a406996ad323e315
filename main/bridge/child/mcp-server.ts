// The MCP server that every client talks to, whatever its era and transport. It only asks main.
import { Server, type ServerContext } from '@modelcontextprotocol/server'
import type { Progress } from '../../gate/tool.ts'
import type { Caller } from '../messages.ts'
import type { MainLink } from './main-link.ts'

export function createMcpServer(main: MainLink, version: string, caller: Caller): Server {
  const server = new Server(
    { name: 'drawbridge', version },
    { capabilities: { tools: { listChanged: true } } },
  )
  server.setRequestHandler('tools/list', async () => ({ tools: await main.list(caller) }))
  server.setRequestHandler('tools/call', async ({ params }, context) => {
    const { signal } = context.mcpReq
    signal.throwIfAborted()
    const { id, result } = main.call(caller, params.name, params.arguments, progressOf(context))
    signal.addEventListener('abort', () => main.tell({ type: 'cancel', id }))
    return result
  })
  return server
}

function progressOf({ mcpReq }: ServerContext): ((update: Progress) => void) | undefined {
  const progressToken = mcpReq._meta?.progressToken
  if (progressToken === undefined) return undefined
  return (update) => {
    if (mcpReq.signal.aborted) return
    mcpReq.notify({ method: 'notifications/progress', params: { ...update, progressToken } }).catch(() => {})
  }
}
