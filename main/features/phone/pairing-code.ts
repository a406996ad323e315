// The secret in the QR code. It pairs one phone, at one address, for a few minutes.
import { hashOf, newSecret } from '../../lib/secrets.ts'
import { Failure } from '../../model/failure.ts'

export const PAIRING_MS = 5 * 60_000

export class PairingCode {
  #open: { hash: string; origin: string; expiresAt: number } | null = null

  get isOpen(): boolean {
    return this.#open !== null && this.#open.expiresAt > Date.now()
  }

  /** The secret is in the fragment, which a browser sends to no server and so leaves in no log. */
  open(origin: string): { url: string; expiresAt: number } {
    const code = newSecret('dbp_')
    this.#open = { hash: hashOf(code), origin, expiresAt: Date.now() + PAIRING_MS }
    return { url: `${origin}/phone/#${code}`, expiresAt: this.#open.expiresAt }
  }

  assertValid(code: string, origin: string): void {
    if (this.isOpen && this.#open?.hash === hashOf(code) && this.#open.origin === origin) return
    throw new Failure(
      'denied',
      'This QR code has expired or was used. Check the list of phones at your desk, and show a new code there.',
    )
  }

  close(): void {
    this.#open = null
  }
}
