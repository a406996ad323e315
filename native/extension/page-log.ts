// What one tab's frames have logged. An entry is kept, counted and given only while the client may use its frame.
import type { LogEntry } from '../../main/features/browser/protocol.ts'

const MOST_ENTRIES = 200
const LONGEST_TEXT = 1000
const ERRORS: readonly LogEntry['kind'][] = ['uncaught', 'request', 'error']

interface Kept extends LogEntry {
  /** The addresses of its frame and of every frame around that. */
  sources: readonly string[]
  uncounted: number
}

export class PageLog {
  readonly #covers: (url: string) => boolean
  readonly #entries: Kept[] = []
  #dropped = 0

  constructor(covers: (url: string) => boolean) {
    this.#covers = covers
  }

  /** @param sources The innermost frame comes first. With none, the entry's frame is unknown. */
  add(kind: LogEntry['kind'], whole: string, sources: readonly string[]): void {
    const [page] = sources
    if (page === undefined || !sources.every(this.#covers)) return
    const text = whole.length > LONGEST_TEXT ? `${whole.slice(0, LONGEST_TEXT).toWellFormed()}…` : whole
    const last = this.#entries.at(-1)
    if (last?.kind === kind && last.text === text && last.sources.join() === sources.join()) {
      Object.assign(last, { times: last.times + 1, uncounted: last.uncounted + 1, isNew: true })
      return
    }
    if (this.#entries.length === MOST_ENTRIES) {
      // A talkative page must not push out the error that explains it.
      this.#entries.splice(
        Math.max(
          0,
          this.#entries.findIndex((entry) => !ERRORS.includes(entry.kind)),
        ),
        1,
      )
      this.#dropped++
    }
    this.#entries.push({ kind, text, page, times: 1, isNew: true, sources, uncounted: 1 })
  }

  /** How much has come since this was last asked. */
  countNew(): { errors: number; others: number } {
    const counts = { errors: 0, others: 0 }
    for (const entry of this.#readable()) {
      counts[ERRORS.includes(entry.kind) ? 'errors' : 'others'] += entry.uncounted
      entry.uncounted = 0
    }
    return counts
  }

  /** Takes these out of every entry for good. */
  blank(secrets: readonly string[]): void {
    for (const entry of this.#entries)
      for (const secret of secrets) entry.text = entry.text.replaceAll(secret, '[redacted]')
  }

  get pages(): string[] {
    return [...new Set(this.#readable().map(({ page }) => page))]
  }

  read(): { entries: LogEntry[]; dropped: number; sources: string[] } {
    const readable = this.#readable()
    const entries = readable.map(({ sources: _sources, uncounted: _uncounted, ...entry }) => entry)
    for (const entry of readable) entry.isNew = false
    return {
      entries,
      dropped: this.#dropped,
      sources: [...new Set(readable.flatMap(({ sources }) => sources))],
    }
  }

  #readable(): Kept[] {
    return this.#entries.filter(({ sources }) => sources.every(this.#covers))
  }
}
