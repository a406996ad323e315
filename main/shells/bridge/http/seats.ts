// Bounds the open connections. When they are all taken, the stranger who has been silent longest
// makes room, so that holding connections open keeps nobody out.
import type { Socket } from 'node:net'

export const MOST_CONNECTIONS = 512
/** Nothing but a flood sends requests without waiting for the answers. */
const MOST_PIPELINED = 4

export class Seats {
  /** In order of their last request. */
  readonly #seats = new Map<Socket, { requests: number; reserved: number }>()

  admit(socket: Socket): void {
    this.#seats.set(socket, { requests: 0, reserved: 0 })
    socket.on('close', () => this.#seats.delete(socket))
    if (this.#seats.size <= MOST_CONNECTIONS) return
    const [oldest = socket] = this.#seats.entries().find(([, seat]) => seat.reserved === 0) ?? []
    this.#seats.delete(oldest)
    oldest.destroy()
  }

  /** Counts a request until the returned function is called. Null if its connection was closed for it. */
  begin(socket: Socket): (() => void) | null {
    const seat = this.#seats.get(socket)
    if (!seat || ++seat.requests > MOST_PIPELINED) {
      socket.destroy()
      return null
    }
    this.#seats.delete(socket)
    this.#seats.set(socket, seat)
    return () => void seat.requests--
  }

  /** Keeps a client's connection from being closed to make room, until the returned function is called. */
  reserve(socket: Socket): () => void {
    const seat = this.#seats.get(socket) ?? { reserved: 0 }
    seat.reserved++
    return () => void seat.reserved--
  }
}
