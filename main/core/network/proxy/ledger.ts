// The proxy's list of allowed connections. It reports them to main in batches, so that a busy sandbox costs main little.
import type { Socket } from 'node:net'
import type { Report } from '../messages.ts'
import { reset } from './tunnel.ts'

const FIRST_REPORT_MS = 50
const LATER_REPORTS_MS = 1000

type Row = Report[number]

export interface Opened extends Pick<Row, 'sandbox' | 'host' | 'port' | 'command'> {
  client: Socket
  inode(): number
}

interface Entry extends Opened {
  openedAt: number
  /** The sum of its bytes when it was last reported. */
  reported: number | null
}

export class Ledger {
  readonly #send: (report: Report) => void
  readonly #entries = new Map<number, Entry>()
  readonly #soon = setTimeout(() => this.report(), FIRST_REPORT_MS).unref()
  readonly #later = setTimeout(() => this.report(), LATER_REPORTS_MS).unref()
  #isDue = false
  lastId = 0

  constructor(send: (report: Report) => void) {
    this.#send = send
  }

  add(opened: Opened): number {
    this.#entries.set(++this.lastId, { ...opened, openedAt: Date.now(), reported: null })
    opened.client.on('close', () => this.#reportSoon())
    this.#reportSoon()
    return this.lastId
  }

  /** Takes back one that never reached its server, unless main has heard of it. */
  withdraw(id: number): void {
    if (this.#entries.get(id)?.reported === null) this.#entries.delete(id)
  }

  cut(id: number): void {
    const entry = this.#entries.get(id)
    if (entry) reset(entry.client)
  }

  report(): void {
    this.#isDue = false
    const rows: Report = []
    for (const [id, entry] of this.#entries) {
      const { sandbox, host, port, command, openedAt, client } = entry
      const { bytesRead: sent, bytesWritten: received, destroyed: hasEnded } = client
      if (hasEnded) this.#entries.delete(id)
      else if (entry.reported === sent + received) continue
      const inode = command === null && entry.reported === null && !hasEnded ? entry.inode() : 0
      entry.reported = sent + received
      rows.push({ id, sandbox, host, port, command, inode, openedAt, sent, received, hasEnded })
    }
    if (rows.length > 0) this.#send(rows)
    if (this.#entries.size > 0) this.#later.refresh()
  }

  #reportSoon(): void {
    if (!this.#isDue) this.#soon.refresh()
    this.#isDue = true
  }
}
