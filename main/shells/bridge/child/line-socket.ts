// Passes one connection's JSON lines to main. There is no way to answer a bad line, so it ends the connection.
import type { Socket } from 'node:net'
import { splitLines } from '../../../lib/lines.ts'
import { isTooDeep, type MainLink } from './main-link.ts'
import { whyTooCostly } from './message-size.ts'

export function serveLineSocket(socket: Socket, connection: number, main: MainLink): void {
  function onLine(line: string): void {
    if (whyTooCostly(line)) socket.destroy()
    if (socket.destroyed) return
    try {
      const message: unknown = JSON.parse(line)
      if (isTooDeep(message)) socket.destroy()
      if (!socket.destroyed) main.tell({ type: 'line', connection, message })
    } catch {
      socket.destroy()
    }
  }
  socket.on('data', splitLines({ onLine, onTooLong: () => socket.destroy() }))
}
