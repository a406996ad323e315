// The keychain through keytar, with every call under a deadline: a locked one may wait on a prompt.

import { createHash, randomBytes } from 'node:crypto'
import type Keytar from 'keytar'
import { messageOf } from '../failure.ts'
import type { Check } from '../health/health.ts'
import type { Paths } from '../paths.ts'
import type { Platform } from '../platform.ts'
import { loadDescriptors } from '../processes/descriptors.ts'
import type { Keychain, KeychainState } from './keychain.ts'

const SERVICE = 'Drawbridge'
/** macOS asks for the login password after each update of the app. */
const ANSWER_WITHIN_MS = { darwin: 60_000, linux: 10_000 }

export class SystemKeychain implements Keychain {
  state: KeychainState = { kind: 'ready' }
  readonly secrets = new Set<string>()
  readonly #known = new Map<string, string>()
  readonly #platform: Platform
  readonly #suffix: string
  readonly #report: (check: Check) => void
  #unanswered = 0

  private constructor({ data, platform }: Paths, report: (check: Check) => void) {
    this.#platform = platform
    // One keychain can serve several data folders, each with its own keys.
    this.#suffix = createHash('sha256').update(data).digest('hex').slice(0, 12)
    this.#report = report
  }

  static async open(paths: Paths, report: (check: Check) => void): Promise<SystemKeychain> {
    const keychain = new SystemKeychain(paths, report)
    // Node would wait for keytar's thread, for as long as a password prompt stays open, and then abort.
    process.once('exit', (code) => keychain.#unanswered > 0 && loadDescriptors(paths.native).exit(code))
    if (await keychain.#isUnlocked()) {
      report({
        id: 'keychain',
        title: 'Keychain',
        state: 'ok',
        detail: 'Keys and secrets are in the system keychain.',
      })
    }
    return keychain
  }

  async get(name: string): Promise<string | null> {
    const known = this.#known.get(name)
    if (known !== undefined) return known
    const secret = await this.#ask((keytar) => keytar.getPassword(SERVICE, this.#account(name)))
    if (secret) this.#remember(name, secret)
    return secret
  }

  async set(name: string, secret: string, { isSecret } = { isSecret: true }): Promise<void> {
    if (isSecret) this.#remember(name, secret)
    else this.#known.set(name, secret)
    await this.#ask((keytar) => keytar.setPassword(SERVICE, this.#account(name), secret))
  }

  async delete(name: string): Promise<void> {
    this.#known.delete(name)
    await this.#ask((keytar) => keytar.deletePassword(SERVICE, this.#account(name)))
  }

  async key(name: string): Promise<{ bytes: Buffer; isNew: boolean } | null> {
    // A locked keychain answers "no such item", so only an unlocked one's answer is believed.
    const stored = (await this.get(name)) ?? ((await this.#isUnlocked()) ? await this.get(name) : null)
    if (stored) return { bytes: Buffer.from(stored, 'hex'), isNew: false }
    const bytes = randomBytes(32)
    const isStored = await this.#ask((keytar) =>
      keytar.setPassword(SERVICE, this.#account(name), bytes.toString('hex')).then(() => true),
    )
    if (!isStored) return null
    this.#remember(name, bytes.toString('hex'))
    return { bytes, isNew: true }
  }

  conceal(secret: string): () => void {
    this.secrets.add(secret)
    return () => void this.secrets.delete(secret)
  }

  #account(name: string): string {
    return `${name}@${this.#suffix}`
  }

  #remember(name: string, secret: string): void {
    this.#known.set(name, secret)
    this.secrets.add(secret)
  }

  async #isUnlocked(): Promise<boolean> {
    await this.#ask((keytar) => keytar.setPassword(SERVICE, this.#account('unlock-check'), 'unlocked'))
    return this.state.kind === 'ready'
  }

  /** After one failure the keychain is left alone, so that the user is not prompted again and again. */
  async #ask<T>(question: (keytar: typeof Keytar) => Promise<T>): Promise<T | null> {
    if (this.state.kind !== 'ready') return null
    const late = Promise.withResolvers<never>()
    const timer = setTimeout(
      () => late.reject(new Error('it did not answer, and is probably locked')),
      ANSWER_WITHIN_MS[this.#platform],
    )
    this.#unanswered++
    const answer = import('keytar')
      .then((keytar) => question(keytar.default))
      .finally(() => this.#unanswered--)
    try {
      return await Promise.race([answer, late.promise])
    } catch (error) {
      this.#fail(messageOf(error))
      return null
    } finally {
      clearTimeout(timer)
    }
  }

  #fail(cause: string): void {
    this.state = { kind: 'unavailable', cause }
    this.#report({
      id: 'keychain',
      title: 'Keychain',
      state: 'warning',
      detail: `The keychain is unavailable (${cause}). New secrets, tokens and receipts last until Quit, and without its key the audit chain is unkeyed.`,
      mend:
        this.#platform === 'darwin'
          ? 'Unlock the login keychain, then restart Drawbridge.'
          : 'Unlock your keyring, or install one such as gnome-keyring, then restart Drawbridge.',
    })
  }
}
