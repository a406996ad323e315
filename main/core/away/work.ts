// Work that goes on while the user is elsewhere. The machine stays awake for it, and its end is made known.
import { Signal } from '../../lib/signal.ts'
import type { Host } from '../host/host.ts'

/** Shorter work ends many times an hour, and its client hears of that. */
export const LONG_WORK_MS = 60_000

export interface WorkEnd {
  kind: 'job' | 'run'
  /** The page of the window that shows it. */
  page: 'activity' | 'agents'
  /** Whose it was, by name. */
  owner: string
  /** The command, or the run's title. */
  label: string
  /** `interrupted`: Drawbridge itself ended without warning. */
  result: 'finished' | 'failed' | 'interrupted'
  /** How it ended, as a sentence. */
  how: string
}

export class Work {
  /** Fires for each end that the user should be told of. */
  readonly ended = new Signal<WorkEnd>()
  readonly #host: Pick<Host, 'keepAwake'>
  readonly #running = new Set<symbol>()
  #letSleep: (() => void) | undefined

  constructor(host: Pick<Host, 'keepAwake'>) {
    this.#host = host
  }

  /**
   * Keeps the machine awake until the returned function is called. Give that function the end, which is
   * reported if the work was long, or null if the user or the client stopped the work and so knows already.
   */
  begin(): (end: WorkEnd | null) => void {
    const key = Symbol()
    const startedAt = Date.now()
    this.#running.add(key)
    this.#letSleep ??= this.#host.keepAwake()
    return (end) => {
      if (!this.#running.delete(key)) return
      if (this.#running.size === 0) {
        this.#letSleep?.()
        this.#letSleep = undefined
      }
      if (end && Date.now() - startedAt >= LONG_WORK_MS) this.report(end)
    }
  }

  /** Reports an end however short the work was. */
  report(end: WorkEnd): void {
    this.ended.emit(end)
  }
}
