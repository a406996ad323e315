// Opens an MCP session with a server of either era, and hides which it is.
import { basename } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js'
import type { ClientCapabilities, Root, ServerCapabilities } from '@modelcontextprotocol/sdk/types.js'
import type { InputResponses } from '../../../../model/client-input.ts'
import type { ConnectOptions, Fields } from '../messages.ts'
import { connectLegacy } from './legacy-peer.ts'
import { connectModern } from './modern-peer.ts'
import type { PipeTransport } from './pipe-transport.ts'
import type { Fetch } from './web.ts'

export interface Peer {
  isModern: boolean
  capabilities: Pick<ServerCapabilities, 'tools' | 'resources' | 'prompts' | 'completions'>
  /** @param options `id` is main's number for the request. */
  request(method: string, params: Fields, options: RequestOptions & { id?: number }): Promise<Fields>
  ping(options: RequestOptions): Promise<unknown>
  /** Whether the error says that the server does not know this session, so that the request did not run. */
  isSessionLost(error: unknown): boolean
  sayGoodbye(): Promise<void>
  close(): Promise<void>
}

export interface PeerEvents {
  onNotification(method: string, params: Fields | undefined): void
  onError(error: unknown): void
  /** Answers what the server asks. @param id The request that the questions belong to, if the server says. */
  ask(requests: Fields, id: number | null, signal: AbortSignal | undefined): Promise<InputResponses>
}

export interface PeerOptions extends Pick<ConnectOptions, 'version' | 'http'> {
  capabilities: ClientCapabilities
  pipes: PipeTransport
  /** Redirects stay within the address's origin, which is the SDK's default. */
  fetch: Fetch
  events: PeerEvents
}

export function capabilitiesFor({ roots }: ConnectOptions): ClientCapabilities {
  return { elicitation: { form: {}, url: {} }, sampling: {}, ...(roots.length > 0 && { roots: {} }) }
}

export function rootsOf({ roots }: ConnectOptions): Root[] {
  return roots.map((path) => ({ uri: pathToFileURL(path).href, name: basename(path) }))
}

/** If no other way works either, the first refusal is the one that is reported. */
export async function connect(options: PeerOptions): Promise<Peer> {
  const { http } = options
  if (http?.isSse) return connectLegacy(options, true)
  try {
    return await connectLegacy(options, false)
  } catch (error) {
    const { code } = error as { code?: unknown }
    if (typeof code !== 'number') throw error
    const modern = code < 0 || code === 400 ? await connectModern(options).catch(() => null) : null
    const mayBeSse = http && [400, 404, 405].includes(code)
    const peer = modern ?? (mayBeSse ? await connectLegacy(options, true).catch(() => null) : null)
    if (!peer) throw error
    return peer
  }
}
