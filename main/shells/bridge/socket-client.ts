// Main's side of one MCP connection on a Unix socket: which client is behind it.

import type { Clients } from '../../core/clients/clients.ts'
import { expected } from '../../lib/diagnostics.ts'
import type { Identify } from '../../model/bridge.ts'
import type { Peer } from '../../model/client.ts'

const UNNAMED = 'Unnamed client'

export class SocketClient {
  readonly #clients: Clients
  readonly #peer: Peer
  readonly #identify: Identify
  #name: string | undefined
  #id: string | undefined
  #meeting: Promise<string> | undefined
  #disconnect: (() => void) | undefined
  #closed = false

  constructor(clients: Clients, peer: Peer, identify: Identify) {
    this.#clients = clients
    this.#peer = peer
    this.#identify = identify
  }

  /** Meets the client now, so that a pairing request shows before its first call. */
  introduce(name: string): void {
    this.#name ??= name
    this.clientId().catch(
      expected('A refusal is given again, and reaches the client, when it asks for something'),
    )
  }

  /** A client that has been unpaired or denied is met again. */
  async clientId(): Promise<string> {
    if (this.#id && this.#clients.get(this.#id)) return this.#id
    this.#meeting ??= this.#identifyPeer().finally(() => {
      this.#meeting = undefined
    })
    return this.#meeting
  }

  close(): void {
    this.#closed = true
    this.#disconnect?.()
  }

  async #identifyPeer(): Promise<string> {
    this.#name ||= UNNAMED
    const id = await this.#identify(this.#peer, this.#name)
    if (this.#closed) return id
    this.#disconnect?.()
    this.#disconnect = this.#clients.connect(id)
    this.#id = id
    return id
  }
}
