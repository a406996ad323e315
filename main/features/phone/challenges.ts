// What a passkey signs. A challenge carries a MAC over its subject, such as one answer to one request, so a
// signature counts for that subject alone. Nothing is stored until a challenge is used, so strangers who
// ask for challenges cannot crowd out the user's.
import { randomBytes, timingSafeEqual } from 'node:crypto'
import { deriveWith } from '../../lib/secrets.ts'

export const CHALLENGE_MS = 2 * 60_000

export type Subject = readonly string[]

export class Challenges {
  readonly #derive = deriveWith(randomBytes(32))
  /** The challenges that were used, with the times at which they expire. */
  readonly #used = new Map<string, number>()

  issue(subject: Subject): string {
    return this.#seal(`${Date.now() + CHALLENGE_MS}.${randomBytes(16).toString('base64url')}`, subject)
  }

  /** Whether the challenge was issued for this subject, and is neither expired nor used. It is then used up. */
  take(challenge: string, subject: Subject): boolean {
    const [expiry, nonce] = challenge.split('.')
    const [given, wanted] = [Buffer.from(challenge), Buffer.from(this.#seal(`${expiry}.${nonce}`, subject))]
    if (given.length !== wanted.length || !timingSafeEqual(given, wanted)) return false
    if (Number(expiry) <= Date.now() || this.#used.has(challenge)) return false
    for (const [used, expiresAt] of this.#used) if (expiresAt <= Date.now()) this.#used.delete(used)
    this.#used.set(challenge, Number(expiry))
    return true
  }

  #seal(stamp: string, subject: Subject): string {
    return `${stamp}.${this.#derive('challenge', JSON.stringify([stamp, subject]))}`
  }
}
