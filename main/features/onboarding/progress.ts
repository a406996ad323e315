// What onboarding remembers across restarts, in onboarding.json.
import { z } from 'zod'
import type { SealedFile, Seals } from '../../core/keychain/seals.ts'
import { Signal } from '../../lib/signal.ts'

const editSchema = z.object({
  /** A file's name in the backups folder. Null if there was no config. */
  backup: z.string().nullable(),
  /** The SHA-256 of the text that was written. */
  written: z.string(),
})
export type Edit = z.infer<typeof editSchema>

const schema = z.object({
  /** `auto` until the user has used the guide or closed it. */
  guide: z.enum(['auto', 'open', 'closed']),
  hasTested: z.boolean(),
  /** By the config's path. */
  edits: z.record(z.string(), editSchema),
})
type Stored = z.infer<typeof schema>

export class Progress {
  readonly changed = new Signal()
  readonly #file: SealedFile<Stored>
  #current: Stored | undefined

  constructor(seals: Seals) {
    this.#file = seals.open({ file: 'onboarding.json', version: 1, schema })
  }

  get current(): Stored {
    this.#current ??= this.#file.load().value ?? { guide: 'auto', hasTested: false, edits: {} }
    return this.#current
  }

  update(change: Partial<Stored>): void {
    this.#current = { ...this.current, ...change }
    this.#file.saveOrWarn(this.#current)
    this.changed.emit()
  }
}
