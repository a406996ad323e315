// One project while clients work in it. Whenever its writers change, the changes so far are recorded first.
// If its inotify queue is empty there is nothing to record, and that costs one system call and no waiting.
import { closeSync } from 'node:fs'
import pLimit from 'p-limit'
import { Backoff } from '../../lib/backoff.ts'
import { logged } from '../../lib/diagnostics.ts'
import { Failure } from '../../model/failure.ts'
import { authorsAmong, GAP, type NamedWriter } from './attribution.ts'
import type { Situation } from './recorder.ts'
import type { ListingAddon } from './scan/listing.ts'
import type { Thread } from './thread.ts'
import type { CaughtUp } from './timeline.ts'

/** A request holds its call for 45 s, and clients give up on it after 60. */
export const WAIT_MS = 10_000
/** How soon a file that the user saves during a command has a copy, in case the command overwrites it. */
export const COPY_EVERY_MS = 2000
const RETRY_MS = [5000, 60_000, 600_000]

export interface ProjectParts {
  thread: Pick<Thread, 'call'>
  addon: ListingAddon
  circumstances(): Pick<Situation, 'privacy' | 'now'>
  onCaughtUp(folder: string, outcome: CaughtUp): void
  onLate(folder: string): void
  onFailure(folder: string, error: unknown): void
}

export class FollowedProject {
  readonly folder: string
  /** Whether a pass has succeeded since this was made. */
  isReady = false
  usedAt = performance.now()
  readonly #parts: ProjectParts
  readonly #queue: number | null
  readonly #turns = pLimit(1)
  readonly #backoff = new Backoff(RETRY_MS)
  #writers: NamedWriter[] = []
  #waiting = 0
  #hearsAll = false
  /** Whether the store says that a client may be writing, which the start after a crash reads. */
  #isOpen: boolean
  /** Whether a client could write while no pass was keeping up, so that the next changes have no known author. */
  #hasGap: boolean
  /** Whether a client has gone ahead of the passes that are waiting. */
  #isBehind = false
  #retryAt = 0
  #copying: NodeJS.Timeout | undefined

  /** @param wasInterrupted Whether Drawbridge last ended while a client could write here. */
  constructor(parts: ProjectParts, folder: string, wasInterrupted = false) {
    const queue = parts.addon.openQueue?.() ?? -1
    this.#parts = parts
    this.folder = folder
    this.#queue = queue < 0 ? null : queue
    this.#hasGap = wasInterrupted
    this.#isOpen = wasInterrupted
  }

  get isBusy(): boolean {
    return this.#waiting > 0 || this.#writers.length > 0
  }

  get hasWriters(): boolean {
    return this.#writers.length > 0
  }

  /**
   * Await it before `begin`. It fails if the first pass is late, since a client that went ahead could destroy
   * files of which there is no copy yet. A pass that has failed holds nobody up, or no client could ever work here.
   */
  firstState(): Promise<void> | undefined {
    if (this.isReady || this.#retryAt > 0) return undefined
    const { promise, resolve, reject } = Promise.withResolvers<void>()
    const message = `Drawbridge is still taking a checkpoint of ${this.folder}, so nothing was started. Try again in a moment.`
    const timer = setTimeout(() => reject(new Failure('unavailable', message)), WAIT_MS)
    void this.#take(async () => {
      if (!this.isReady) await this.#tryToCatchUp()
    }).then(() => resolve(clearTimeout(timer)))
    return promise
  }

  begin(writer: NamedWriter): Promise<void> | undefined {
    return this.#afterRecording(() => {
      this.#setWriters([writer, ...this.#writers])
      this.#hasGap ||= this.#retryAt > 0
      this.#setOpen(true)
    })
  }

  end(writer: NamedWriter): Promise<void> | undefined {
    const others = (): NamedWriter[] => this.#writers.filter((each) => each !== writer)
    // The one that has just finished is the likeliest author.
    if (this.#writers.includes(writer)) this.#writers = [writer, ...others()]
    return this.#afterRecording(() => this.#setWriters(others()))
  }

  /** Makes the first pass before a client has to wait for it. */
  prepare(): void {
    this.#retryAt &&= performance.now()
    void this.#take(() => this.#tryToCatchUp())
  }

  /** The next pass is made even if no file has changed, as when what is hidden has changed. */
  distrustQueue(): void {
    this.#hearsAll = false
  }

  /** Records what has changed, and then runs `work` before any writer can begin or end. Throws a failure of either. */
  inTurn<T>(work: (situation: Situation) => Promise<T>): Promise<T> {
    return this.#take(async () => {
      if (!this.#isUpToDate()) await this.#catchUp()
      return work(this.#situation())
    })
  }

  /** Records what a job or a command has changed so far, or notes that nothing can have been written since the last pass. */
  tend(): void {
    if (this.#waiting > 0) return
    if (!this.hasWriters) this.#setOpen(this.#hasGap)
    else if (this.#queue !== null && !this.#isUpToDate()) void this.#take(() => this.#tryToCatchUp())
  }

  /** Settles once the store knows whether a client could still write. */
  async close(): Promise<void> {
    clearInterval(this.#copying)
    try {
      if (this.#isOpen && !this.isBusy && !this.#hasGap)
        await this.#parts.thread.call('setOpen', this.folder, false)
      if (this.#waiting === 0 && this.#queue !== null) closeSync(this.#queue)
    } catch (error) {
      logged('Closing a project’s timeline')(error)
    }
  }

  #setWriters(writers: NamedWriter[]): void {
    this.#writers = writers
    clearInterval(this.#copying)
    if (writers.some(({ kind }) => kind === 'command'))
      this.#copying = setInterval(() => this.tend(), COPY_EVERY_MS).unref()
  }

  #isUpToDate(): boolean {
    return this.#hearsAll && this.#queue !== null && this.#parts.addon.waiting(this.#queue) === 0
  }

  /** What it gives settles when `change` is made, or when a client can wait no longer. */
  #afterRecording(change: () => void): Promise<void> | undefined {
    this.usedAt = performance.now()
    if (this.#waiting === 0 && this.#isUpToDate()) return void change()
    const done = this.#take(() => this.#tryToCatchUp().then(change))
    if (this.#isBehind) return undefined
    const { promise, resolve } = Promise.withResolvers<void>()
    const timer = setTimeout(() => {
      if (!this.#isBehind) this.#parts.onLate(this.folder)
      this.#isBehind = true
      resolve()
    }, WAIT_MS)
    void done.then(() => resolve(clearTimeout(timer)))
    return promise
  }

  #take<T>(turn: () => Promise<T>): Promise<T> {
    this.usedAt = performance.now()
    this.#waiting++
    return this.#turns(turn).finally(() => {
      if (--this.#waiting > 0 || !this.#isBehind) return
      this.#isBehind = false
      // What the client wrote during the last pass is still in the queue.
      this.#hasGap = !this.#isUpToDate()
    })
  }

  async #tryToCatchUp(): Promise<void> {
    if (this.#isUpToDate() || performance.now() < this.#retryAt) return
    await this.#catchUp().catch((error) => this.#parts.onFailure(this.folder, error))
  }

  async #catchUp(): Promise<void> {
    const { thread, onCaughtUp } = this.#parts
    try {
      const outcome = await thread.call('catchUp', this.#situation())
      if (this.#isBehind) await thread.call('reattribute', outcome.steps, GAP)
      this.#hearsAll = outcome.hearsAll
      this.#hasGap = false
      this.#retryAt = 0
      this.isReady = true
      this.#backoff.reset()
      onCaughtUp(this.folder, outcome)
    } catch (error) {
      this.#hearsAll = false
      this.#hasGap ||= this.hasWriters
      this.#retryAt = performance.now() + this.#backoff.next()
      throw error
    }
  }

  #situation(): Situation {
    const authors = this.#hasGap ? [GAP] : authorsAmong(this.#writers, this.folder)
    return { ...this.#parts.circumstances(), folder: this.folder, queue: this.#queue, authors }
  }

  #setOpen(isOpen: boolean): void {
    if (isOpen === this.#isOpen || !this.isReady) return
    this.#isOpen = isOpen
    this.#parts.thread.call('setOpen', this.folder, isOpen).catch(logged('Noting that a client can write'))
  }
}
