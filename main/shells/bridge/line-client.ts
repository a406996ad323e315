// Main's side of one connection that carries JSON lines.

import { logged } from '../../lib/diagnostics.ts'
import type { AcceptLines, LineHandler } from '../../model/bridge.ts'
import type { Peer } from '../../model/client.ts'
import type { Send } from './messages.ts'

export class LineClient {
  readonly #handler: Promise<LineHandler | null>
  #closed = false

  constructor(connection: number, peer: Peer, accept: AcceptLines, send: Send) {
    // A later child gives the same number to another connection, so a closed link stays silent.
    const link = {
      send: (message: unknown): void => {
        if (!this.#closed) send({ type: 'send', connection, line: JSON.stringify(message) })
      },
      close: (): void => {
        if (!this.#closed) send({ type: 'close', connection })
      },
    }
    this.#handler = Promise.resolve()
      .then(() => accept(peer, link))
      .catch(() => {
        link.close()
        return null
      })
  }

  deliver(message: unknown): void {
    this.#handler.then((handler) => handler?.onMessage(message)).catch(logged('Handling a line'))
  }

  close(): void {
    this.#closed = true
    this.#handler.then((handler) => handler?.onClose()).catch(logged('Closing a connection'))
  }
}
