// Off means off. The latch file carries the state across restarts and lets `drawbridge disable` in,
// but while the app runs only the user, through `enable`, turns it back on.

import { lstatSync, rmSync, writeFileSync } from 'node:fs'
import type { Disabled } from '../../../preload/contract/control.ts'
import { Signal, type Unsubscribe } from '../../lib/signal.ts'
import type { Watches } from '../../lib/watch.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { StopReport } from '../../model/process.ts'
import type { Recorder } from '../audit/entry.ts'
import type { Notices } from '../health/notices.ts'
import type { Grants } from './grants.ts'
import type { Requests } from './requests.ts'

interface Parts {
  latch: string
  audit: Recorder
  notices: Notices
  watches: Watches
  grants: Grants
  requests: Requests
  processes: { stopAll(): Promise<StopReport> }
}

export const ENDED_BY_KILL_SWITCH = 'the kill switch'

export class KillSwitch {
  /** Fires on disable, on enable, and when the report is in. */
  readonly changed = new Signal()
  /** Null while enabled. */
  state: Disabled | null = null
  /** Names the desktop apps that clients have started and that are still open. No stop ends them. */
  openApps: () => string[] = () => []
  readonly #parts: Parts
  readonly #stopWatching: Unsubscribe
  #stopping: Promise<void> = Promise.resolve()

  constructor(parts: Parts) {
    this.#parts = parts
    this.#stopWatching = parts.watches.follow([parts.latch], () => this.#followLatch())
    const latch = lstatSync(parts.latch, { throwIfNoEntry: false })
    if (latch) {
      const by = 'the kill switch, before this start'
      this.state = { by, at: latch.mtimeMs, report: null, isFromBeforeStart: true }
    }
  }

  assertEnabled(): void {
    if (this.state) throw disabledFailure()
  }

  /** Refuses calls before it returns, and resolves once the processes are verified gone. */
  disable(by: string): Promise<void> {
    if (this.state) return this.#stopping
    const { audit, grants, requests, processes } = this.#parts
    const state: Disabled = { by, at: Date.now(), report: null }
    this.state = state
    const stopping = processes.stopAll()
    this.#writeLatch()
    this.changed.emit()
    const ended = {
      grants: grants.revokeAll(ENDED_BY_KILL_SWITCH),
      requests: requests.endAll(ENDED_BY_KILL_SWITCH),
    }
    audit.note({ kind: 'kill', summary: 'Disabled everything', decidedBy: by })
    this.#stopping = stopping
      .catch((error: unknown) => ({
        stopped: 0,
        unconfined: [],
        survivors: [],
        unverified: messageOf(error),
      }))
      .then((stopped) => {
        const leftOpen = this.openApps()
        const report = { ...stopped, ...ended, ...(leftOpen.length > 0 && { leftOpen }) }
        if (this.state === state) this.state = { ...state, report }
        const doubt = report.unverified ? `. Not verified: ${report.unverified}` : ''
        const spared = leftOpen.length > 0 ? `. Left open: ${leftOpen.join(', ')}` : ''
        const summary = `Processes stopped: ${report.stopped}. Survivors: ${report.survivors.length}${spared}${doubt}`
        audit.note({
          kind: 'kill',
          summary,
          decidedBy: by,
          outcome: report.survivors.length > 0 || report.unverified ? 'error' : 'ok',
          durationMs: Date.now() - state.at,
          detail: report,
        })
        this.changed.emit()
      })
    return this.#stopping
  }

  async enable(by: string): Promise<void> {
    await this.#stopping
    if (!this.state) return
    this.#parts.audit.record({ kind: 'enable', summary: 'Enabled again', decidedBy: by })
    rmSync(this.#parts.latch, { force: true, recursive: true })
    this.state = null
    this.changed.emit()
  }

  close(): void {
    this.#stopWatching()
  }

  #followLatch(): void {
    const isLatched = lstatSync(this.#parts.latch, { throwIfNoEntry: false }) !== undefined
    if (isLatched) void this.disable('drawbridge disable')
    else if (this.state) this.#writeLatch()
  }

  #writeLatch(): void {
    try {
      // Empty, so that it needs no free block.
      writeFileSync(this.#parts.latch, '', { flag: 'a', mode: 0o600 })
    } catch (error) {
      this.#parts.notices.show({
        id: 'latch',
        tone: 'failure',
        title: 'Drawbridge is disabled, but will not stay so after a restart',
        lines: [`The latch file cannot be written: ${messageOf(error)}`],
      })
    }
  }
}

export function disabledFailure(): Failure {
  return new Failure(
    'disabled',
    'The user has disabled Drawbridge. Stop, and tell the user; only they can enable it again.',
  )
}
