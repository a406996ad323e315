// The MCP client behind "Send a test request". It is a bundle of its own so that main loads the SDK
// only when the button is pressed.
import type { Socket } from 'node:net'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'

export async function connectClient(
  socket: Socket,
  info: { name: string; version: string },
  signal: AbortSignal,
): Promise<Client> {
  const client = new Client(info)
  socket.once('close', () => void client.close())
  // Despite its name, this transport is JSON lines over any two streams.
  await client.connect(new StdioServerTransport(socket, socket), { signal })
  return client
}
