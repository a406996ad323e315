// When each allowlist entry was last used and each client last seen. It is shown, and decides nothing.
import { readFileSync } from 'node:fs'
import { z } from 'zod'
import { Signal } from '../../lib/signal.ts'
import { writeWhole } from '../../lib/storage/write-whole.ts'
import type { AllowlistEntry } from '../../model/settings.ts'

const VERSION = 1
const storedSchema = z.object({ version: z.int(), times: z.record(z.string(), z.number()).catch({}) })
/** A time is moved on at most this often, which keeps it off the path of most calls. */
const PRECISION_MS = 5000
const MOST_KEPT = 5000

export class Usage {
  readonly changed = new Signal()
  readonly #path: string
  readonly #times: Map<string, number>
  readonly #isWritable: boolean
  #saving: NodeJS.Timeout | undefined

  constructor(path: string) {
    const stored = read(path)
    this.#path = path
    this.#isWritable = stored.version <= VERSION
    this.#times = new Map(this.#isWritable ? Object.entries(stored.times) : [])
  }

  touch(clientId: string, entries: readonly AllowlistEntry[] = []): void {
    const now = Date.now()
    for (const key of [clientId, ...entries.map(keyOf)]) {
      if (now - (this.#times.get(key) ?? 0) < PRECISION_MS) continue
      this.#times.delete(key)
      this.#times.set(key, now)
      this.#saving ??= setTimeout(() => this.save(), 30_000).unref()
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
    if (!this.#saving || !this.#isWritable) return
    clearTimeout(this.#saving)
    this.#saving = undefined
    const times = Object.fromEntries([...this.#times].slice(-MOST_KEPT))
    try {
      writeWhole(this.#path, JSON.stringify({ version: VERSION, times }), {
        mode: 0o600,
        fsync: false,
      })
    } catch {
      // The next use tries again, and the audit log's check already shows a full disk.
    }
  }
}

function keyOf({ list, value }: Pick<AllowlistEntry, 'list' | 'value'>): string {
  return `${list} ${value}`
}

function read(path: string): z.infer<typeof storedSchema> {
  try {
    return storedSchema.parse(JSON.parse(readFileSync(path, 'utf8')))
  } catch {
    return { version: VERSION, times: {} }
  }
}
