// The HTTP server on 127.0.0.1.

import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { logged } from '../../../lib/diagnostics.ts'
import { errnoOf, messageOf } from '../../../model/failure.ts'
import type { Context } from '../child/context.ts'
import type { HttpAddress } from '../messages.ts'
import { ConnectionLimiter } from './connection-limiter.ts'
import { McpEndpoint } from './mcp-endpoint.ts'
import { refusal, respond } from './plain.ts'
import { RequestRouter } from './request-router.ts'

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
  const limiter = new ConnectionLimiter()
  const mcp = new McpEndpoint(context)
  const router = new RequestRouter(context, listener, { ...address, port }, limiter, mcp)

  server.on('error', logged('Listening'))
  server.on('connection', (socket) => limiter.admit(socket))
  server.on('request', (request, response) => {
    const end = limiter.begin(request.socket)
    if (!end) return
    response.on('close', end).on('error', () => response.destroy())
    router
      .answer(request, response)
      .then((answer) => answer && respond(response, answer))
      .catch(() => (response.headersSent ? response.destroy() : respond(response, FAILED)))
  })
  return {
    port,
    readdress(next) {
      router.address = next
    },
    stop() {
      server.close()
      server.closeAllConnections()
      mcp.close()
    },
  }
}
