// One pseudo-terminal's two descriptors.
import { closeSync, constants, openSync, readSync, writeSync } from 'node:fs'
import { ReadStream } from 'node:tty'
import { errnoOf, Failure, messageOf } from '../../model/failure.ts'

/** node-pty's addon. Its `open()` wrapper reads from the slave too, which would steal the program's input. */
interface PtyAddon {
  open(cols: number, rows: number): { master: number; slave: number; pty: string }
  resize(master: number, cols: number, rows: number): void
}

const MAX_UNREAD_BYTES = 1024 * 1024
const RETRY_WRITE_MS = 10

export interface PtyPair {
  master: number
  slave: number
  resize(cols: number, rows: number): void
}

/** Both descriptors are the caller's to close. */
export async function openPtyPair(cols: number, rows: number): Promise<PtyPair> {
  const { default: nodePty } = await import('node-pty')
  const addon = (nodePty as unknown as { native: PtyAddon }).native
  const { master, slave, pty: path } = addon.open(cols, rows)
  try {
    // The addon's slave is non-blocking, and programs would inherit that and fail on their first read.
    const blocking = openSync(path, constants.O_RDWR | constants.O_NOCTTY)
    return { master, slave: blocking, resize: (cols, rows) => addon.resize(master, cols, rows) }
  } catch (error) {
    closeSync(master)
    throw error
  } finally {
    closeSync(slave)
  }
}

/** The output that is waiting at a master now. */
export function readWaiting(master: number): Buffer {
  const buffer = Buffer.alloc(128 * 1024)
  let filled = 0
  try {
    for (let read = 1; read > 0 && filled < buffer.length; filled += read) {
      read = readSync(master, buffer.subarray(filled))
    }
  } catch {
    // EAGAIN: there is no more.
  }
  return buffer.subarray(0, filled)
}

export class Pty {
  /** For the program. It stays open here until `close`, so that the last output outlives the program. */
  readonly slave: number
  readonly #pair: PtyPair
  readonly #reader: ReadStream
  readonly #onOutput: (bytes: Buffer) => void
  #unwritten = Buffer.alloc(0)
  #retry: NodeJS.Timeout | undefined
  #open = true

  static async open(cols: number, rows: number, onOutput: (bytes: Buffer) => void): Promise<Pty> {
    try {
      return new Pty(await openPtyPair(cols, rows), onOutput)
    } catch (error) {
      throw new Failure(
        'unavailable',
        `No terminal could be opened: ${messageOf(error)} Use shell_exec or job_start.`,
      )
    }
  }

  private constructor(pair: PtyPair, onOutput: (bytes: Buffer) => void) {
    this.slave = pair.slave
    this.#pair = pair
    this.#onOutput = onOutput
    this.#reader = new ReadStream(pair.master)
    // The stream closes the master when it fails, and the number may then be reused for another file.
    this.#reader.on('data', onOutput).on('error', () => this.#stopWriting())
  }

  /** While paused, the program blocks on its next write. */
  setPaused(paused: boolean): void {
    if (paused) this.#reader.pause()
    else this.#reader.resume()
  }

  resize(cols: number, rows: number): void {
    if (this.#usable) this.#pair.resize(cols, rows)
  }

  /** False, with nothing written, if the program has left too much unread. */
  write(text: string): boolean {
    if (this.#unwritten.length + Buffer.byteLength(text) > MAX_UNREAD_BYTES) return false
    this.#unwritten = Buffer.concat([this.#unwritten, Buffer.from(text)])
    this.#flush()
    return true
  }

  dropUnwritten(): void {
    this.#unwritten = Buffer.alloc(0)
  }

  /** Delivers the output that is still on its way, then closes both descriptors. */
  close(): void {
    if (this.#usable) this.#drain()
    this.#stopWriting()
    this.#reader.destroy()
    closeSync(this.slave)
  }

  get #usable(): boolean {
    return this.#open && !this.#reader.destroyed
  }

  #stopWriting(): void {
    this.#open = false
    clearTimeout(this.#retry)
  }

  // Node's own streams write to a master synchronously, and would hang main on a program that does not read.
  #flush(): void {
    clearTimeout(this.#retry)
    try {
      while (this.#usable && this.#unwritten.length > 0) {
        this.#unwritten = this.#unwritten.subarray(writeSync(this.#pair.master, this.#unwritten))
      }
    } catch (error) {
      if (errnoOf(error) === 'EAGAIN') this.#retry = setTimeout(() => this.#flush(), RETRY_WRITE_MS)
      else this.dropUnwritten()
    }
  }

  #drain(): void {
    // Reading emits what the stream holds as 'data'.
    while (this.#reader.read() !== null);
    const rest = readWaiting(this.#pair.master)
    if (rest.length > 0) this.#onOutput(rest)
  }
}
