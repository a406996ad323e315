// Listens on a Unix socket, and tells main who is at the other end of each connection.

import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { createServer, type Socket } from 'node:net'
import { basename, dirname } from 'node:path'
import { logged } from '../../../lib/diagnostics.ts'
import { messageOf } from '../../../model/failure.ts'

const MOST_CONNECTIONS = 256
/** What fits a socket's address on macOS, which has the least room. */
const MOST_NAME_BYTES = 103

/** Resolves to the function that stops listening and closes every connection. */
export async function listenOnSocket(
  path: string,
  onConnection: (socket: Socket) => void,
): Promise<() => void> {
  const sockets = new Set<Socket>()
  const server = createServer((socket) => {
    sockets.add(socket)
    socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy())
    onConnection(socket)
  })
  server.maxConnections = MOST_CONNECTIONS
  try {
    const name = basename(path)
    if (Buffer.byteLength(name) > MOST_NAME_BYTES)
      throw new Error(`its name is over ${MOST_NAME_BYTES} bytes`)
    // Bound by its bare name, a socket's path can be of any length, and stays out of /proc/net/unix.
    process.chdir(dirname(path))
    rmSync(name, { force: true })
    server.listen({ path: name })
    process.chdir('/')
    await once(server, 'listening')
  } catch (error) {
    process.chdir('/')
    throw new Error(`Drawbridge cannot listen on ${path}: ${messageOf(error)}.`)
  }
  server.on('error', logged('Listening'))
  return () => {
    server.close()
    for (const socket of sockets) socket.destroy()
  }
}
