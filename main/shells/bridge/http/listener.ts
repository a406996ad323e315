// The HTTP server on 127.0.0.1.

import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { logged } from '../../../lib/diagnostics.ts'
import { errnoOf, messageOf } from '../../../model/failure.ts'
import type { Context } from '../child/context.ts'
import type { HttpAddress } from '../messages.ts'
import { Door } from './door.ts'
import { McpEndpoint } from './mcp-endpoint.ts'
import { refusal, respond } from './plain.ts'
import { Seats } from './seats.ts'

const TIMEOUTS = {
  headersTimeout: 15_000,
  requestTimeout: 120_000,
  // Longer than a proxy keeps an idle connection, or it would send a request into one that is closing.
  keepAliveTimeout: 130_000,
}

// What went wrong in main is not for strangers to read.
const FAILED = refusal(500, 'server_error', 'Drawbridge could not answer. Try again.')

export interface PortListener {
  port: number
  readdress(address: HttpAddress): void
  stop(): void
}

export async function listenOnPort(
  context: Context,
  listener: number,
  address: HttpAddress,
): Promise<PortListener> {
  const server = createServer(TIMEOUTS)
  try {
    await once(server.listen(address.port, '127.0.0.1'), 'listening')
  } catch (error) {
    const cause = errnoOf(error) === 'EADDRINUSE' ? 'another program is using it' : messageOf(error)
    throw new Error(
      `Drawbridge cannot listen on port ${address.port}: ${cause}. Choose another http.port in the settings.`,
    )
  }
  const { port } = server.address() as AddressInfo
  const seats = new Seats()
  const mcp = new McpEndpoint(context)
  const door = new Door(context, listener, { ...address, port }, seats, mcp)

  server.on('error', logged('Listening'))
  server.on('connection', (socket) => seats.admit(socket))
  server.on('request', (request, response) => {
    const end = seats.begin(request.socket)
    if (!end) return
    response.on('close', end).on('error', () => response.destroy())
    door
      .answer(request, response)
      .then((answer) => answer && respond(response, answer))
      .catch(() => (response.headersSent ? response.destroy() : respond(response, FAILED)))
  })
  return {
    port,
    readdress(next) {
      door.address = next
    },
    stop() {
      server.close()
      server.closeAllConnections()
      mcp.close()
    },
  }
}
