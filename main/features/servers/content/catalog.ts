// What a server offers beside its tools.
import { z } from 'zod'

export const LONGEST_URI = 8192

const uri = z.string().min(1).max(LONGEST_URI)
const described = {
  name: z.string().max(1000),
  title: z.string().optional(),
  description: z.string().optional(),
}

export const resourceSchema = z.object({
  ...described,
  uri,
  mimeType: z.string().optional(),
  size: z.number().optional(),
})
export const templateSchema = z.object({ ...described, uriTemplate: uri, mimeType: z.string().optional() })
export const promptSchema = z.object({
  ...described,
  arguments: z.array(z.object({ ...described, required: z.boolean().optional() })).optional(),
})

export interface Catalog {
  resources: readonly z.infer<typeof resourceSchema>[]
  templates: readonly z.infer<typeof templateSchema>[]
  prompts: readonly z.infer<typeof promptSchema>[]
  /** A server may serve resources that it does not list, such as those that its tools link to. */
  hasResources: boolean
  hasSubscriptions: boolean
  hasCompletions: boolean
}

export const NO_CATALOG: Catalog = {
  resources: [],
  templates: [],
  prompts: [],
  hasResources: false,
  hasSubscriptions: false,
  hasCompletions: false,
}

export function hasContent({ hasResources, prompts }: Catalog): boolean {
  return hasResources || prompts.length > 0
}
