// The requests for resources, prompts and completions that one bridge child has in flight, and its subscriptions.
import type { Content, ContentResult } from '../../core/gate/content.ts'
import type { ClientInput } from '../../model/client-input.ts'
import type { Send, Sent } from './messages.ts'

export class ContentRequests {
  readonly #content: Content
  readonly #send: Send
  readonly #open = new Map<number, AbortController>()

  constructor(content: Content, send: Send) {
    this.#content = content
    this.#send = send
  }

  async run(request: Sent<'request'>, caller: Promise<string>, input?: ClientInput): Promise<ContentResult> {
    const { id, method, params } = request
    const cancelled = new AbortController()
    const onUpdate = (): void => this.#send({ type: 'updated', id })
    let isSubscribed = false
    this.#open.set(id, cancelled)
    try {
      const clientId = await caller
      const { signal } = cancelled
      const result = await this.#content.serve({ clientId, method, params, signal, input, onUpdate })
      isSubscribed = method === 'resources/subscribe'
      return result
    } finally {
      if (!isSubscribed) this.cancel(id)
    }
  }

  cancel(id: number): void {
    this.#open.get(id)?.abort()
    this.#open.delete(id)
  }

  cancelAll(): void {
    for (const id of this.#open.keys()) this.cancel(id)
  }
}
