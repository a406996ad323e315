import { randomInt } from 'node:crypto'
import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { createServer } from 'node:net'

/** Below the ports that the kernel hands out, one of which any program could get before the caller listens. */
const RANGE = [12_000, 27_000] as const

/** A TCP port that no other test gets: this process holds the UDP port of the same number until it ends. */
export async function freePort(): Promise<number> {
  const port = randomInt(...RANGE)
  const claim = createSocket('udp4').unref()
  try {
    await once(claim.bind(port, '127.0.0.1'), 'listening')
    const server = createServer().listen(port, '127.0.0.1')
    await once(server, 'listening')
    await once(server.close(), 'close')
    return port
  } catch (error) {
    claim.close()
    if (error.code !== 'EADDRINUSE') throw error
    return freePort()
  }
}
