// Main's side of one HTTP request to /mcp whose token it has accepted.

import type { Bearer } from '../../model/bridge.ts'
import type { TokenPresence } from './token-presence.ts'

const LONGEST_TIMER_MS = 2 ** 31 - 1

export class TokenClient {
  readonly bearer: Bearer
  readonly #leave: () => void
  readonly #expiry: NodeJS.Timeout | undefined

  constructor(presence: TokenPresence, bearer: Bearer, onExpiry: () => void) {
    this.bearer = bearer
    this.#leave = presence.begin(bearer)
    if (bearer.expiresAt === null) return
    const left = Math.max(0, bearer.expiresAt - Date.now())
    this.#expiry = setTimeout(onExpiry, Math.min(left, LONGEST_TIMER_MS)).unref()
  }

  async clientId(): Promise<string> {
    return this.bearer.clientId
  }

  close(): void {
    clearTimeout(this.#expiry)
    this.#leave()
  }
}
