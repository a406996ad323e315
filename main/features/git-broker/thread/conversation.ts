// One connection from native/git-helper. Both directions use git's packets. The sandbox sends the fields of its
// request, a flush, its standard input and another flush. The first byte of each packet of the reply is a `BAND`.
import { once } from 'node:events'
import { Socket } from 'node:net'
import { PassThrough } from 'node:stream'
import { expected } from '../../../lib/diagnostics.ts'
import { ByteReader } from '../../../lib/git/byte-reader.ts'
import { packet, readPacket } from '../../../lib/git/packets.ts'
import { Failure } from '../../../model/failure.ts'
import type { Printed, SessionEnd } from '../messages.ts'

const BAND = { output: 1, error: 2, refusal: 3, exit: 4 }
const MOST_BAND_BYTES = 65_515
const MOST_FIELDS = 16
/** Above the largest push that the judge takes, so that the judge is the one to refuse it. */
const MOST_BYTES = 3 * 2 ** 30
const REQUEST_PATIENCE_MS = 10_000
const LAST_WORDS_PATIENCE_MS = 10_000
const LONGEST_MS = 2 * 3600_000
/** What ssh itself exits with when it fails. */
const REFUSED_CODE = 255

export class Conversation {
  /** The program's standard input. It flows once the request has been read. */
  readonly input = new PassThrough().on('error', expected('Whoever reads it hears of the cut'))
  readonly #socket: Socket
  readonly #reader: ByteReader
  readonly #ended = new AbortController()
  readonly #timer = setTimeout(() => this.cut('It has lasted two hours, which is the limit.'), LONGEST_MS)

  constructor(descriptor: number) {
    this.#socket = new Socket({ fd: descriptor, readable: true, writable: true })
    this.#socket.on('error', expected('A close follows')).on('close', () => this.cut('Git has gone.'))
    const limits = { mostBytes: MOST_BYTES, patienceMs: LONGEST_MS }
    this.#reader = new ByteReader(this.#socket, { ...limits, signal: this.signal })
  }

  /** Aborts when the program has gone or the conversation is cut. */
  get signal(): AbortSignal {
    return this.#ended.signal
  }

  cut(reason: string): void {
    this.#ended.abort(new Failure('denied', reason))
    this.input.destroy(this.signal.reason)
  }

  async readRequest(): Promise<string[]> {
    const timer = setTimeout(() => this.cut('The request did not arrive in time.'), REQUEST_PATIENCE_MS)
    const fields: string[] = []
    try {
      for (let field = await readPacket(this.#reader); field; field = await readPacket(this.#reader))
        if (fields.push(field.toString()) > MOST_FIELDS)
          throw new Failure('invalid_input', 'The request has too many arguments.')
    } finally {
      clearTimeout(timer)
    }
    this.#pumpInput().catch(() => this.cut('Its input broke off or was malformed.'))
    return fields
  }

  async readInput(mostBytes: number): Promise<Buffer> {
    const chunks: Buffer[] = []
    let length = 0
    for await (const chunk of this.input) {
      chunks.push(chunk)
      length += chunk.length
      if (length > mostBytes)
        throw new Failure('too_large', `The commit or tag is larger than ${mostBytes / 2 ** 20} MB.`)
    }
    return Buffer.concat(chunks)
  }

  /** Settles when the program can take more. */
  async write(bytes: Buffer): Promise<void> {
    this.signal.throwIfAborted()
    this.#send(BAND.output, bytes)
    if (this.#socket.writableNeedDrain) await once(this.#socket, 'drain', { signal: this.signal })
  }

  async finish(last: Printed | { refusal: string }): Promise<SessionEnd> {
    clearTimeout(this.#timer)
    const [code, refusal] = 'refusal' in last ? [REFUSED_CODE, last.refusal] : [last.code, null]
    if ('refusal' in last) this.#send(BAND.refusal, Buffer.from(`Drawbridge: ${last.refusal}\n`))
    else {
      this.#send(BAND.output, Buffer.from(last.stdout))
      this.#send(BAND.error, Buffer.from(last.stderr))
    }
    this.#send(BAND.exit, Buffer.of(code))
    const socket = this.#socket
    const end = { code, refusal, sent: this.#reader.position, received: socket.bytesWritten ?? 0 }
    socket.setTimeout(LAST_WORDS_PATIENCE_MS, () => socket.destroy()).destroySoon()
    if (!socket.closed)
      await once(socket, 'close').catch(expected('The program need not wait for its answer'))
    return end
  }

  #send(band: number, bytes: Buffer): void {
    for (let at = 0; at < bytes.length && this.#socket.writable; at += MOST_BAND_BYTES)
      this.#socket.write(packet(Buffer.concat([Buffer.of(band), bytes.subarray(at, at + MOST_BAND_BYTES)])))
  }

  async #pumpInput(): Promise<void> {
    for (let bytes = await readPacket(this.#reader); bytes; bytes = await readPacket(this.#reader))
      if (!this.input.write(bytes)) await once(this.input, 'drain', { signal: this.signal })
    this.input.end()
    // Nothing more may come. Reading on is how the program's end is seen while a request waits.
    await this.#reader.peek()
    throw new Error('bytes follow the input')
  }
}
