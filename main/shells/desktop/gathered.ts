/** Turns a burst of calls into one run of `task`, a moment after the first. */
export function gathered(delayMs: number, task: () => void): () => void {
  let isDue = false
  return () => {
    if (isDue) return
    isDue = true
    setTimeout(() => {
      isDue = false
      task()
    }, delayMs)
  }
}
