// A named tunnel's token, in the keychain.

import type { Needs } from '../../../core/needs.ts'
import type { Change } from '../../../core/window/view.ts'
import { Signal } from '../../../lib/signal.ts'
import { Failure } from '../../../model/failure.ts'

const NAME = 'tunnel-token'

export class TunnelToken {
  readonly changed = new Signal()
  /** Undefined until the keychain has been asked. */
  value: string | null | undefined
  readonly #parts: Needs<'keychain'>

  constructor(parts: Needs<'keychain'>) {
    this.#parts = parts
  }

  async load(): Promise<void> {
    const stored = await this.#parts.keychain.get(NAME)
    if (this.value === undefined) this.#hold(stored)
  }

  /** Cloudflare's dashboard shows the token as the last word of a command, which is what people copy. */
  planSet(pasted: string): Change<void> {
    const token = /(?:^|[\s"'=])([\w+/.-]{20,}=*)["']?$/.exec(pasted.trim())?.[1]
    if (!token)
      throw new Failure(
        'invalid_input',
        'That is not a tunnel token. Copy it from the tunnel’s page at Cloudflare.',
      )
    const run = (): Promise<void> => this.#parts.keychain.set(NAME, token).then(() => this.#hold(token))
    return { kind: 'settings', summary: 'Set the tunnel’s token', run }
  }

  planRemove(): Change<void> {
    const run = (): Promise<void> => {
      this.#hold(null)
      return this.#parts.keychain.delete(NAME)
    }
    return { kind: 'settings', summary: 'Removed the tunnel’s token', onlyTightens: true, run }
  }

  #hold(value: string | null): void {
    this.value = value
    this.changed.emit()
  }
}
