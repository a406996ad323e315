// Reads the head of one HTTP message from a socket, within bounds, and leaves the rest unread.
import type { Socket } from 'node:net'

export const LARGEST_HEAD = 64 << 10
const HEAD_PATIENCE_MS = 30_000

/** Gives its lines. The time limit is for the whole head, so sending it byte by byte gains nothing. */
export function readHead(socket: Socket, patienceMs = HEAD_PATIENCE_MS): Promise<string[]> {
  const { promise, resolve, reject } = Promise.withResolvers<string[]>()
  let text = ''
  const onReadable = (): void => {
    for (let chunk: Buffer | null = socket.read(); chunk; chunk = socket.read()) {
      const searched = Math.max(0, text.length - 3)
      text += chunk.toString('latin1')
      const end = text.indexOf('\r\n\r\n', searched)
      const isTooLarge = (end < 0 ? text.length : end) > LARGEST_HEAD
      if (end < 0 && !isTooLarge) continue
      socket.off('readable', onReadable)
      if (isTooLarge) reject(new Error('its headers are over 64 KB'))
      else {
        socket.unshift(Buffer.from(text.slice(end + 4), 'latin1'))
        resolve(text.slice(0, end).split('\r\n'))
      }
      return
    }
  }
  const onEnd = (): void => reject(new Error('it closed before its headers ended'))
  const timer = setTimeout(() => reject(new Error('its headers took too long')), patienceMs)
  socket.on('readable', onReadable).on('end', onEnd).on('close', onEnd)
  return promise.finally(() => {
    clearTimeout(timer)
    socket.off('readable', onReadable).off('end', onEnd).off('close', onEnd)
  })
}
