// One request that a server has yet to answer, with its time limits.
import type { Progress, RunContext } from '../../../core/gate/tool.ts'
import type { Fields } from './messages.ts'

/** How long a request may go without progress. */
export const SILENCE_MS = 50_000
const LONGEST_MS = 30 * 60_000
const BEAT_EVERY_MS = 5000
/** Progress may only grow, and the server's own count must still fit above the beats. */
const BEAT_STEP = 0.0001

export interface CallContext extends Pick<RunContext, 'signal' | 'deadline' | 'progress' | 'input'> {
  /** Null for what Drawbridge sends for itself. */
  client: { id: string } | null
}

export class OpenRequest {
  readonly context: CallContext
  readonly answer = Promise.withResolvers<Fields>()
  readonly #onLate: () => void
  readonly #endsAt = Date.now() + LONGEST_MS
  #timer: NodeJS.Timeout | undefined
  #progress = 0
  #questions = 0
  #isOver = false

  constructor(context: CallContext, onLate: () => void) {
    this.context = context
    this.#onLate = onLate
    this.#allow(context.deadline - Date.now())
  }

  progress(update: Progress): void {
    this.#progress = update.progress
    this.context.progress(update)
    this.#allow(SILENCE_MS)
  }

  /** The server is not silent while it waits for an answer, and the client is told to keep waiting. */
  waitForInput(): () => void {
    this.#questions++
    this.#allow(SILENCE_MS)
    const beat = (): void => {
      this.#progress += BEAT_STEP
      if (!this.#isOver) this.context.progress({ progress: this.#progress, message: 'Waiting for an answer' })
    }
    const beats = setInterval(beat, BEAT_EVERY_MS)
    return () => {
      clearInterval(beats)
      this.#questions--
      this.#allow(SILENCE_MS)
    }
  }

  end(): void {
    this.#isOver = true
    clearTimeout(this.#timer)
  }

  #allow(ms: number): void {
    clearTimeout(this.#timer)
    if (this.#isOver) return
    const left = this.#endsAt - Date.now()
    this.#timer = setTimeout(this.#onLate, this.#questions > 0 ? left : Math.min(ms, left))
  }
}
