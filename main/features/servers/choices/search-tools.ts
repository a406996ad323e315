// The two tools that a client can get in place of the list of all hosted tools.
import { z } from 'zod'
import { defineTool, reply, type Tool } from '../../../core/gate/tool.ts'
import type { Tools } from '../../../core/gate/tools.ts'
import type { Client } from '../../../model/client.ts'
import { Failure } from '../../../model/failure.ts'
import type { ToolChoices } from './tool-choices.ts'

/** Definitions are added to a result until they take this many characters. The best match is always whole. */
const MOST_CHARACTERS = 20_000
const MOST_OTHER_NAMES = 50
const NAME_WEIGHT = 3

export function searchTools(tools: Tools, choices: ToolChoices): Tool[] {
  const offeredTo = ({ id }: Client): boolean => choices.isSearching(id)
  const unlistedFor = (client: Client): Tool[] =>
    tools.offeredTo(client).filter((tool) => tool.isListedFor?.(client) === false)
  return [
    defineTool({
      name: 'servers_search',
      description:
        "Finds tools of the user's other MCP servers, which are not in your list, and gives their input schemas. Without a query, names every server and tool. Run one with servers_call.",
      input: z.strictObject({
        query: z.string().max(500).default('').describe('Keywords, such as "create issue", or a name.'),
        limit: z.int().min(1).max(20).default(5),
      }),
      annotations: { readOnlyHint: true, openWorldHint: false },
      offeredTo,
      plan: (input) => ({ kind: 'own', ...input }) as const,
      summary: () => "search the servers' tools",
      run({ query, limit }, { client }) {
        const all = unlistedFor(client)
        const found = query.trim() ? matchesOf(all, query, limit) : { servers: namesByServer(all) }
        return reply(JSON.stringify(found), found)
      },
    }),
    defineTool({
      name: 'servers_call',
      description: 'Runs a tool that servers_search has found, and gives its result.',
      input: z.strictObject({
        // A client that lets this tool run unasked must not thereby run Drawbridge's own tools.
        tool: z.string().regex(/__/, 'must be a name from servers_search, as in server__tool'),
        arguments: z.record(z.string(), z.unknown()).default({}).describe("As in the tool's input schema."),
      }),
      annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
      offeredTo,
      standsFor: ({ tool, arguments: given }) => ({ name: tool, arguments: given }),
      plan: refuseItself,
      summary: refuseItself,
      run: refuseItself,
    }),
  ]
}

function refuseItself(): never {
  throw new Failure('invalid_input', 'servers_call does nothing itself. Name the tool that it should run.')
}

function namesByServer(tools: readonly Tool[]): Record<string, string[]> {
  const groups = Map.groupBy(
    tools.map(({ name }) => name),
    (name) => name.slice(0, name.indexOf('__')),
  )
  return Object.fromEntries(groups)
}

function matchesOf(all: readonly Tool[], query: string, limit: number): Record<string, unknown> {
  const ranked = rank(all, query)
  const tools: unknown[] = []
  let room = MOST_CHARACTERS
  for (const { name, description, schemas, annotations } of ranked.slice(0, limit)) {
    const definition = { name, description, inputSchema: schemas?.inputSchema, annotations }
    room -= JSON.stringify(definition).length
    if (room < 0 && tools.length > 0) break
    tools.push(definition)
  }
  const others = ranked.slice(tools.length, tools.length + MOST_OTHER_NAMES).map(({ name }) => name)
  const hint = 'Nothing matches. Try other words, or no query to see every name.'
  return { matches: ranked.length, tools, other_names: others, ...(ranked.length === 0 && { hint }) }
}

/** A word counts for more in a name than in a description, and for more the fewer tools have it. */
function rank(tools: readonly Tool[], query: string): Tool[] {
  const scored = tools.map((tool) => ({
    tool,
    name: tool.name.toLowerCase(),
    about: `${tool.annotations.title ?? ''} ${tool.description}`.toLowerCase(),
    score: tool.name === query.trim() ? Number.MAX_SAFE_INTEGER : 0,
  }))
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []
  for (const word of new Set(words.map((each) => each.replace(/(?<=...)s$/, '')))) {
    const hits = scored.filter(({ name, about }) => name.includes(word) || about.includes(word))
    const rarity = Math.log(1 + scored.length / hits.length)
    for (const hit of hits) hit.score += rarity * (hit.name.includes(word) ? NAME_WEIGHT : 1)
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.name.length - b.name.length)
    .map(({ tool }) => tool)
}
