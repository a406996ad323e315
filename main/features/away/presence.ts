// Whether the user is at the desk, judged by the time of their last key or mouse movement.
import type { Host } from '../../core/host/host.ts'

export const AWAY_AFTER_MS = 3 * 60_000
/** The system counts idle time in whole seconds. */
const JITTER_MS = 1500

export interface Look {
  isAway: boolean
  lastInputAt: number
  /** Whether an absence lies between the last look and this one, as when the machine slept. */
  wasAwayBetween: boolean
}

export class Presence {
  readonly #host: Pick<Host, 'desk'>
  #lastInputAt = 0

  constructor(host: Pick<Host, 'desk'>) {
    this.#host = host
  }

  get isAway(): boolean {
    const desk = this.#host.desk()
    return !desk || desk.isLocked || desk.idleMs >= AWAY_AFTER_MS
  }

  look(): Look {
    const before = this.#lastInputAt
    const inputAt = Date.now() - (this.#host.desk()?.idleMs ?? 0)
    if (Math.abs(inputAt - before) > JITTER_MS) this.#lastInputAt = inputAt
    const lastInputAt = this.#lastInputAt
    return { isAway: this.isAway, lastInputAt, wasAwayBetween: lastInputAt - before >= AWAY_AFTER_MS }
  }
}
