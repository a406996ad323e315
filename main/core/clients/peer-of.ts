// Asks the kernel which process is at the other end of a Unix socket.
import type { Socket } from 'node:net'
import type { Peer } from '../../model/client.ts'

/** Null if the process that connected has exited, or the kernel cannot name it. */
export type PeerOf = (socket: Socket) => Peer | null

export function loadPeerOf(addon: string): PeerOf {
  const module = { exports: {} as { peerOf(descriptor: number): Peer | null } }
  process.dlopen(module, addon)
  return (socket) => module.exports.peerOf((socket as Socket & { _handle: { fd: number } })._handle.fd)
}
