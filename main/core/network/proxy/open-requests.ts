import type { Socket } from 'node:net'

export const IDLE_PATIENCE_MS = 60_000

/**
 * Counts the HTTP requests that are being served on a connection, and ends the connection when it has had none
 * for too long. That also bounds a slow head, which Node times only on a server that listens.
 */
export class OpenRequests {
  count = 0
  readonly #idle: NodeJS.Timeout

  constructor(socket: Socket, patienceMs: number) {
    this.#idle = setTimeout(() => this.count === 0 && socket.destroy(), patienceMs)
    socket.once('close', () => clearTimeout(this.#idle))
  }

  begin(): void {
    this.count++
  }

  end(): void {
    this.count--
    this.#idle.refresh()
  }
}
