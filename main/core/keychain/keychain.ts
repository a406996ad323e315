export type KeychainState = { kind: 'ready' } | { kind: 'unavailable'; cause: string }

/** The system keychain. While it is unavailable, secrets last until Quit and never reach a file. */
export interface Keychain {
  readonly state: KeychainState
  get(name: string): Promise<string | null>
  /** With `isSecret: false` the value is only kept out of reach, and is not redacted from the log. */
  set(name: string, secret: string, options?: { isSecret: boolean }): Promise<void>
  delete(name: string): Promise<void>
  /** A random 32-byte key, made on first use. Null while the keychain is unavailable, which never causes a new key. */
  key(name: string): Promise<{ bytes: Buffer; isNew: boolean } | null>
  /** Marks a short-lived secret that is stored nowhere, so that the audit log redacts it. Returns the way to forget it. */
  conceal(secret: string): () => void
  /** Every secret that has passed through here. */
  readonly secrets: ReadonlySet<string>
}
