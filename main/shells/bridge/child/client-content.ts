// One connection's or session's use of resources, prompts and completions, with its subscriptions.
import { INTERNAL_ERROR, INVALID_PARAMS, ProtocolError } from '@modelcontextprotocol/server'
import { z } from 'zod'
import type { ContentMethod } from '../../../core/gate/content.ts'
import { expected } from '../../../lib/diagnostics.ts'
import { messageOf } from '../../../model/failure.ts'
import type { InputRoute } from './input-relay.ts'
import type { MainLink } from './main-link.ts'

const MOST_SUBSCRIPTIONS = 256

export interface ContentCall {
  method: ContentMethod | 'resources/unsubscribe'
  params: { uri?: string; name?: string }
  input?: InputRoute
  signal: AbortSignal
}

const listenSchema = z.object({
  id: z.union([z.string(), z.number()]),
  method: z.literal('subscriptions/listen'),
  params: z.object({ notifications: z.object({ resourceSubscriptions: z.array(z.string()).min(1) }) }),
})

/** The resources that a modern client's message asks to follow, if it does. */
export function listenedTo(message: unknown): { id: string | number; uris: string[] } | undefined {
  if (Object(message).method !== 'subscriptions/listen') return undefined
  const { data } = listenSchema.safeParse(message)
  return data && { id: data.id, uris: data.params.notifications.resourceSubscriptions }
}

export class ClientContent {
  readonly #main: MainLink
  readonly #onUpdated: (uri: string) => void
  /** The id by which main knows each subscription. */
  readonly #subscriptions = new Map<string, number>()

  constructor(main: MainLink, onUpdated: (uri: string) => void) {
    this.#main = main
    this.#onUpdated = onUpdated
  }

  async serve(connection: number, { method, params, input, signal }: ContentCall): Promise<object> {
    signal.throwIfAborted()
    const { uri = '' } = params
    if (method === 'resources/unsubscribe') return this.#unsubscribe(uri)
    const isSubscription = method === 'resources/subscribe'
    if (isSubscription && this.#subscriptions.has(uri)) return {}
    if (isSubscription && this.#subscriptions.size >= MOST_SUBSCRIPTIONS)
      throw new ProtocolError(INVALID_PARAMS, `too_large: You have ${MOST_SUBSCRIPTIONS} subscriptions.`)
    const onUpdate = isSubscription ? () => this.#onUpdated(uri) : undefined
    const { id, answer } = this.#main.request(connection, { method, params, input, onUpdate })
    const cancel = (): void => this.#main.cancel(id)
    if (isSubscription) this.#subscriptions.set(uri, id)
    signal.addEventListener('abort', cancel)
    try {
      return await answer
    } catch (error) {
      if (this.#subscriptions.get(uri) === id) this.#unsubscribe(uri)
      const message = messageOf(error)
      const code = /^(not_found|invalid_input):/.test(message) ? INVALID_PARAMS : INTERNAL_ERROR
      throw new ProtocolError(code, message, uri ? { uri } : undefined)
    } finally {
      signal.removeEventListener('abort', cancel)
    }
  }

  /** A modern client is told at once that it listens. Updates follow if the gate allows them. */
  listen(connection: number, uris: readonly string[]): void {
    const { signal } = new AbortController()
    for (const uri of uris.slice(0, MOST_SUBSCRIPTIONS))
      this.serve(connection, { method: 'resources/subscribe', params: { uri }, signal }).catch(
        expected('The protocol has no way to refuse one resource later'),
      )
  }

  /** Ends every subscription but those to these resources. */
  keepOnly(uris: readonly string[] = []): void {
    for (const uri of this.#subscriptions.keys()) if (!uris.includes(uri)) this.#unsubscribe(uri)
  }

  #unsubscribe(uri: string): object {
    const id = this.#subscriptions.get(uri)
    this.#subscriptions.delete(uri)
    if (id !== undefined) this.#main.cancel(id)
    return {}
  }
}
