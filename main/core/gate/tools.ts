// The tools on offer, by the group that registered them.
import type { Tool as Listing } from '@modelcontextprotocol/server'
import { z } from 'zod'
import { Signal } from '../../lib/signal.ts'
import type { Client } from '../../model/client.ts'
import { Failure } from '../../model/failure.ts'
import type { Call } from './call.ts'
import { nearest } from './input.ts'
import type { Tool } from './tool.ts'

export class Tools {
  readonly changed = new Signal()
  readonly #groups = new Map<string, readonly Tool[]>()
  readonly #listings = new WeakMap<Tool, Listing>()
  #byName = new Map<string, Tool>()

  /** Replaces the group's tools. Of two with one name, the earlier group's stays. */
  set(group: string, tools: readonly Tool[]): void {
    if (tools.length === 0) this.#groups.delete(group)
    else this.#groups.set(group, tools)
    this.#byName = new Map()
    for (const tool of [...this.#groups.values()].flat()) {
      if (!this.#byName.has(tool.name)) this.#byName.set(tool.name, tool)
    }
    this.changed.emit()
  }

  find(name: string, client: Client): Tool {
    const tool = this.#byName.get(name)
    if (tool && tool.offeredTo?.(client) !== false) return tool
    if (tool)
      throw new Failure(
        'unavailable',
        tool.whyNotOffered ?? `${name} is not available to you now. List the tools again.`,
      )
    const guess = nearest(
      name,
      this.offeredTo(client).map((each) => each.name),
    )
    throw new Failure(
      'not_found',
      `There is no tool named ${name.slice(0, 130)}. ${guess ? `Did you mean ${guess}?` : 'List the tools again.'}`,
    )
  }

  /** The call itself, unless its tool stands for another. A faulty call is left for the gate to refuse. */
  resolve(call: Call, client: Client | undefined): Call {
    const tool = this.#byName.get(call.name)
    if (!client || !tool?.standsFor || tool.offeredTo?.(client) === false) return call
    const { success, data } = tool.input.safeParse(call.arguments)
    return success ? { ...call, ...tool.standsFor(data) } : call
  }

  offeredTo(client: Client): Tool[] {
    return [...this.#byName.values()].filter((tool) => tool.offeredTo?.(client) !== false)
  }

  listFor(client: Client): Listing[] {
    return this.offeredTo(client)
      .filter((tool) => tool.isListedFor?.(client) !== false)
      .map((tool) => this.#listing(tool))
  }

  #listing(tool: Tool): Listing {
    const { name, description, annotations } = tool
    const listing = this.#listings.get(tool) ?? {
      name,
      description,
      annotations,
      ...(tool.schemas ?? { inputSchema: jsonSchemaOf(tool.input) }),
    }
    this.#listings.set(tool, listing)
    return listing
  }
}

/** Without what tells a model nothing: the dialect, and the bounds of a safe integer. */
function jsonSchemaOf(input: z.ZodType): Listing['inputSchema'] {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(input, {
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum
    },
  })
  return schema as Listing['inputSchema']
}
