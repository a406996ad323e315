import type { Socket } from 'node:net'

/** Node has no public way to it. It is -1 once the socket has closed. */
export function descriptorOf(socket: Socket): number {
  return (socket as unknown as { _handle: { fd: number } | null })._handle?.fd ?? -1
}
