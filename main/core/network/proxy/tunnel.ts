// Copies bytes between two connections, and looks at none of them.
import type { OnReadOpts, Socket } from 'node:net'
import { expected } from '../../../lib/diagnostics.ts'

export const onSocketError = expected('The socket closes next, and that is acted on')

const SMALLEST_BUFFER = 16 << 10
const LARGEST_BUFFER = 512 << 10

/** Closes it so that the other side sees a failure, and not a reply that ended early. */
export function reset(socket: Socket): void {
  if (socket.destroyed) return
  if (socket.connecting || socket.writableEnded) socket.destroy()
  else socket.resetAndDestroy()
}

/** Joins two half-open sockets until both have finished sending, or one fails. */
export function join(one: Socket, other: Socket): void {
  for (const [from, to] of [[one, other] as const, [other, one] as const]) {
    const passOnFailure = (): void => {
      if (!from.readableEnded || !from.writableFinished) reset(to)
    }
    if (from.destroyed) passOnFailure()
    from.on('error', onSocketError).on('close', passOnFailure)
    from.pipe(to)
  }
}

/**
 * Options by which a socket writes what it reads straight to `client`, from one buffer that grows with the
 * traffic. For a download that is about twice as fast as a pipe, which allocates for every 64 KB.
 */
export function readingInto(client: Socket, source: () => Socket): OnReadOpts {
  let buffer = Buffer.allocUnsafe(SMALLEST_BUFFER)
  let isWaiting = false
  const onWritten = (): void => {
    if (!isWaiting || client.writableLength > 0) return
    isWaiting = false
    source().resume()
  }
  return {
    buffer: () => buffer,
    callback(length, filled) {
      client.write(filled.subarray(0, length), onWritten)
      if (length === buffer.length && length < LARGEST_BUFFER) buffer = Buffer.allocUnsafe(length * 2)
      // The buffer must not be filled again while a part of it is still to be written.
      isWaiting = client.writableLength > 0
      return !isWaiting
    },
  }
}
