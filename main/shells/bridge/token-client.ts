// Main's side of one HTTP request to /mcp whose token it has accepted.

import type { Clients } from '../../core/clients/clients.ts'
import type { Bearer } from '../../model/bridge.ts'

/** HTTP clients come and go with every request. They count as connected for this long after one. */
const PRESENCE_MS = 60_000
const LONGEST_TIMER_MS = 2 ** 31 - 1

export class TokenClient {
  readonly bearer: Bearer
  readonly #disconnect: () => void
  readonly #expiry: NodeJS.Timeout | undefined

  constructor(clients: Clients, bearer: Bearer, onExpiry: () => void) {
    this.bearer = bearer
    this.#disconnect = clients.connect(bearer.clientId)
    if (bearer.expiresAt === null) return
    const left = Math.max(0, bearer.expiresAt - Date.now())
    this.#expiry = setTimeout(onExpiry, Math.min(left, LONGEST_TIMER_MS)).unref()
  }

  async clientId(): Promise<string> {
    return this.bearer.clientId
  }

  close(): void {
    clearTimeout(this.#expiry)
    setTimeout(this.#disconnect, PRESENCE_MS).unref()
  }
}
