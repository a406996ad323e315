// Opens an MCP session with a server of either era, and hides which it is.
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js'
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import { type ConnectOptions, MOST_MESSAGE_BYTES } from '../messages.ts'
import type { PipeTransport } from './pipe-transport.ts'

/** Main keeps the start deadline. */
const NO_DEADLINE = { timeout: 2 ** 30 }
const MODERN = '2026-07-28'
const anyResult = z.looseObject({})

export interface Peer {
  hasTools: boolean
  request(
    method: 'tools/list' | 'tools/call',
    params: Record<string, unknown>,
    options: RequestOptions,
  ): Promise<Record<string, unknown>>
  ping(options: RequestOptions): Promise<unknown>
  close(): Promise<void>
}

export interface PeerEvents {
  onToolsChanged(): void
  onError(): void
}

export async function connect(
  opening: ConnectOptions,
  pipes: PipeTransport,
  events: PeerEvents,
): Promise<Peer> {
  try {
    return await connectLegacy(opening, pipes, events)
  } catch (error) {
    const { code } = error as { code?: unknown }
    const isRefusal = typeof code === 'number' && (code < 0 || code === 400)
    if (!isRefusal) throw error
    return connectModern(opening, pipes, events).catch(() => Promise.reject(error))
  }
}

async function connectLegacy(
  { version, http }: ConnectOptions,
  pipes: PipeTransport,
  events: PeerEvents,
): Promise<Peer> {
  const client = new Client({ name: 'drawbridge', version })
  client.setNotificationHandler(ToolListChangedNotificationSchema, events.onToolsChanged)
  const remote = http && new StreamableHTTPClientTransport(new URL(http.url), optionsFor(http.headers))
  await client.connect(remote ?? pipes, NO_DEADLINE)
  client.onerror = events.onError
  return {
    hasTools: client.getServerCapabilities()?.tools !== undefined,
    request: (method, params, options) => client.request({ method, params }, anyResult, options),
    ping: (options) => client.ping(options),
    close: async () => remote?.terminateSession(),
  }
}

async function connectModern(
  { version, http }: ConnectOptions,
  pipes: PipeTransport,
  events: PeerEvents,
): Promise<Peer> {
  const sdk = await import('@modelcontextprotocol/client')
  const client = new sdk.Client(
    { name: 'drawbridge', version },
    { versionNegotiation: { mode: { pin: MODERN } } },
  )
  client.setNotificationHandler('notifications/tools/list_changed', events.onToolsChanged)
  const remote = http && new sdk.StreamableHTTPClientTransport(new URL(http.url), optionsFor(http.headers))
  await client.connect(remote ?? (pipes as Parameters<typeof client.connect>[0]), NO_DEADLINE)
  client.onerror = events.onError
  const tools = client.getServerCapabilities()?.tools
  if (tools?.listChanged) await client.listen({ toolsListChanged: true })
  return {
    hasTools: tools !== undefined,
    request: (method, params, options) => client.request({ method, params }, anyResult, options),
    ping: (options) => client.discover(options),
    close: () => client.close(),
  }
}

/** Redirects stay within the address's origin, which is the SDK's default. */
function optionsFor(headers: Record<string, string>): {
  requestInit: RequestInit
  fetch: typeof boundedFetch
} {
  return { requestInit: { headers }, fetch: boundedFetch }
}

/** Fails a body, or one event of a stream, that is larger than a message may be. */
async function boundedFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init)
  if (!response.body) return response
  const isStream = response.headers.get('content-type')?.includes('text/event-stream')
  let size = 0
  const bound = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)
      const end = isStream ? Math.max(bytes.lastIndexOf('\n\n'), bytes.lastIndexOf('\n\r\n')) : -1
      size = end < 0 ? size + bytes.length : bytes.length - end
      if (size > MOST_MESSAGE_BYTES) controller.error(new Error('It sent a message of over 15 MB.'))
      else controller.enqueue(chunk)
    },
  })
  return new Response(response.body.pipeThrough(bound), response)
}
