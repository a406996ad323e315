// The latest refusals, each with the allowlist entries that would allow its like.
import type { Refusal } from '../../../preload/contract/control.ts'
import { plainText } from '../../../preload/visible-text.ts'
import { newId } from '../../lib/ids.ts'
import { Signal } from '../../lib/signal.ts'
import type { Offer } from '../../model/decision.ts'
import type { Planned } from './planned.ts'

const MOST_KEPT = 30

export class Refusals {
  readonly changed = new Signal()
  #latest: Refusal[] = []

  add({ client: { id, name }, summary, plan }: Planned, reason: string, offers: readonly Offer[] = []): void {
    const always = offers.find((offer) => offer.choice === 'always')
    const text = plan.kind === 'command' ? plainText(plan.command, 500) : null
    const refusal = {
      text,
      id: newId('refusal'),
      at: Date.now(),
      client: { id, name },
      summary,
      reason,
      entries: always?.entries ?? [],
      warning: always?.warning ?? null,
    }
    const others = this.#latest.filter(
      (earlier) => earlier.client.id !== id || earlier.summary !== summary || earlier.text !== text,
    )
    this.#latest = [refusal, ...others].slice(0, MOST_KEPT)
    this.changed.emit()
  }

  list(): readonly Refusal[] {
    return this.#latest
  }
}
