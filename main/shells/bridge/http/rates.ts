// How fast strangers may ask. Each source has its own allowance, so that one cannot use up another's.
import { Recent } from './recent.ts'

const EACH = { burst: 60, perSecond: 10 }
const ALL = { burst: 600, perSecond: 200 }
const MOST_SOURCES = 4096

class Bucket {
  readonly #rate: typeof EACH
  #left: number
  #filledAt = performance.now()

  constructor(rate: typeof EACH) {
    this.#rate = rate
    this.#left = rate.burst
  }

  take(): boolean {
    const now = performance.now()
    this.#left = Math.min(
      this.#rate.burst,
      this.#left + ((now - this.#filledAt) / 1000) * this.#rate.perSecond,
    )
    this.#filledAt = now
    if (this.#left < 1) return false
    this.#left--
    return true
  }
}

/** `over`: this source asks too much. `crowded`: it does not, but all together do. */
export type Pace = 'fine' | 'crowded' | 'over'

export class Rates {
  readonly #each = new Recent<Bucket>(MOST_SOURCES)
  readonly #all = new Bucket(ALL)

  count(source: string): Pace {
    const bucket = this.#each.get(source) ?? new Bucket(EACH)
    this.#each.set(source, bucket)
    if (!bucket.take()) return 'over'
    return this.#all.take() ? 'fine' : 'crowded'
  }
}
