// Answers the window's questions. The index finds the ids; the rows themselves always come from the log itself.
import type { DatabaseSync } from 'node:sqlite'
import type {
  AuditFilter,
  AuditPage,
  AuditRecord,
  Digest,
  Facets,
  Timeline,
} from '../../../../preload/contract/audit.ts'
import type { Events } from '../database.ts'
import { timelineOf } from './counts.ts'
import { digestOf } from './digest.ts'
import { type RowEvents, recordOf, rowOf } from './row.ts'
import { eventsOfRow, type IndexedRow, isRow } from './row-writer.ts'
import { idRangeOf, NO_END } from './scope.ts'
import { matchOf } from './words.ts'

const MOST_COMPLETIONS = 48
const MOST_FACETS = 200

export class Search {
  readonly #index: DatabaseSync
  readonly #events: Events

  constructor(index: DatabaseSync, events: Events) {
    this.#index = index
    this.#events = events
  }

  /** Newest first. */
  records(filter: AuditFilter, limit: number, before = NO_END): AuditRecord[] {
    return this.#find(filter, { after: 0, before, order: 'DESC', limit }).flatMap(
      (found) => this.#read(found) ?? [],
    )
  }

  page(filter: AuditFilter, limit: number, before?: number): AuditPage {
    const records = this.records(filter, limit + 1, before)
    return { rows: records.slice(0, limit).map(rowOf), hasMore: records.length > limit }
  }

  record(id: number): AuditRecord | null {
    const found = this.#index.prepare('SELECT id, later FROM rows WHERE id = ?').get(id)
    return found ? this.#read(found as IndexedRow) : null
  }

  /** The events of each matching row, oldest row first. */
  *eventsByRow(filter: AuditFilter): Generator<RowEvents> {
    const before = (this.#events.last()?.id ?? 0) + 1
    for (let after: number | undefined = 0; after !== undefined; ) {
      const batch = this.#find(filter, { after, before, order: 'ASC', limit: 1000 })
      for (const found of batch) {
        const events = eventsOfRow(this.#events, found)
        if (isRow(events)) yield events
      }
      after = batch.at(-1)?.id
    }
  }

  timeline(filter: AuditFilter): Timeline {
    return timelineOf(this.#index, filter, filter.text ? this.#matchOf(filter) : null)
  }

  digest(filter: AuditFilter, limit: number): Digest {
    return digestOf(this.#index, filter, filter.text || filter.decision ? this.#matchOf(filter) : null, limit)
  }

  facets(): Facets {
    const latest = this.#index.prepare(
      'SELECT value, label FROM facets WHERE kind = ? ORDER BY last_id DESC LIMIT ?',
    )
    return {
      clients: latest
        .all('client', MOST_FACETS)
        .map(({ value, label }) => ({ id: String(value), name: String(label) })),
      tools: latest
        .all('tool', MOST_FACETS)
        .map(({ value }) => String(value))
        .sort(),
    }
  }

  #read(found: IndexedRow): AuditRecord | null {
    const events = eventsOfRow(this.#events, found)
    return isRow(events) ? recordOf(events) : null
  }

  #matchOf(filter: AuditFilter): string | null {
    return matchOf(filter, (prefix) => this.#completions(prefix))
  }

  #find(
    filter: AuditFilter,
    range: { after: number; before: number; order: 'ASC' | 'DESC'; limit: number },
  ): IndexedRow[] {
    const { since = 0, until = NO_END } = filter
    const [first, last] = idRangeOf(this.#index, filter)
    // FTS5 narrows by integers only, and a JavaScript number is bound as a real.
    const bounds = [BigInt(Math.max(first, range.after + 1)), BigInt(Math.min(last, range.before - 1))]

    const match = this.#matchOf(filter)
    const [source, id] = match
      ? ['words CROSS JOIN rows ON rows.id = words.rowid WHERE words MATCH ? AND', 'words.rowid']
      : ['rows WHERE', 'id']
    const select = this.#index.prepare(`
      SELECT id, later FROM ${source} ${id} BETWEEN ? AND ? AND +at >= ? AND +at < ?
      ORDER BY ${id} ${range.order} LIMIT ?`)
    return select.all(...(match ? [match] : []), ...bounds, since, until, range.limit) as IndexedRow[]
  }

  #completions(prefix: string): string[] | null {
    const next = this.#index.prepare('SELECT term FROM vocabulary WHERE term >= ? LIMIT 1')
    const words: string[] = []
    while (words.length <= MOST_COMPLETIONS) {
      // "!" sorts before every letter, so this skips just the last word found.
      const word = next.get(words.length > 0 ? `${words.at(-1)}!` : prefix)?.term
      if (typeof word !== 'string' || !word.startsWith(prefix)) return words
      words.push(word)
    }
    return null
  }
}
