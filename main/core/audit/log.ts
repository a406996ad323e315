// The recorder: what to do with an event when the store works, and when it does not.

import { Signal } from '../../lib/signal.ts'
import { SPARE_FILES } from '../../lib/storage/reserve.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { Health } from '../health/health.ts'
import type { Backlog } from './backlog.ts'
import { isDiskFull, isLocked } from './database.ts'
import type { AuditEntry, Recorder } from './entry.ts'
import { type EventDraft, toDraft } from './event.ts'
import type { AuditWriter } from './writer.ts'

const RETRY_EVERY_MS = 2000
/** A result waits this long for another event, so that a run of calls takes one commit each and not two. */
const RESULT_WAITS_MS = 20
/** A client can stop jobs at will, so it gets half of the reserve. The rest is for what the user takes away. */
const SPARES_FOR_THE_USER = SPARE_FILES / 2
/** These work on a full disk, since what they stop may be what fills it. */
const STOPPING_TOOLS = ['job_kill', 'pty_close', 'agent_stop']
const CHECK = { id: 'audit', title: 'Audit log' }
const MEND = 'Close the program that holds ~/.drawbridge/audit.db, make it writable, or free disk space.'

export interface LogParts {
  writer: AuditWriter
  backlog: Backlog
  health: Health
  secrets(): Iterable<string>
}

export class AuditLog implements Recorder {
  readonly appended = new Signal()
  readonly #parts: LogParts
  #fault: string | null = null
  #soon: NodeJS.Immediate | null = null
  #later: NodeJS.Timeout | null = null
  #retry: NodeJS.Timeout | undefined
  #isClosed = false

  constructor(parts: LogParts) {
    this.#parts = parts
    parts.health.report({ ...CHECK, state: 'ok', detail: 'Events are being recorded.' })
  }

  record(entry: AuditEntry): number {
    const draft = toDraft(entry, this.#parts.secrets())
    try {
      return this.#write([draft])
    } catch (error) {
      const isStop = entry.kind === 'call' && STOPPING_TOOLS.includes(entry.tool ?? '')
      if (isStop && error instanceof Failure && isDiskFull(error.cause)) return this.#keepInReserve(draft)
      throw error
    }
  }

  note(entry: AuditEntry): void {
    this.#parts.backlog.add(toDraft(entry, this.#parts.secrets()))
    if (this.#fault !== null) return
    if (entry.kind === 'result') this.#later ??= setTimeout(() => this.flush(), RESULT_WAITS_MS)
    // After this turn of the loop, so that a refusal or the kill switch's work goes first.
    else this.#soon ??= setImmediate(() => this.flush())
  }

  /** Stores the waiting notes if it can. */
  flush(): void {
    if (this.#soon) clearImmediate(this.#soon)
    if (this.#later) clearTimeout(this.#later)
    this.#soon = null
    this.#later = null
    try {
      this.#write([])
    } catch {
      // It shows through health, and is tried again.
    }
  }

  /** Takes no more events. Notes that still cannot be stored are kept for the next start. */
  stop(): void {
    this.flush()
    this.#isClosed = true
    clearTimeout(this.#retry)
    if (!this.#parts.backlog.isEmpty) this.#parts.backlog.save(this.#parts.writer.head?.id ?? 0)
  }

  /** Gives the id that the event will get, since the backlog is stored in order and before anything else. */
  #keepInReserve(draft: EventDraft): number {
    const { backlog, writer } = this.#parts
    const headId = writer.head?.id ?? 0
    const place = backlog.add(draft)
    try {
      backlog.save(headId, SPARES_FOR_THE_USER)
    } catch {
      // A stop is never refused for want of space. Its event waits in memory, like a note.
    }
    return place === null ? 0 : headId + place
  }

  #write(drafts: readonly EventDraft[]): number {
    if (this.#isClosed) throw new Failure('unavailable', 'Drawbridge is quitting. Try again once it is back.')
    const { writer, backlog } = this.#parts
    const all = [...backlog.list(), ...drafts]
    if (this.#fault !== null) {
      const summary = `The log can be written again. Calls were refused because: ${this.#fault}`
      all.splice(all.length - drafts.length, 0, toDraft({ kind: 'system', summary }, []))
    }
    let id = 0
    try {
      if (all.length > 0) id = writer.append(all)
      else writer.store()
    } catch (error) {
      throw this.#fail(error)
    }
    backlog.clear()
    if (this.#fault !== null) this.#recover()
    if (all.length > 0) this.appended.emit()
    return id
  }

  #fail(error: unknown): Failure {
    const cause = isLocked(error)
      ? 'another program has locked audit.db'
      : messageOf(error).replace(/\.$/, '')
    this.#fault = `${cause}.`
    clearTimeout(this.#retry)
    this.#retry = setTimeout(() => this.flush(), RETRY_EVERY_MS).unref()
    const detail = `The audit log cannot be written, so calls are refused: ${cause}.`
    const mend = error instanceof Failure ? undefined : `${MEND} Drawbridge then goes on by itself.`
    this.#parts.health.report({ ...CHECK, state: 'failed', detail, mend })
    const wayOut = isDiskFull(error)
      ? ` If something of yours is filling the disk, these still work: ${STOPPING_TOOLS.join(', ')}.`
      : ''
    return new Failure('unavailable', `${detail}${wayOut} Ask the user to look at the Drawbridge window.`, {
      cause: error,
    })
  }

  #recover(): void {
    this.#fault = null
    clearTimeout(this.#retry)
    this.#parts.writer.waitForLocks()
    this.#parts.health.report({ ...CHECK, state: 'ok', detail: 'Events are being recorded.' })
  }
}
