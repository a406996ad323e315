// Resources, prompts and completions. Drawbridge has none of its own, so this joins the bridge to the child
// servers' feature, which takes each use through `gate.perform`.
import { Signal } from '../../lib/signal.ts'
import type { ClientInput } from '../../model/client-input.ts'
import { Failure } from '../../model/failure.ts'

export const CONTENT_METHODS = [
  'resources/list',
  'resources/templates/list',
  'resources/read',
  'resources/subscribe',
  'prompts/list',
  'prompts/get',
  'completion/complete',
] as const
export type ContentMethod = (typeof CONTENT_METHODS)[number]
export type ContentResult = Record<string, unknown>

/** The lists of a client that is offered no server. */
export const EMPTY_LISTS: Partial<Record<ContentMethod, ContentResult>> = {
  'resources/list': { resources: [] },
  'resources/templates/list': { resourceTemplates: [] },
  'prompts/list': { prompts: [] },
}

export interface ContentRequest {
  clientId: string
  method: ContentMethod
  /** As the client sent them. */
  params: unknown
  /** Fires when the client cancels. A subscription lasts until then. */
  signal: AbortSignal
  input?: ClientInput
  /** Tells the client that the resource to which it subscribed has changed. */
  onUpdate(): void
}

export class Content {
  /** Some client's lists may have changed. */
  readonly changed = new Signal()
  source: ((request: ContentRequest) => Promise<ContentResult>) | null = null

  async serve(request: ContentRequest): Promise<ContentResult> {
    const result = await (this.source?.(request) ?? EMPTY_LISTS[request.method])
    if (!result) throw new Failure('not_found', 'No server is hosted.')
    return result
  }
}
