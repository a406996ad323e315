// A run's own pseudo-terminal, and the copy of its screen for the window. While a user's terminal shows the run,
// the relay reads the master and sends copies. Otherwise main reads it, and answers as a terminal would.
import { closeSync, writeSync } from 'node:fs'
import { ReadStream } from 'node:tty'
import type { Frame } from '../../../preload/contract/activity.ts'
import { type PtyPair, readWaiting } from '../../core/processes/pty.ts'
import { ScreenLink } from '../../core/screens/screen-link.ts'
import type { ScreenApi } from '../../core/screens/screen-worker.entry.ts'
import { type Descriptors, orFail } from '../../lib/descriptors.ts'
import { expected, logged } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import type { WorkerLink } from '../../lib/worker-link.ts'
import type { Size } from './cli-link.ts'

/** This much of the copies waits unparsed until somebody looks, so that a short run starts no thread. */
const MOST_KEPT_BYTES = 128 * 1024
/** Beyond this much unparsed output, a detached program has to wait and copies are left out. */
const MOST_UNPARSED_BYTES = 512 * 1024
const LARGEST_SCREEN: Size = { cols: 1000, rows: 500 }

export interface TerminalParts {
  system: Descriptors
  screens: WorkerLink<ScreenApi>
}

export class RunTerminal {
  readonly pty: PtyPair
  readonly changed = new Signal()
  /** Counts the changes to the screen. */
  revision = 0
  isClosed = false
  readonly #system: Descriptors
  readonly #screen: ScreenLink
  #size: Size
  /** Null once the screen is open. */
  #kept: Buffer | null = Buffer.alloc(0)
  #reader: ReadStream | null = null
  #parsed: Promise<void> = Promise.resolve()
  #unparsed = 0

  constructor({ system, screens }: TerminalParts, id: string, pty: PtyPair, size: Size) {
    this.pty = pty
    this.#system = system
    this.#screen = new ScreenLink(id, screens)
    this.#size = fitted(size)
  }

  /** Reads the program's output here, until `stopReading`. */
  startReading(): void {
    if (this.#reader || this.isClosed) return
    // The stream closes its descriptor, which is the only sure way to make it stop reading.
    this.#reader = new ReadStream(orFail<number>(this.#system.duplicate(this.pty.master)))
    this.#reader.on('error', expected('The terminal is closed with its run'))
    this.#reader.on('data', (bytes: Buffer) => {
      this.#parse(bytes, true)
      if (this.#unparsed > MOST_UNPARSED_BYTES) this.#reader?.pause()
    })
  }

  stopReading(): void {
    // Reading emits what the stream holds as 'data'.
    while (this.#reader && this.#reader.read() !== null);
    this.#reader?.destroy()
    this.#reader = null
  }

  /** Takes a copy of what a user's terminal has shown. That terminal answers any query in it. */
  copy(bytes: Buffer): void {
    if (this.#kept && this.#kept.length + bytes.length <= MOST_KEPT_BYTES) {
      this.#kept = Buffer.concat([this.#kept, bytes])
      this.#announce()
    } else if (this.#unparsed <= MOST_UNPARSED_BYTES) this.#parse(bytes, false)
  }

  /** Follows the size that the relay has given the terminal. */
  resize(size: Size): void {
    const { cols, rows } = fitted(size)
    if (cols === this.#size.cols && rows === this.#size.rows) return
    if (this.#kept?.length) this.#open()
    this.#size = { cols, rows }
    if (!this.#kept) this.#inTurn(() => this.#screen.resize(cols, rows))
  }

  async frame(): Promise<Frame> {
    this.#open()
    await this.#parsed
    return this.#screen.frame()
  }

  /** Brings a user's terminal of that size to where this one is. */
  async drawingFor(size: Size | null): Promise<string> {
    if (size) this.resize(size)
    return (await this.frame()).drawing + (await this.#screen.reportingModes())
  }

  /** Takes the last output, and closes both descriptors. The screen can still be read. */
  close(): void {
    const wasReading = this.#reader !== null
    this.stopReading()
    if (wasReading) this.#parse(readWaiting(this.pty.master), false)
    this.isClosed = true
    closeSync(this.pty.master)
    closeSync(this.pty.slave)
    if (!this.#kept) this.#inTurn(() => this.#screen.close())
  }

  #open(): void {
    const kept = this.#kept
    if (!kept) return
    this.#kept = null
    const { cols, rows } = this.#size
    this.#inTurn(() => this.#screen.open(cols, rows))
    this.#parse(kept, false)
    if (this.isClosed) this.#inTurn(() => this.#screen.close())
  }

  #parse(bytes: Buffer, answers: boolean): void {
    this.#open()
    this.#unparsed += bytes.length
    this.#inTurn(async () => {
      const { answer } = await this.#screen.write(bytes).finally(() => {
        this.#unparsed -= bytes.length
        if (this.#unparsed <= MOST_UNPARSED_BYTES / 2) this.#reader?.resume()
      })
      if (answers && answer && !this.isClosed) this.#answer(answer)
    })
  }

  #answer(text: string): void {
    try {
      writeSync(this.pty.master, text)
    } catch {
      // A program that leaves its input unread does not wait for an answer.
    }
  }

  #inTurn(step: () => Promise<void>): void {
    this.#parsed = this.#parsed
      .then(step)
      .catch(logged("Drawing a run's screen"))
      .then(() => this.#announce())
  }

  #announce(): void {
    this.revision++
    this.changed.emit()
  }
}

function fitted({ cols, rows }: Size): Size {
  return { cols: Math.min(cols, LARGEST_SCREEN.cols), rows: Math.min(rows, LARGEST_SCREEN.rows) }
}
