// Where each credential was used, for its page. It decides nothing, and the audit log is the full record.
import { z } from 'zod'
import type { CredentialUseView } from '../../../preload/contract/credentials.ts'
import { UsageFile } from '../../core/gate/usage-file.ts'
import { Signal } from '../../lib/signal.ts'

const MOST_PER_CREDENTIAL = 20

const useSchema = z.object({ client: z.string(), what: z.string(), count: z.number(), lastAt: z.number() })
const storedSchema = z.object({ uses: z.record(z.string(), z.array(useSchema)) })

export class Uses {
  readonly changed = new Signal()
  readonly #file: UsageFile
  readonly #uses: Map<string, CredentialUseView[]>

  constructor(path: string) {
    const content = (): object => ({ uses: Object.fromEntries(this.#uses) })
    this.#file = new UsageFile({ path, version: 1, saveAfterMs: 5000, content })
    this.#uses = new Map(Object.entries(this.#file.read(storedSchema)?.uses ?? {}))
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
    this.#file.save()
  }

  #announce(): void {
    this.#file.saveSoon()
    this.changed.emit()
  }
}
