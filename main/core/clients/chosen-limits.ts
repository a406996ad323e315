// The limits that the user has chosen for clients, kept across restarts.
import { z } from 'zod'
import { Signal } from '../../lib/signal.ts'
import { type Limits, limitsSchema } from '../../model/limits.ts'
import type { Notices } from '../health/notices.ts'
import type { SealedFile, Seals } from '../keychain/seals.ts'
import type { Clients } from './clients.ts'

interface Parts {
  seals: Seals
  clients: Clients
  notices: Notices
}

export class ChosenLimits {
  readonly changed = new Signal()
  readonly #parts: Parts
  readonly #defaults: Limits
  readonly #file: SealedFile<Record<string, Partial<Limits>>>
  readonly #chosen = new Map<string, Partial<Limits>>()

  constructor(parts: Parts, defaults: Limits) {
    this.#parts = parts
    this.#defaults = defaults
    const schema = z.record(z.string(), limitsSchema.partial())
    this.#file = parts.seals.open({ file: 'limits.json', version: 1, schema })
    const { trust, value } = this.#file.load()
    // With no key to check the file, a lowered limit is still believed, but a raised one is not.
    for (const [id, limits] of Object.entries(value ?? {})) {
      const believed = limitsSchema
        .keyof()
        .options.flatMap((key) => (limits[key] && limits[key] <= defaults[key] ? [[key, limits[key]]] : []))
      if (parts.clients.get(id))
        this.#chosen.set(id, trust === 'sealed' ? limits : Object.fromEntries(believed))
    }
    parts.clients.removed.on(({ id }) => this.#chosen.delete(id))
  }

  of(owner: string): Limits {
    return { ...this.inheritedBy(owner), ...this.#chosen.get(owner) }
  }

  inheritedBy(owner: string): Limits {
    const parentId = this.#parts.clients.get(owner)?.parentId
    return parentId ? this.of(parentId) : this.#defaults
  }

  set(id: string, chosen: Partial<Limits>): void {
    this.#chosen.set(id, chosen)
    this.changed.emit()
    if (this.#file.wouldUnseal())
      this.#parts.notices.show({
        id: 'limits-unsaved',
        tone: 'warning',
        title: 'The limits were not saved',
        lines: ['The keychain is unavailable, so the change is in force only until Quit.'],
      })
    else this.#file.saveOrWarn(Object.fromEntries(this.#chosen))
  }
}
