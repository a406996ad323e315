/** How long to wait before trying again. The waits grow with each failure, and the last one repeats. */
export class Backoff {
  /** Failures in a row. */
  failures = 0
  readonly #delaysMs: readonly number[]
  readonly #steadyMs: number

  /** @param steadyMs An attempt that worked for longer than this starts the waits afresh. */
  constructor(delaysMs: readonly number[], steadyMs = Infinity) {
    this.#delaysMs = delaysMs
    this.#steadyMs = steadyMs
  }

  /** Counts a failure, and gives the wait that follows it. */
  next(workedMs = 0): number {
    if (workedMs > this.#steadyMs) this.reset()
    return this.#delaysMs[Math.min(this.failures++, this.#delaysMs.length - 1)] ?? 0
  }

  /** Like `next`, but gives undefined in place of repeating the last wait. */
  nextOrGiveUp(): number | undefined {
    return this.#delaysMs[this.failures++]
  }

  reset(): void {
    this.failures = 0
  }
}
