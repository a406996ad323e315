// Serves MCP of either era on one connection of a Unix socket.
import type { Socket } from 'node:net'
import {
  CLIENT_INFO_META_KEY,
  type JSONRPCMessage,
  type Server,
  type Transport,
} from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { z } from 'zod'
import { MOST_NAME_LENGTH } from '../messages.ts'
import type { Context } from './context.ts'
import { splitLines } from './lines.ts'
import { failed, type MainLink } from './main-link.ts'
import { createMcpServer, type Tools } from './mcp-server.ts'
import { readMessage, refuseTooLong } from './read-message.ts'

const MOST_CALLS = 1024

function socketTools(main: MainLink, connection: number): Tools {
  let running = 0
  return {
    announcesChanges: true,
    list: () => main.list(connection),
    async call(call, { signal }) {
      if (running >= MOST_CALLS)
        return failed(`unavailable: ${MOST_CALLS} calls are running. Wait for some to end.`)
      running++
      const { id, answer } = main.call(connection, call)
      signal.addEventListener('abort', () => main.tell({ type: 'cancel', id }))
      return answer.finally(() => running--)
    },
  }
}

const clientInfoSchema = z.object({ name: z.string() })

function claimedName(message: JSONRPCMessage): string | undefined {
  if (!('method' in message)) return undefined
  const { params } = message
  const info = message.method === 'initialize' ? params?.clientInfo : params?._meta?.[CLIENT_INFO_META_KEY]
  return clientInfoSchema.safeParse(info).data?.name.slice(0, MOST_NAME_LENGTH)
}

export function serveMcpSocket(socket: Socket, connection: number, context: Context): void {
  const { main, version, toolsChanged } = context
  let server: Server | undefined
  let name: string | undefined

  function write(message: unknown): void {
    // A client that does not read its answers is not read from either.
    if (socket.writable && !socket.write(`${JSON.stringify(message)}\n`)) socket.pause()
  }
  const transport: Transport = {
    start: async () => {},
    send: async (message) => write(message),
    close: async () => void socket.destroy(),
  }

  function onLine(line: string): void {
    if (socket.destroyed) return
    const read = readMessage(line)
    if ('refusal' in read) {
      write(read.refusal)
      return
    }
    if (name === undefined) {
      name = claimedName(read.message)
      if (name !== undefined) main.tell({ type: 'named', connection, name })
    }
    transport.onmessage?.(read.message)
  }

  serveStdio(
    () => {
      server = createMcpServer(version, socketTools(main, connection))
      return server
    },
    { transport },
  )
  const unsubscribe = toolsChanged.on(() => server?.sendToolListChanged().catch(() => {}))
  socket.on('data', splitLines({ onLine, onTooLong: (head, tail) => write(refuseTooLong(head, tail)) }))
  socket.on('drain', () => socket.resume())
  socket.on('close', () => {
    unsubscribe()
    transport.onclose?.()
  })
}
