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
import { expected } from '../../../lib/diagnostics.ts'
import { splitLines } from '../../../lib/lines.ts'
import { MOST_NAME_LENGTH } from '../messages.ts'
import type { Context } from './context.ts'
import { createMcpServer } from './mcp-server.ts'
import { whyTooCostly } from './message-size.ts'
import { cancelledBy, readMessage, refuseNotJson, refuseTooCostly, refuseTooLong } from './read-message.ts'
import { SocketCalls } from './socket-calls.ts'

const clientInfoSchema = z.object({ name: z.string() })

function claimedName(message: JSONRPCMessage): string | undefined {
  if (!('method' in message)) return undefined
  const { params } = message
  const info = message.method === 'initialize' ? params?.clientInfo : params?._meta?.[CLIENT_INFO_META_KEY]
  return clientInfoSchema.safeParse(info).data?.name.slice(0, MOST_NAME_LENGTH)
}

export function serveMcpSocket(socket: Socket, connection: number, context: Context): void {
  const { main, version, toolsChanged, contentChanged } = context
  const calls = new SocketCalls(context, connection, { write, whenFlushed, announceUpdate })
  let server: Server | undefined
  let isModern = false
  let name: string | undefined

  function write(message: unknown): void {
    // A client that does not read its answers is not read from either.
    if (socket.writable && !socket.write(`${JSON.stringify(message)}\n`)) socket.pause()
  }
  function whenFlushed(then: () => void): void {
    setImmediate(() => (socket.writable && socket.writableLength > 0 ? socket.write('', then) : then()))
  }
  function announceUpdate(uri: string): void {
    server?.sendResourceUpdated({ uri }).catch(expected('The client has gone'))
  }
  const transport: Transport = {
    start: () => Promise.resolve(),
    send: async (message) => write(message),
    close: async () => void socket.destroy(),
  }

  function onLine(line: string): void {
    if (socket.destroyed) return
    const excess = whyTooCostly(line)
    if (excess) {
      write(refuseTooCostly(line, excess))
      return
    }
    let value: unknown
    try {
      value = JSON.parse(line)
    } catch (error) {
      write(refuseNotJson(line, error))
      return
    }
    if (server && calls.takeDirectly(value, server, isModern)) return
    const read = readMessage(value)
    if ('refusal' in read) write(read.refusal)
    else onMessage(read.message)
  }

  function onMessage(message: JSONRPCMessage): void {
    if (name === undefined) {
      name = claimedName(message)
      if (name !== undefined) main.tell({ type: 'named', connection, name })
    }
    const cancelled = cancelledBy(message)
    if (cancelled !== undefined) calls.cancel(cancelled)
    if (!calls.overhear(message)) transport.onmessage?.(message)
  }

  serveStdio(
    ({ era }) => {
      isModern = era === 'modern'
      server = createMcpServer(version, calls)
      return server
    },
    { transport },
  )
  const unsubscribe = toolsChanged.on(() => {
    calls.forgetList()
    server?.sendToolListChanged().catch(expected('The client has gone'))
  })
  const unsubscribeContent = contentChanged.on(() => {
    server?.sendResourceListChanged().catch(expected('The client has gone'))
    server?.sendPromptListChanged().catch(expected('The client has gone'))
  })
  socket.on('data', splitLines({ onLine, onTooLong: (head, tail) => write(refuseTooLong(head, tail)) }))
  socket.on('drain', () => socket.resume())
  socket.on('close', () => {
    unsubscribe()
    unsubscribeContent()
    calls.cancelAll()
    transport.onclose?.()
  })
}
