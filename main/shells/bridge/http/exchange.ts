import type { IncomingMessage, ServerResponse } from 'node:http'

/** One request to /mcp whose token main has accepted. */
export interface Exchange {
  /** The number by which main knows whose it is. */
  connection: number
  clientId: string
  /** Whether the way to the client carries SSE. */
  streaming: boolean
  request: IncomingMessage
  response: ServerResponse
}
