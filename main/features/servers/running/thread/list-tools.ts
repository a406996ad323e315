// Reads every page of a server's tools. A faulty tool is named, and does not hide the others.
import { ToolSchema } from '@modelcontextprotocol/sdk/types.js'
import { isDeeperThan } from '../../../../lib/depth.ts'
import { type ChildTool, childToolSchema } from '../../child-tool.ts'
import { OutputSchemas } from './output-schemas.ts'
import type { Peer } from './peer.ts'

const MOST_TOOLS = 500
const MOST_BYTES = 2 * 1024 * 1024
const MOST_DEPTH = 64

export async function listTools(peer: Peer, complain: (text: string) => void): Promise<ChildTool[]> {
  const tools = new Map<string, ChildTool>()
  const outputSchemas = new OutputSchemas()
  let [count, bytes] = [0, 0]
  for (let cursor: unknown, isLast = !peer.capabilities.tools; !isLast; ) {
    const page = await peer.request('tools/list', cursor ? { cursor } : {}, { timeout: 600_000 })
    if (!Array.isArray(page.tools)) throw new Error('Its answer to tools/list has no list of tools.')
    // An empty page counts too, or a cursor could go round for ever.
    count += page.tools.length || 1
    if (count > MOST_TOOLS) throw new Error(`It lists over ${MOST_TOOLS} tools.`)
    for (const raw of page.tools) {
      const fault = faultOf(raw) ?? (tools.has(raw.name) ? 'it is listed twice' : null)
      if (fault) {
        complain(`The tool ${String(raw?.name).slice(0, 100)} is left out: ${fault}.`)
        continue
      }
      const tool = childToolSchema.parse(raw)
      bytes += JSON.stringify(tool).length
      if (bytes > MOST_BYTES) throw new Error('Its list of tools is larger than 2 MB.')
      const schemaFault = tool.outputSchema && (await outputSchemas.faultOf(tool.outputSchema))
      if (schemaFault) {
        complain(`The output schema of ${tool.name} is left out: ${schemaFault}.`)
        delete tool.outputSchema
      }
      tools.set(tool.name, tool)
    }
    cursor = page.nextCursor
    isLast = !cursor
  }
  return [...tools.values()]
}

/** A client rejects the whole list over one tool that it cannot parse. */
function faultOf(raw: unknown): string | null {
  if (isDeeperThan(MOST_DEPTH, raw)) return `it is nested over ${MOST_DEPTH} levels deep`
  const { data, error } = ToolSchema.safeParse(raw)
  const issue = (error ?? childToolSchema.safeParse(raw).error)?.issues[0]
  if (issue) return `${issue.path.join('.')}: ${issue.message}`
  return data?.execution?.taskSupport === 'required' ? 'it runs only as an MCP task' : null
}
