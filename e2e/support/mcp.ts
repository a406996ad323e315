// Real MCP clients, through the real `drawbridge connect`.
import { Client as ModernClient } from '@modelcontextprotocol/client'
import { StdioClientTransport as ModernTransport } from '@modelcontextprotocol/client/stdio'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'

/** The probe that picks the era would start a plain StdioClientTransport twice. */
class StartedOnce extends ModernTransport {}

export type Mcp = Awaited<ReturnType<typeof connectMcp>>

export async function connectMcp({ cli, env, name, modern = false }) {
  const info = { name, version: '1.0.0' }
  const launch = { command: cli, args: ['connect'], env }
  const client = modern ? new ModernClient(info, { versionNegotiation: { mode: 'auto' } }) : new Client(info)
  await client.connect(modern ? new StartedOnce(launch) : new StdioClientTransport(launch))

  /** The result, with its text joined and its structured fields. `options` takes `signal` and `onprogress`. */
  const call = async (tool, args = {}, options = {}) => {
    const params = { name: tool, arguments: args }
    const result = await (modern
      ? client.callTool(params, options)
      : client.callTool(params, undefined, options))
    const text = result.content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n')
    return { ...result, isError: result.isError === true, text, fields: result.structuredContent ?? {} }
  }
  /** The structured fields of a call that must succeed. */
  const ok = async (tool, args = {}) => {
    const { isError, text, fields } = await call(tool, args)
    if (isError) throw new Error(`${tool} failed: ${text}`)
    return fields
  }
  return { name, client, call, ok }
}
