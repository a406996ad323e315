// Which waiting sign-ins get a card in the window. Anyone who knows the address can start one, so
// the cards are few and change slowly. None is refused: the user can call up any of them by its code.
import { Signal } from '../../../lib/signal.ts'

export const MOST_CARDS = { each: 3, all: 5 }
export const MOST_WAITING = 200
/** Each swap notifies the user and is recorded, so they get slower, until there is a quiet spell. */
const SWAPS = { firstGapMs: 250, growth: 1.5, longestGapMs: 5 * 60_000, quietMs: 10 * 60_000 }
const REST_MS = 10_000
const CALLED_FOR_MS = 2 * 60_000

export interface PendingConsent {
  readonly code: string
  readonly source: string
  /** The OAuth `client_id`. */
  readonly registration: string
  show(): void
  hide(): void
  /** It has lost its place. Its page, if it has one, comes back by itself. */
  drop(): void
}

export class PendingConsents {
  readonly changed = new Signal()
  /** Oldest first. */
  readonly #waiting = new Set<PendingConsent>()
  readonly #shown = new Set<PendingConsent>()
  #called: { code: string; until: number } | null = null
  #swaps = { count: 0, nextAt: 0 }
  #restsUntil = 0
  #timer: NodeJS.Timeout | undefined

  get heldBack(): number {
    return this.#waiting.size - this.#shown.size
  }

  enter(entry: PendingConsent): void {
    this.#waiting.add(entry)
    if (this.#waiting.size > MOST_WAITING) {
      const last = this.#ranked().findLast((other) => !this.#shown.has(other))
      if (last) this.#drop(last)
    }
    this.#arrange()
  }

  leave(entry: PendingConsent, how: 'authorized' | 'denied' | 'unanswered'): void {
    this.#waiting.delete(entry)
    const hadCard = this.#shown.delete(entry)
    // With nobody there to answer, a request ends at once, and a flood would fill the audit log.
    if (how === 'unanswered' && hadCard) this.#restsUntil = Date.now() + REST_MS
    // Those behind it from the same source go too, or a flood would take a click each.
    if (how === 'denied')
      for (const other of this.#waiting)
        if (other.source === entry.source && !this.#shown.has(other)) this.#drop(other)
    this.#arrange()
  }

  /** It need not be waiting now: a page that has lost its place asks again under the same code. */
  call(code: string): void {
    this.#called = { code, until: Date.now() + CALLED_FOR_MS }
    this.#arrange()
  }

  /** Forgets them all, without a word to any. */
  clear(): void {
    this.#waiting.clear()
    this.#shown.clear()
    this.#arrange()
  }

  #drop(entry: PendingConsent): void {
    this.#waiting.delete(entry)
    entry.drop()
  }

  #isCalled({ code }: PendingConsent): boolean {
    return this.#called?.code === code && this.#called.until > Date.now()
  }

  /** The called one, then the quietest source, then the quietest client, then the newest. */
  #ranked(): PendingConsent[] {
    const entries = [...this.#waiting].reverse()
    const bySource = Map.groupBy(entries, ({ source }) => source)
    const byClient = Map.groupBy(entries, ({ registration }) => registration)
    const crowd = (entry: PendingConsent): number =>
      this.#isCalled(entry)
        ? 0
        : (bySource.get(entry.source)?.length ?? 0) * (MOST_WAITING + 2) +
          (byClient.get(entry.registration)?.length ?? 0)
    return entries.sort((a, b) => crowd(a) - crowd(b))
  }

  #arrange(): void {
    const ranked = this.#ranked()
    const shownInOrder = (): PendingConsent[] => ranked.filter((entry) => this.#shown.has(entry))
    let cards = shownInOrder()
    let soonest = Number.POSITIVE_INFINITY
    for (const [place, entry] of ranked.entries()) {
      if (this.#shown.has(entry)) continue
      const own = cards.filter(({ source }) => source === entry.source)
      const rival = own[MOST_CARDS.each - 1] ?? cards[MOST_CARDS.all - 1]
      if (rival && ranked.indexOf(rival) < place) continue
      const from = this.#isCalled(entry) ? 0 : Math.max(this.#restsUntil, rival ? this.#swaps.nextAt : 0)
      if (from > Date.now()) {
        soonest = Math.min(soonest, from)
        continue
      }
      if (rival) this.#swapOut(rival)
      this.#shown.add(entry)
      entry.show()
      cards = shownInOrder()
    }
    clearTimeout(this.#timer)
    if (Number.isFinite(soonest))
      this.#timer = setTimeout(() => this.#arrange(), soonest - Date.now()).unref()
    this.changed.emit()
  }

  #swapOut(entry: PendingConsent): void {
    const now = Date.now()
    const count = now - this.#swaps.nextAt > SWAPS.quietMs ? 0 : this.#swaps.count
    const gap = Math.min(SWAPS.firstGapMs * SWAPS.growth ** count, SWAPS.longestGapMs)
    this.#swaps = { count: count + 1, nextAt: now + gap }
    this.#shown.delete(entry)
    entry.hide()
  }
}
