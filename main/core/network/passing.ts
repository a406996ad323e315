// What main and the proxy share in order to pass sockets from one to the other. Linux only.
import { closeSync, openSync } from 'node:fs'
import type { Socket } from 'node:net'

/** Node has no public way to it. It is -1 once the socket has closed. */
export function descriptorOf(socket: Socket): number {
  return (socket as unknown as { _handle: { fd: number } | null })._handle?.fd ?? -1
}

/** A socket's path may have only 107 bytes, so it goes by way of the open folder, until `release`. */
export function passingSocketIn(folder: string): { path: string; release(): void } {
  const opened = openSync(folder, 'r')
  return { path: `/proc/self/fd/${opened}/proxy.sock`, release: () => closeSync(opened) }
}
