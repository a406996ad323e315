// A server's tools as the gate's own, named <server>__<tool>.
import type { CallToolResult } from '@modelcontextprotocol/server'
import { z } from 'zod'
import { defineTool, type Tool } from '../../core/gate/tool.ts'
import type { ServerToolAction } from '../../core/permissions/server-tool.ts'
import type { Client } from '../../model/client.ts'
import { Failure } from '../../model/failure.ts'
import { boundRuleOf, type ChildTool, digestOf, offeredName } from './child-tool.ts'
import type { ToolChoices } from './choices/tool-choices.ts'
import type { Server } from './server.ts'

/** The server checks its arguments against its own schema. */
const input = z.record(z.string(), z.unknown())

interface ServerToolPlan extends ServerToolAction {
  server: string
  clientId: string
  /** Of the receipt and the pinned tool, so that an approval does not outlast a change to either. */
  version: string
  arguments: Record<string, unknown>
}

const OPEN_NETWORK = ['Network', "Open: this client's rules for hosts do not limit the server"] as const

export function toolsOf(
  server: Server,
  prefix: string,
  isServerOffered: (client: Client) => boolean,
  choices: ToolChoices,
): Tool[] {
  return server.offered.map((tool) => {
    const name = offeredName(prefix, tool.name)
    const { title, description = '', inputSchema, outputSchema, annotations } = tool
    const version = (): string => versionOf(server, tool)
    const isCurrent = (plan: ServerToolPlan): boolean =>
      plan.version === version() && !choices.isOff(server.entry.id, tool.name, plan.clientId)
    return defineTool<Record<string, unknown>, ServerToolPlan>({
      name,
      description,
      input,
      schemas: { inputSchema, ...(outputSchema && { outputSchema }) } as Tool['schemas'],
      annotations: { ...(title && { title }), ...annotations },
      offeredTo: (client) => !choices.isOff(server.entry.id, tool.name, client.id) && isServerOffered(client),
      isListedFor: (client) => !choices.isSearching(client.id),
      plan(given, { client }) {
        // A call that was waiting when its tool was turned off is planned again.
        if (choices.isOff(server.entry.id, tool.name, client.id))
          throw new Failure('unavailable', `The user has turned ${name} off.`)
        return {
          kind: 'server-tool',
          tool: name,
          boundRule: boundRuleOf(prefix, tool),
          server: server.entry.id,
          clientId: client.id,
          version: version(),
          arguments: given,
        }
      },
      summary: () => `use ${tool.name} of the server ${server.entry.name}`,
      preview: (plan, { policy }) => [
        { kind: 'code', label: 'Arguments', text: JSON.stringify(plan.arguments, null, 2) },
        {
          kind: 'facts',
          rows: [
            ['Declared in', server.entry.file],
            ['The server says', description.slice(0, 500) || 'nothing about this tool'],
            ...(policy.connections === 'hosts' &&
            server.inspection?.reach.needs.network &&
            server.inspection.reach.confinement?.network !== 'hosts'
              ? [OPEN_NETWORK]
              : []),
          ],
        },
      ],
      isOutdated: (plan) => !isCurrent(plan),
      run: (plan, context) =>
        server.request(
          'tools/call',
          { name: tool.name, arguments: plan.arguments },
          () => isCurrent(plan),
          context,
        ) as Promise<CallToolResult>,
    })
  })
}

function versionOf({ offered, inspection }: Server, { name }: ChildTool): string {
  const tool = offered.find((each) => each.name === name)
  return `${inspection?.content.digest.slice(0, 16)}${tool ? digestOf(tool) : ''}`
}
