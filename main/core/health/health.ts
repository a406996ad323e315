// What works on this machine and what does not, for the window's banners and `drawbridge doctor`.
import { Signal } from '../../lib/signal.ts'
import type { Check } from '../../model/health.ts'

export class Health {
  readonly changed = new Signal<Check>()
  readonly #checks = new Map<string, Check>()

  report(check: Check): void {
    const before = this.#checks.get(check.id)
    if (before?.state === check.state && before.detail === check.detail) return
    this.#checks.set(check.id, check)
    this.changed.emit(check)
  }

  list(): Check[] {
    return [...this.#checks.values()]
  }
}
