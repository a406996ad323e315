// Reads every page of a server's resources, templates and prompts. A list that fails does not stop the server.
import { ErrorCode } from '@modelcontextprotocol/sdk/types.js'
import type { z } from 'zod'
import { type Catalog, promptSchema, resourceSchema, templateSchema } from '../../content/catalog.ts'
import type { Peer } from './peer.ts'
import { causeOf } from './replies.ts'

const MOST_ITEMS = 2000
const MOST_BYTES = 1024 * 1024

export async function listCatalog(peer: Peer, complain: (text: string) => void): Promise<Catalog> {
  async function list<Item>(method: string, key: string, schema: z.ZodType<Item>): Promise<Item[]> {
    const items: Item[] = []
    let [count, bytes, faulty] = [0, 0, 0]
    let cursor: unknown
    try {
      do {
        const page = await peer.request(method, cursor ? { cursor } : {}, { timeout: 60_000 })
        const listed = page[key]
        if (!Array.isArray(listed)) throw new Error('Its answer has no list.')
        // An empty page counts too, or a cursor could go round for ever.
        for (const raw of listed.length > 0 ? listed : [undefined]) {
          const { data } = schema.safeParse(raw)
          bytes += JSON.stringify(data ?? '').length
          if (++count > MOST_ITEMS || bytes > MOST_BYTES) throw new Error('It has over 2,000 items or 1 MB.')
          if (data) items.push(data)
          else if (raw !== undefined) faulty++
        }
        cursor = page.nextCursor
      } while (cursor)
    } catch (error) {
      // Many servers have resources and no templates.
      if (Object(error).code !== ErrorCode.MethodNotFound)
        complain(`${method} is cut short: ${causeOf(error)}`)
    }
    if (faulty > 0) complain(`${method} has items that are not valid, and ${faulty} are left out.`)
    return items
  }

  const { resources, prompts, completions } = peer.capabilities
  return {
    resources: resources ? await list('resources/list', 'resources', resourceSchema) : [],
    templates: resources ? await list('resources/templates/list', 'resourceTemplates', templateSchema) : [],
    prompts: prompts ? await list('prompts/list', 'prompts', promptSchema) : [],
    hasResources: resources !== undefined,
    hasSubscriptions: resources?.subscribe === true,
    hasCompletions: completions !== undefined,
  }
}
