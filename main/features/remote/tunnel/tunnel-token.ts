// A named tunnel's token, in the keychain.
import type { Needs } from '../../../core/needs.ts'
import { Signal } from '../../../lib/signal.ts'
import { Failure } from '../../../model/failure.ts'

const NAME = 'tunnel-token'

export class TunnelToken {
  readonly changed = new Signal()
  /** Undefined until the keychain has been asked. */
  value: string | null | undefined
  readonly #parts: Needs<'keychain' | 'audit'>

  constructor(parts: Needs<'keychain' | 'audit'>) {
    this.#parts = parts
  }

  async load(): Promise<void> {
    const stored = await this.#parts.keychain.get(NAME)
    if (this.value === undefined) this.#hold(stored)
  }

  /** Cloudflare's dashboard shows the token as the last word of a command, which is what people copy. */
  async set(pasted: string, by: string): Promise<void> {
    const token = /(?:^|[\s"'=])([\w+/.-]{20,}=*)["']?$/.exec(pasted.trim())?.[1]
    if (!token)
      throw new Failure(
        'invalid_input',
        'That is not a tunnel token. Copy it from the tunnel’s page at Cloudflare.',
      )
    this.#parts.audit.record({ kind: 'settings', summary: 'Set the tunnel’s token', decidedBy: by })
    await this.#parts.keychain.set(NAME, token)
    this.#hold(token)
  }

  async remove(by: string): Promise<void> {
    this.#hold(null)
    this.#parts.audit.note({ kind: 'settings', summary: 'Removed the tunnel’s token', decidedBy: by })
    await this.#parts.keychain.delete(NAME)
  }

  #hold(value: string | null): void {
    this.value = value
    this.changed.emit()
  }
}
