// What the bridge offers the rest of main. Every listener survives a restart of the child.

import { z } from 'zod'
import type { Peer } from './client.ts'

/** Gives the client's id, or throws a Failure. It is asked again if that client no longer exists. */
export type Identify = (peer: Peer, name: string) => Promise<string>

export interface LineLink {
  send(message: unknown): void
  close(): void
}

export interface LineHandler {
  onMessage(message: unknown): void
  /** Called once, whoever closed it, and also when the child dies. */
  onClose(): void
}

/** Messages wait until it resolves. If it throws, the connection is closed. */
export type AcceptLines = (peer: Peer, link: LineLink) => Promise<LineHandler>

/** Stops listening, and closes the listener's connections. */
export type StopServing = () => void

export interface PlainResponse {
  status: number
  headers?: Record<string, string>
  body?: string
}

export interface Bearer {
  clientId: string
  /** Epoch ms, at which its open streams are cut. Null for a token that does not expire. */
  expiresAt: number | null
  /** What `cut` can name besides the client, such as the token's id or its family's. */
  tokenId?: string
}

export interface PublicAddress {
  /** Only its origin counts. Null while there is no tunnel. */
  publicUrl: string | null
  /** False behind a tunnel that carries no SSE. Loopback always streams. */
  streaming: boolean
}

export interface HttpOptions extends PublicAddress {
  /** On 127.0.0.1. With 0, the system chooses. */
  port: number
  /**
   * Paths whose requests carry a credential of their own, such as the token endpoint. In a flood
   * they are slowed and not refused, so that a real client can still refresh.
   */
  credentialPaths?: readonly string[]
  /** Asked for every request to /mcp. `resource` is that request's origin followed by /mcp. */
  verify(token: string, resource: string): Promise<Bearer | null>
  /** Answers every other path. `gone` fires when the sender has left, which ends a long poll. */
  handle(request: PlainRequest, gone: AbortSignal): Promise<PlainResponse>
  /** Hears whether the port could be had again after a restart of the child. Null means yes. */
  onRestart?(error: string | null): void
}

export interface HttpService {
  readonly port: number
  /** Takes effect at once, and keeps the port and open connections. */
  setPublicAddress(address: PublicAddress): void
  /**
   * Cuts the streams and cancels the calls of one client or token. The bridge does so itself when a
   * client is removed and on the kill switch.
   */
  cut(whose: { clientId: string } | { tokenId: string }): void
  close(): void
}

export interface Bridge {
  /** The child's process id, while it runs. */
  readonly pid: number | undefined
  /**
   * Serves MCP on a Unix socket in an existing folder. The path may be of any length. With `atOnce`,
   * a connection is identified when it is accepted, before it has given a name.
   */
  serveSocket(path: string, identify: Identify, options?: { atOnce: boolean }): Promise<StopServing>
  /** Serves JSON lines of up to 16 MiB on a Unix socket in an existing folder. */
  serveLines(path: string, accept: AcceptLines): Promise<StopServing>
  /** Serves MCP at /mcp. Throws an `unavailable` Failure if the port is taken. */
  serveHttp(options: HttpOptions): Promise<HttpService>
}

/** The public address, for a feature that serves pages of its own there. */
export interface PublicSite {
  /** Null while there is none. */
  origin(): string | null
  /** Whether the origin was a quick tunnel's that has closed. Such an address never comes back. */
  isGoneForGood(origin: string): boolean
  onChange(listener: () => void): void
  /** Answers a path of one segment and all below it, at whichever origin a request came to. */
  serve(path: string, handle: HttpOptions['handle']): void
}

export const MOST_PLAIN_BODY_BYTES = 64 * 1024

export const plainRequestSchema = z.strictObject({
  method: z.string(),
  /** Whole, on the origin that the request came to: the public one, or loopback. */
  url: z.url(),
  /** Names are in lower case. */
  headers: z.record(z.string(), z.string()),
  body: z.string().max(MOST_PLAIN_BODY_BYTES),
  /** The sender's address as the proxy reports it, or "local". Good for fairness, never for trust. */
  source: z.string(),
})

export type PlainRequest = z.infer<typeof plainRequestSchema>
