// A session with a server of 2025 or before, over stdio, Streamable HTTP or the old SSE transport.
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { z } from 'zod'
import { messageOf } from '../../../../model/failure.ts'
import type { Fields } from '../messages.ts'
import type { Peer, PeerOptions } from './peer.ts'

/** Main keeps the deadlines. */
export const NO_DEADLINE = { timeout: 2 ** 30 }
export const anyResult = z.looseObject({})

export async function connectLegacy(options: PeerOptions, isSse: boolean): Promise<Peer> {
  const { version, http, capabilities, pipes, fetch, events } = options
  const client = new Client({ name: 'drawbridge', version }, { capabilities })
  client.fallbackNotificationHandler = async ({ method, params }) => events.onNotification(method, params)
  client.fallbackRequestHandler = async ({ method, params }, { signal }) =>
    (await events.ask({ input: { method, params } }, null, signal)).input as Fields
  const HttpTransport = isSse ? SSEClientTransport : StreamableHTTPClientTransport
  const remote =
    http && new HttpTransport(new URL(http.url), { requestInit: { headers: http.headers }, fetch })
  const streamable = remote instanceof StreamableHTTPClientTransport ? remote : null
  try {
    await client.connect(remote ?? pipes, NO_DEADLINE)
  } catch (error) {
    // An event source that has failed to connect would keep trying.
    await remote?.close()
    throw error
  }
  client.onerror = events.onError
  return {
    isModern: false,
    capabilities: client.getServerCapabilities() ?? {},
    request: (method, params, given) => client.request({ method, params }, anyResult, given),
    ping: (given) => client.ping(given),
    isSessionLost(error) {
      const { code } = Object(error) as { code?: unknown }
      // The protocol says 404. Servers that follow the SDK's older examples answer 400.
      const isUnknown = code === 404 || (code === 400 && /session/i.test(messageOf(error)))
      return isUnknown && streamable?.sessionId !== undefined
    },
    sayGoodbye: async () => streamable?.terminateSession(),
    close: () => client.close(),
  }
}
