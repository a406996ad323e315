// The keychain through keytar, with every call under a deadline: a locked one may wait on a prompt.

import { createHash, randomBytes } from 'node:crypto'
import type Keytar from 'keytar'
import { loadDescriptors } from '../../lib/descriptors.ts'
import { messageOf } from '../../model/failure.ts'
import type { Check } from '../../model/health.ts'
import type { Platform } from '../../model/platform.ts'
import type { Paths } from '../host/paths.ts'
import type { Keychain, KeychainState } from './keychain.ts'

const SERVICE = 'Drawbridge'
/** macOS asks for the login password after each update of the app. */
const ANSWER_WITHIN_MS = { darwin: 60_000, linux: 10_000 }
const RETRY_EVERY_MS = 2000
/** An error that took longer may be the user's Cancel, and a further question would prompt them again. */
const UNPROMPTED_WITHIN_MS = 3000
const PROBE = 'unlock-check'
const CHECK = { id: 'keychain', title: 'Keychain' }
const WORKING: Check = { ...CHECK, state: 'ok', detail: 'Keys and secrets are in the system keychain.' }

export class SystemKeychain implements Keychain {
  state: KeychainState = { kind: 'ready' }
  readonly secrets = new Set<string>()
  readonly #known = new Map<string, string>()
  /** Changes that the keychain could not store yet, as on a full disk. Null deletes the item. */
  readonly #unsaved = new Map<string, string | null>()
  #retry: NodeJS.Timeout | undefined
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
    await keychain.#isUnlocked()
    return keychain
  }

  async get(name: string): Promise<string | null> {
    const known = this.#known.get(name)
    if (known !== undefined) return known
    if (this.#unsaved.get(name) === null) return null
    const secret = await this.#ask((keytar) => keytar.getPassword(SERVICE, this.#account(name)))
    if (secret) this.#remember(name, secret)
    return secret
  }

  async set(name: string, secret: string, { isSecret } = { isSecret: true }): Promise<void> {
    if (isSecret) this.#remember(name, secret)
    else this.#known.set(name, secret)
    await this.#store(name, secret)
  }

  async delete(name: string): Promise<void> {
    this.#known.delete(name)
    await this.#store(name, null)
  }

  async key(name: string): Promise<{ bytes: Buffer; isNew: boolean } | null> {
    // A locked keychain answers "no such item", so only an unlocked one's answer is believed.
    const stored = (await this.get(name)) ?? ((await this.#isUnlocked()) ? await this.get(name) : null)
    if (stored) return { bytes: Buffer.from(stored, 'hex'), isNew: false }
    const bytes = randomBytes(32)
    // Never stored later: what it had signed meanwhile would be rejected after an early Quit.
    if ((await this.#write(name, bytes.toString('hex'))) !== true) return null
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
    await this.#store(PROBE, 'unlocked')
    return this.state.kind === 'ready'
  }

  /** Stores the change now, or as soon as the keychain can. */
  async #store(name: string, value: string | null): Promise<void> {
    this.#unsaved.set(name, value)
    const outcome = await this.#write(name, value)
    if (outcome === null) return
    if (outcome === true) {
      if (this.#unsaved.get(name) === value) this.#unsaved.delete(name)
      if (this.#unsaved.size === 0 && this.state.kind === 'ready') this.#report(WORKING)
      return
    }
    this.#retry ??= setTimeout(() => this.#storeUnsaved(), RETRY_EVERY_MS).unref()
    this.#report({
      ...CHECK,
      state: 'warning',
      detail: `The keychain can be read but not written (${outcome.cause}). Until it can, a new secret would be lost at Quit.`,
      mend: 'Free disk space. Drawbridge then stores it by itself.',
    })
  }

  async #storeUnsaved(): Promise<void> {
    this.#retry = undefined
    for (const [name, value] of this.#unsaved) await this.#store(name, value)
  }

  /** True once it is stored, the cause if the keychain is open but refused it, and null if it is unavailable. */
  #write(name: string, value: string | null): Promise<true | { cause: string } | null> {
    return this.#ask(async (keytar) => {
      const askedAt = performance.now()
      const account = this.#account(name)
      try {
        await (value === null
          ? keytar.deletePassword(SERVICE, account)
          : keytar.setPassword(SERVICE, account, value))
        return true
      } catch (error) {
        const isQuick = performance.now() - askedAt < UNPROMPTED_WITHIN_MS
        // Only an unlocked keychain gives an item back.
        if (isQuick && (await keytar.getPassword(SERVICE, this.#account(PROBE))))
          return { cause: messageOf(error) }
        throw error
      }
    })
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
      ...CHECK,
      state: 'warning',
      detail: `The keychain is unavailable (${cause}). New secrets, tokens and receipts last until Quit, and without its key the audit chain is unkeyed.`,
      mend:
        this.#platform === 'darwin'
          ? 'Unlock the login keychain, then restart Drawbridge.'
          : 'Unlock your keyring, or install one such as gnome-keyring, then restart Drawbridge.',
    })
  }
}
