// Notices when a running server has gone unused for long.

export class IdleTimer {
  #timer: NodeJS.Timeout | undefined
  #users = 0
  #usedAt = 0

  /** Starts the wait afresh. With 0, the server never counts as idle. */
  watch(afterMs: number, isWanted: () => boolean, onIdle: () => void): void {
    this.cancel()
    this.#usedAt = performance.now()
    const check = (): void => {
      const left = this.#users > 0 || isWanted() ? afterMs : this.#usedAt + afterMs - performance.now()
      if (left <= 0) onIdle()
      else this.#timer = setTimeout(check, left).unref()
    }
    if (afterMs > 0) this.#timer = setTimeout(check, afterMs).unref()
  }

  cancel(): void {
    clearTimeout(this.#timer)
  }

  /** The server is in use until the returned function is called. */
  use(): () => void {
    this.#users++
    return () => {
      this.#users--
      this.#usedAt = performance.now()
    }
  }
}
