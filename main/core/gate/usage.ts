// When each allowlist entry was last used and each client last seen. It is shown, and decides nothing.
import { z } from 'zod'
import { Signal } from '../../lib/signal.ts'
import type { AllowlistEntry } from '../../model/settings.ts'
import { UsageFile } from './usage-file.ts'

const storedSchema = z.object({ times: z.record(z.string(), z.number()) })
/** A time is moved on at most this often, which keeps it off the path of most calls. */
const PRECISION_MS = 5000
const MOST_KEPT = 5000

export class Usage {
  readonly changed = new Signal()
  readonly #file: UsageFile
  readonly #times: Map<string, number>

  constructor(path: string) {
    const content = (): object => ({ times: Object.fromEntries([...this.#times].slice(-MOST_KEPT)) })
    this.#file = new UsageFile({ path, version: 1, saveAfterMs: 30_000, content })
    this.#times = new Map(Object.entries(this.#file.read(storedSchema)?.times ?? {}))
  }

  touch(clientId: string, entries: readonly AllowlistEntry[] = []): void {
    const now = Date.now()
    for (const key of [clientId, ...entries.map(keyOf)]) {
      if (now - (this.#times.get(key) ?? 0) < PRECISION_MS) continue
      this.#times.delete(key)
      this.#times.set(key, now)
      this.#file.saveSoon()
      this.changed.emit()
    }
  }

  /** A folder is named by its real path. */
  lastUsed(entry: Pick<AllowlistEntry, 'list' | 'value'>): number | null {
    return this.#times.get(keyOf(entry)) ?? null
  }

  lastSeen(clientId: string): number | null {
    return this.#times.get(clientId) ?? null
  }

  save(): void {
    this.#file.save()
  }
}

function keyOf({ list, value }: Pick<AllowlistEntry, 'list' | 'value'>): string {
  return `${list} ${value}`
}
