import { LRUCache } from 'lru-cache'

const MOST_KEYS = 4096

/** Gives each key `burst` turns, and `refill` more each time that `everyMs` has passed, up to `burst` again. */
export class RateLimiter {
  readonly #rate: { burst: number; refill: number; everyMs: number }
  readonly #buckets = new LRUCache<string, { left: number; filledAt: number }>({
    // Unlike `max`, a size reserves no memory in advance.
    maxSize: MOST_KEYS,
    sizeCalculation: () => 1,
  })

  constructor(burst: number, everyMs: number, refill = burst) {
    this.#rate = { burst, refill, everyMs }
  }

  /** Uses one turn of `key`, if it has one. */
  take(key = ''): boolean {
    const bucket = this.#bucketOf(key)
    if (bucket.left < 1) return false
    bucket.left--
    return true
  }

  left(key = ''): number {
    return this.#bucketOf(key).left
  }

  #bucketOf(key: string): { left: number; filledAt: number } {
    const { burst, refill, everyMs } = this.#rate
    const now = performance.now()
    const bucket = this.#buckets.get(key) ?? { left: burst, filledAt: now }
    const periods = Math.floor((now - bucket.filledAt) / everyMs)
    bucket.left = Math.min(burst, bucket.left + periods * refill)
    bucket.filledAt = bucket.left === burst ? now : bucket.filledAt + periods * everyMs
    this.#buckets.set(key, bucket)
    return bucket
  }
}
