const LAST_LOOK_MS = 20

/**
 * Like setTimeout, and gives the function that cancels it. When main wakes from a freeze, its timers
 * run before it reads what arrived meanwhile, so this takes a last look before it calls the time up.
 */
export function after(ms: number, onTimeUp: () => void): () => void {
  let timer = setTimeout(() => {
    timer = setTimeout(onTimeUp, LAST_LOOK_MS)
  }, ms)
  return () => clearTimeout(timer)
}

/** Whether `promise` settled in time. */
export function settlesWithin(ms: number, promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const cancel = after(ms, () => resolve(false))
    const settle = (): void => {
      cancel()
      resolve(true)
    }
    promise.then(settle, settle)
  })
}
