// Bounds the open connections. When they are all taken, the stranger who has been silent longest
// makes room, so that holding connections open keeps nobody out.
import type { Socket } from 'node:net'

export const MOST_CONNECTIONS = 512
/** Nothing but a flood sends requests without waiting for the answers. */
const MOST_PIPELINED = 4

export class ConnectionLimiter {
  /** In order of their last request. */
  readonly #connections = new Map<Socket, { requests: number; reserved: number }>()

  admit(socket: Socket): void {
    this.#connections.set(socket, { requests: 0, reserved: 0 })
    socket.on('close', () => this.#connections.delete(socket))
    if (this.#connections.size <= MOST_CONNECTIONS) return
    const [oldest = socket] = this.#connections.entries().find(([, use]) => use.reserved === 0) ?? []
    this.#connections.delete(oldest)
    oldest.destroy()
  }

  /** Counts a request until the returned function is called. Null if its connection was closed for it. */
  begin(socket: Socket): (() => void) | null {
    const use = this.#connections.get(socket)
    if (!use || ++use.requests > MOST_PIPELINED) {
      socket.destroy()
      return null
    }
    this.#connections.delete(socket)
    this.#connections.set(socket, use)
    return () => void use.requests--
  }

  /** Keeps a client's connection from being closed to make room, until the returned function is called. */
  reserve(socket: Socket): () => void {
    const use = this.#connections.get(socket) ?? { reserved: 0 }
    use.reserved++
    return () => void use.reserved--
  }
}
