// Carries out main's orders, each for one client and within that client's scope.
import type { BrowserOrder, FromExtension, ToExtension } from '../../main/features/browser/protocol.ts'
import { toFailure } from '../../main/model/failure.ts'
import { discard } from './downloads.ts'
import { type StepRequest, visit } from './tab-step.ts'
import type { Tabs } from './tabs.ts'

export class Orders {
  readonly #tabs: Tabs
  readonly #send: (message: FromExtension) => void
  readonly #running = new Map<number, AbortController>()
  readonly #chunks = new Map<number, string[]>()

  constructor(tabs: Tabs, send: (message: FromExtension) => void) {
    this.#tabs = tabs
    this.#send = send
  }

  hear(message: Exclude<ToExtension, { type: 'status' }>): void {
    if (message.type === 'scope') this.#tabs.setScope(message.client, message.scope)
    else if (message.type === 'cancel') this.#running.get(message.id)?.abort()
    else if (message.type === 'order') void this.#answer(message)
    else this.#chunks.set(message.id, [...(this.#chunks.get(message.id) ?? []), message.data])
  }

  /** Without the app, nothing is granted. */
  dropAll(): void {
    for (const controller of this.#running.values()) controller.abort()
    this.#chunks.clear()
    this.#tabs.dropScopes()
  }

  async #answer({ id, client, once, order }: Extract<ToExtension, { type: 'order' }>): Promise<void> {
    const controller = new AbortController()
    const { signal } = controller
    const chunks = this.#chunks.get(id) ?? []
    this.#chunks.delete(id)
    this.#running.set(id, controller)
    const answer = await this.#carryOut(order, client, { once, signal, chunks }).then(
      (value): FromExtension => ({ type: 'done', id, value: value ?? null }),
      (error: unknown): FromExtension => {
        const { code, message } = toFailure(error)
        return { type: 'failed', id, code, message }
      },
    )
    if (this.#running.get(id) === controller) this.#running.delete(id)
    if (!signal.aborted) this.#send(answer)
  }

  async #carryOut(order: BrowserOrder, client: string, request: StepRequest): Promise<unknown> {
    const tabs = this.#tabs
    switch (order.name) {
      case 'tabs':
        return tabs.list(client)
      case 'create':
        return tabs.create(client, order.title)
      case 'locate':
        return tabs.locate(client, order.tab, order.ref)
      case 'step':
        return visit(await tabs.take(client, order.tab), order, request)
      case 'stay':
        return (await tabs.take(client, order.tab)).stay()
      case 'close':
        return tabs.close(client, order.tab)
      case 'discard':
        return discard(order.download)
    }
  }
}
