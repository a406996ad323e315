// What the bridge offers the rest of main. Every listener survives a restart of the child.
import type { Peer } from '../clients/client.ts'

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

export interface Bridge {
  /** The child's process id, while it runs. */
  readonly pid: number | undefined
  /** Serves MCP on a Unix socket in an existing folder. The path may be of any length. */
  serveSocket(path: string, identify: Identify): Promise<StopServing>
  /** Serves JSON lines of up to 16 MiB on a Unix socket in an existing folder. */
  serveLines(path: string, accept: AcceptLines): Promise<StopServing>
}
