// Main's end of the connection to one `drawbridge run`, `ps` or `attach`. native/relay/app-link.h describes the frames.
import { once } from 'node:events'
import { closeSync, openSync } from 'node:fs'
import { connect, type Socket } from 'node:net'
import { join } from 'node:path'
import type { Paths } from '../../core/host/paths.ts'
import { type Descriptors, orFail } from '../../lib/descriptors.ts'
import { expected } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'

/** The exit code for a failure of Drawbridge's own, as `env` and `timeout` have it. */
export const OWN_FAILURE = 125

const HEADER_BYTES = 5
/** Above the largest command line and environment that a system starts a program with. */
const MOST_FRAME_BYTES = 8 * 1024 * 1024

export interface Size {
  cols: number
  rows: number
}

export class CliLink {
  readonly resized = new Signal<Size>()
  /** The number of a signal for the command. */
  readonly signalled = new Signal<number>()
  /** The end of what the terminal has shown since the last time. */
  readonly shown = new Signal<Buffer>()
  /** Null if the command has no terminal. */
  size: Size | null = null
  readonly #socket: Socket
  readonly #system: Descriptors
  readonly #closing = new AbortController()
  readonly #request = Promise.withResolvers<Buffer | null>()
  readonly #ready = Promise.withResolvers<void>()
  #unread: Buffer = Buffer.alloc(0)

  /** Connects to the socket on which the command waits, in ~/.drawbridge/run. */
  static async open(paths: Paths, name: string, system: Descriptors): Promise<CliLink> {
    // A socket's address holds about 100 bytes, which the whole path can exceed.
    const folder = openSync(paths.run, 'r')
    try {
      const socket = connect(join(paths.platform === 'linux' ? `/proc/self/fd/${folder}` : paths.run, name))
      await once(socket, 'connect')
      return new CliLink(socket, system)
    } finally {
      closeSync(folder)
    }
  }

  private constructor(socket: Socket, system: Descriptors) {
    this.#socket = socket
    this.#system = system
    socket.on('data', (bytes: Buffer) => this.#read(bytes)).on('error', expected('A close follows'))
    socket.on('close', () => {
      this.#closing.abort()
      this.#request.resolve(null)
      this.#ready.resolve()
    })
  }

  /** Aborts when the command has gone. */
  get gone(): AbortSignal {
    return this.#closing.signal
  }

  /** Null if the command has gone without one. */
  get request(): Promise<Buffer | null> {
    return this.#request.promise
  }

  async closed(): Promise<void> {
    if (!this.gone.aborted) await once(this.gone, 'abort')
  }

  print(text: string): void {
    this.#send('p', text)
  }

  /** Says it on standard error, after "drawbridge: ". */
  note(text: string): void {
    this.#send('n', withoutControls(text))
  }

  draw(drawing: string): void {
    this.#send('d', drawing)
  }

  /** The command has started, has been suspended, or has begun to use its terminal. */
  tell(kind: 'S' | 'T' | 'K'): void {
    this.#send(kind, '')
  }

  /**
   * Gives the command copies of these descriptors, by their letters. Resolves once it has set them up, or has gone.
   * @param drawing What it shows before it reads the terminal.
   */
  handOver(descriptors: ReadonlyMap<string, number>, drawing = ''): Promise<void> {
    if (this.#socket.destroyed) return this.#ready.promise
    const frame = frameOf('s', `${[...descriptors.keys()].join('')}\0${drawing}`)
    const { fd } = (this.#socket as Socket & { _handle: { fd: number } })._handle
    const sent = orFail<number>(this.#system.send(fd, frame, [...descriptors.values()]))
    if (sent < frame.length) this.#socket.write(frame.subarray(sent))
    return this.#ready.promise
  }

  /** With a `signal`, the command dies of it, as its shell expects. */
  exit(code: number, { signal = 0, lastWords = '' } = {}): void {
    this.#send('x', Buffer.concat([Buffer.of(code, signal), Buffer.from(withoutControls(lastWords))]))
  }

  close(): void {
    this.#socket.destroy()
  }

  #send(kind: string, body: string | Buffer): void {
    if (this.#socket.writable) this.#socket.write(frameOf(kind, body))
  }

  #read(bytes: Buffer): void {
    this.#unread = Buffer.concat([this.#unread, bytes])
    while (this.#unread.length >= HEADER_BYTES) {
      const end = HEADER_BYTES + this.#unread.readUInt32LE(1)
      if (end > MOST_FRAME_BYTES) this.close()
      if (this.#unread.length < end) return
      const [kind, body] = [this.#unread.toString('latin1', 0, 1), this.#unread.subarray(HEADER_BYTES, end)]
      this.#unread = this.#unread.subarray(end)
      this.#take(kind, body)
    }
  }

  #take(kind: string, body: Buffer): void {
    if (kind === 'q') this.#request.resolve(body)
    else if (kind === 'r') this.#ready.resolve()
    else if (kind === 'c') this.shown.emit(body)
    else if (kind === 'k' && body.length === 1) this.signalled.emit(body.readUInt8())
    else if (kind === 'z' && body.length === 4) {
      this.size = { cols: body.readUInt16LE(0), rows: body.readUInt16LE(2) }
      this.resized.emit(this.size)
    } else this.close()
  }
}

function frameOf(kind: string, body: string | Buffer): Buffer {
  const frame = Buffer.concat([Buffer.alloc(HEADER_BYTES, kind), Buffer.from(body)])
  frame.writeUInt32LE(frame.length - HEADER_BYTES, 1)
  return frame
}

/** A file's or a host's name may be a run's choice, and these lines do not pass the terminal's filter. */
export function withoutControls(text: string): string {
  return text.replace(/\p{Cc}/gu, ' ')
}
