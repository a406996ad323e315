// Where each credential was used, for its page. It decides nothing, and the audit log is the full record.
import { z } from 'zod'
import type { CredentialUseView } from '../../../preload/contract/credentials.ts'
import { readSmallFile } from '../../core/confinement/git-layout.ts'
import { logError } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import { writeWhole } from '../../lib/storage/write-whole.ts'

const VERSION = 1
const MOST_PER_CREDENTIAL = 20
const SAVE_AFTER_MS = 5000
const MOST_FILE_BYTES = 8 << 20

const useSchema = z.object({ client: z.string(), what: z.string(), count: z.number(), lastAt: z.number() })
const storedSchema = z.object({ version: z.int(), uses: z.record(z.string(), z.array(useSchema)).catch({}) })

export class Uses {
  readonly changed = new Signal()
  readonly #path: string
  readonly #uses: Map<string, CredentialUseView[]>
  /** A later release's file is left as it is. */
  readonly #isWritable: boolean
  #saving: NodeJS.Timeout | undefined

  constructor(path: string) {
    const stored = read(path)
    this.#path = path
    this.#isWritable = stored.version <= VERSION
    this.#uses = new Map(this.#isWritable ? Object.entries(stored.uses) : [])
  }

  /** The latest first. */
  of(name: string): readonly CredentialUseView[] {
    return this.#uses.get(name) ?? []
  }

  add(name: string, client: string, what: string): void {
    const same = this.of(name).find((use) => use.client === client && use.what === what)
    const use = { client, what, count: (same?.count ?? 0) + 1, lastAt: Date.now() }
    this.#uses.set(
      name,
      [use, ...this.of(name).filter((other) => other !== same)].slice(0, MOST_PER_CREDENTIAL),
    )
    this.#announce()
  }

  forget(name: string): void {
    if (this.#uses.delete(name)) this.#announce()
  }

  save(): void {
    if (!this.#saving || !this.#isWritable) return
    clearTimeout(this.#saving)
    this.#saving = undefined
    try {
      const text = JSON.stringify({ version: VERSION, uses: Object.fromEntries(this.#uses) })
      writeWhole(this.#path, text, { mode: 0o600, fsync: false })
    } catch (error) {
      logError("Saving credentials' uses", error)
    }
  }

  #announce(): void {
    this.#saving ??= setTimeout(() => this.save(), SAVE_AFTER_MS).unref()
    this.changed.emit()
  }
}

function read(path: string): z.infer<typeof storedSchema> {
  try {
    return storedSchema.parse(JSON.parse(readSmallFile(path, MOST_FILE_BYTES)))
  } catch {
    return { version: VERSION, uses: {} }
  }
}
