// Answers the window's questions. The index finds the ids; what is shown always comes from the log itself.
import type { DatabaseSync } from 'node:sqlite'
import type {
  AuditFilter,
  AuditPage,
  AuditRecord,
  Facets,
  Timeline,
} from '../../../../preload/contract/audit.ts'
import type { Events } from '../database.ts'
import type { StoredEvent } from '../event.ts'
import { timelineOf } from './counts.ts'
import { recordOf, rowOf } from './row.ts'
import { matchOf } from './words.ts'

const MOST_COMPLETIONS = 48
const MOST_FACETS = 200
const NO_END = Number.MAX_SAFE_INTEGER

type FoundRow = { id: number; result_id: number | null }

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
    const found = this.#index.prepare('SELECT id, result_id FROM rows WHERE id = ?').get(id)
    return found ? this.#read(found as FoundRow) : null
  }

  /** The events of the matching rows, oldest first, each call followed by its result. */
  *events(filter: AuditFilter): Generator<StoredEvent> {
    const before = (this.#events.last()?.id ?? 0) + 1
    for (let after: number | undefined = 0; after !== undefined; ) {
      const batch = this.#find(filter, { after, before, order: 'ASC', limit: 1000 })
      for (const id of batch.flatMap(({ id, result_id }) => (result_id ? [id, result_id] : [id]))) {
        const event = this.#events.get(id)
        if (event) yield event
      }
      after = batch.at(-1)?.id
    }
  }

  timeline(filter: AuditFilter): Timeline {
    const first = this.#index.prepare('SELECT min(at) AS at FROM rows').get()
    return timelineOf(this.#index, filter, Number(first?.at ?? Date.now()))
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

  #read({ id, result_id }: FoundRow): AuditRecord | null {
    const event = this.#events.get(id)
    return event ? recordOf(event, result_id === null ? undefined : this.#events.get(result_id)) : null
  }

  #find(
    filter: AuditFilter,
    range: { after: number; before: number; order: 'ASC' | 'DESC'; limit: number },
  ): FoundRow[] {
    const { since = 0, until = NO_END } = filter
    // Ids ascend with time, so a span of time is a range of ids.
    const idOf = (clause: string, at: number): number | undefined =>
      this.#index.prepare(`SELECT id FROM rows WHERE ${clause} LIMIT 1`).get(at)?.id as number | undefined
    const first = filter.since === undefined ? 0 : (idOf('at >= ? ORDER BY at, id', since) ?? NO_END)
    const last = filter.until === undefined ? NO_END : (idOf('at < ? ORDER BY at DESC, id DESC', until) ?? 0)
    // FTS5 narrows by integers only, and a JavaScript number is bound as a real.
    const bounds = [BigInt(Math.max(first, range.after + 1)), BigInt(Math.min(last, range.before - 1))]

    const match = matchOf(filter, (prefix) => this.#completions(prefix))
    const [source, id] = match
      ? ['words CROSS JOIN rows ON rows.id = words.rowid WHERE words MATCH ? AND', 'words.rowid']
      : ['rows WHERE', 'id']
    const select = this.#index.prepare(`
      SELECT id, result_id FROM ${source} ${id} BETWEEN ? AND ? AND +at >= ? AND +at < ?
      ORDER BY ${id} ${range.order} LIMIT ?`)
    return select.all(...(match ? [match] : []), ...bounds, since, until, range.limit) as FoundRow[]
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
