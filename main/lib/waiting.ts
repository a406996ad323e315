import type { Signal } from './signal.ts'

export interface WaitOptions {
  /** Epoch ms. Without it, there is no limit. */
  until?: number
  signal?: AbortSignal
}

/** Whether `holds` came true in time. It is tried now and at each change. An abort rejects. */
export function waitFor(
  changed: Signal,
  holds: () => boolean,
  { until, signal }: WaitOptions,
): Promise<boolean> {
  if (signal?.aborted) return Promise.reject(signal.reason)
  if (holds()) return Promise.resolve(true)
  return new Promise((resolve, reject) => {
    const finish = (held: boolean): void => {
      clearTimeout(timer)
      stopListening()
      signal?.removeEventListener('abort', onAbort)
      if (signal?.aborted) reject(signal.reason)
      else resolve(held)
    }
    const onAbort = (): void => finish(false)
    const timer = until === undefined ? undefined : setTimeout(finish, Math.max(0, until - Date.now()), false)
    const stopListening = changed.on(() => holds() && finish(true))
    signal?.addEventListener('abort', onAbort)
  })
}

/** Leaves time to put the answer together. */
const ANSWER_MARGIN_MS = 500

/** When a wait of `timeoutMs` ends, in a call that must answer by `deadline`. */
export function endOfWait(deadline: number, timeoutMs = Number.POSITIVE_INFINITY): number {
  return Math.min(Date.now() + timeoutMs, deadline - ANSWER_MARGIN_MS)
}
