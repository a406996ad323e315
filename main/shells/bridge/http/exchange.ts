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

/** A request without an Accept header takes anything. */
export function accepts({ headers }: IncomingMessage, type: string): boolean {
  const covering = [type, type.replace(/\/.*/, '/*'), '*/*']
  const ranges = (headers.accept || '*/*').toLowerCase().split(',')
  return ranges.some((range) => covering.includes(range.replace(/;.*/, '').trim()))
}
