// Where the proxy hands over a connection whose verdict said `isIntercepted`, in place of an opaque tunnel.
import type { Socket } from 'node:net'

export interface InterceptedConnection {
  /** The id by which main lists the connection. */
  id: string
  owner: string
  host: string
  port: number
  command: string | null
  /** Those that were allowed. Behind a company's proxy there may be none. */
  addresses: readonly string[]
  isMachine: boolean
  /**
   * The sandbox's side, paused, with nothing consumed. The proxy counts its bytes, and destroys it to cut the
   * connection. It stays half open when the sandbox has finished sending.
   */
  client: Socket
  /**
   * Opens a plain TCP connection to the addresses that were allowed, or through the company's proxy. It may be
   * called many times, and each socket is destroyed when `client` closes.
   */
  dial(): Promise<Socket>
}

/** If it throws or rejects, the connection is closed. */
export type Interceptor = (connection: InterceptedConnection) => void | Promise<void>
