import type { Fetch } from '../../running/thread/web.ts'
import { whyUnsafe } from '../sign-in.ts'

const ANSWER_WITHIN_MS = 30_000

export function assertSafe(address: string | URL, server: string): void {
  const why = whyUnsafe(address, server)
  if (why) throw new Error(why)
}

/** For the requests of OAuth itself. They never carry the server's own headers, and never follow a redirect unchecked. */
export function guardedFetch(fetch: Fetch, server: string): Fetch {
  return async (address, init) => {
    assertSafe(address, server)
    return fetch(address, { ...init, redirect: 'manual', signal: AbortSignal.timeout(ANSWER_WITHIN_MS) })
  }
}
