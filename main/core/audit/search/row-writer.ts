// Writes rows into the index. A row changes as its events arrive, so whatever was derived from it (its words, its
// counts and what it mentions) is taken out and put in again in the same transaction.
import type { DatabaseSync } from 'node:sqlite'
import { type AuditRecord, DECISION_LABELS } from '../../../../preload/contract/audit.ts'
import type { Events } from '../database.ts'
import { detailOf, type StoredEvent } from '../event.ts'
import { type Counted, changeCounts } from './counts.ts'
import { Mentions } from './digest.ts'
import { Grouping } from './grouping.ts'
import { type RowEvents, recordOf } from './row.ts'
import { HOUR } from './scope.ts'
import { facetWords, textsIn, wordsOf } from './words.ts'

/** `later` lists the ids of the row's other events, as JSON. */
export type IndexedRow = { id: number; later: string }
type StoredRow = IndexedRow & Counted

/** Each new event has its whole row read again, so a client that keeps cancelling a call starts new rows. */
const MOST_EVENTS_BEFORE_REFUSAL = 100
const STORED_ROWS = `
  SELECT rows.id, later, at, category, decision, client_id AS clientId, tool
  FROM rows JOIN scopes ON scopes.id = scope`

/** Those that are still in the log. */
export function eventsOfRow(events: Events, { id, later }: IndexedRow): StoredEvent[] {
  return [id, ...(JSON.parse(later) as number[])].flatMap((eventId) => events.get(eventId) ?? [])
}

export function isRow(events: readonly StoredEvent[]): events is RowEvents {
  return events.length > 0
}

function documentOf(record: AuditRecord, events: RowEvents): string {
  const { client, tool, status, decision } = record
  const texts = events.flatMap((event) => [
    event.summary,
    event.kind,
    event.decided_by,
    event.outcome,
    ...textsIn(detailOf(event)),
  ])
  const all = new Set([...texts, client?.name, tool, status, decision && DECISION_LABELS[decision]])
  return [...facetWords({ ...record, clientId: client?.id }), ...wordsOf([...all].join(' '))].join(' ')
}

export class RowWriter {
  readonly #index: DatabaseSync
  readonly #events: Events
  readonly #grouping: Grouping
  readonly #mentions: Mentions
  readonly #scopes = new Map<string, number>()
  readonly #statements

  constructor(index: DatabaseSync, events: Events) {
    this.#index = index
    this.#events = events
    this.#grouping = new Grouping(index)
    this.#mentions = new Mentions(index)
    this.#statements = {
      find: index.prepare(`${STORED_ROWS} WHERE rows.id = ?`),
      put: index.prepare('REPLACE INTO rows VALUES (?, ?, ?, ?, ?, ?)'),
      putWords: index.prepare('REPLACE INTO words (rowid, text) VALUES (?, ?)'),
      putFacet: index.prepare(`INSERT INTO facets VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET label = excluded.label, last_id = excluded.last_id WHERE excluded.last_id > last_id`),
      putHour: index.prepare(`INSERT INTO hours VALUES (?, ?, ?) ON CONFLICT DO UPDATE
        SET first_id = min(first_id, excluded.first_id), last_id = max(last_id, excluded.last_id)`),
      findScope: index.prepare('SELECT id FROM scopes WHERE client_id IS ? AND tool IS ?'),
      putScope: index.prepare('INSERT INTO scopes (client_id, tool) VALUES (?, ?)'),
    }
  }

  add(batch: readonly StoredEvent[]): void {
    const rows = new Map<number, StoredEvent[]>()
    const outdated: StoredRow[] = []
    const open = (id: number): StoredEvent[] | undefined => {
      const stored = rows.has(id) ? undefined : (this.#statements.find.get(id) as StoredRow | undefined)
      const earlier = stored && eventsOfRow(this.#events, stored)
      if (stored && earlier?.[0]?.id === id) {
        outdated.push(stored)
        rows.set(id, earlier)
      }
      return rows.get(id)
    }
    for (const event of batch) {
      const rowId = this.#grouping.place(event, (id) => open(id) !== undefined)
      const row = rowId === event.id ? undefined : open(rowId)
      if (row && (event.kind !== 'refusal' || row.length < MOST_EVENTS_BEFORE_REFUSAL)) row.push(event)
      else rows.set(event.id, [event])
    }
    for (const row of outdated) this.#mentions.remove(row)
    // FTS5 starts a new segment whenever ids do not ascend.
    const inOrder = [...rows].sort(([a], [b]) => a - b).map(([, events]) => events)
    const records = inOrder.flatMap((events) => (isRow(events) ? [{ events, record: recordOf(events) }] : []))
    const counted = records.map(({ record }) => this.#put(record))
    for (const { record, events } of records)
      this.#statements.putWords.run(BigInt(record.id), documentOf(record, events))
    changeCounts(this.#index, counted, outdated)
    this.#putLookups(records.map(({ record }) => record))
  }

  /** Removes the oldest rows up to this id, and gives their events that are still in the log. */
  remove(lastId: number, limit: number): { count: number; remaining: StoredEvent[] } {
    const index = this.#index
    const rows = index
      .prepare(`${STORED_ROWS} WHERE rows.id <= ? ORDER BY rows.id LIMIT ?`)
      .all(lastId, limit) as StoredRow[]
    const upTo = rows.at(-1)?.id ?? 0
    for (const row of rows) this.#mentions.remove(row)
    changeCounts(index, [], rows)
    index.prepare('DELETE FROM words WHERE rowid IN (SELECT id FROM rows WHERE id <= ?)').run(upTo)
    index.prepare('DELETE FROM rows WHERE id <= ?').run(upTo)
    const laterIds = rows.flatMap(({ later }) => JSON.parse(later) as number[]).filter((id) => id > lastId)
    return { count: rows.length, remaining: laterIds.flatMap((id) => this.#events.get(id) ?? []) }
  }

  #put(record: AuditRecord): Counted {
    const { put } = this.#statements
    const { id, at, client, tool, category, decision, events } = record
    const clientId = client && String(client.id)
    const scope = this.#scopeOf(clientId, tool)
    put.run(id, at, scope, category, decision, JSON.stringify(events.slice(1).map((event) => event.id)))
    this.#mentions.add(record, scope)
    return { at, clientId, tool, category, decision }
  }

  #scopeOf(clientId: string | null, tool: string | null): number {
    const { findScope, putScope } = this.#statements
    const key = JSON.stringify([clientId, tool])
    const scope =
      this.#scopes.get(key) ??
      Number(findScope.get(clientId, tool)?.id ?? putScope.run(clientId, tool).lastInsertRowid)
    this.#scopes.set(key, scope)
    return scope
  }

  #putLookups(records: readonly AuditRecord[]): void {
    const { putFacet, putHour } = this.#statements
    for (const [hour, rows] of Map.groupBy(records, ({ at }) => Math.floor(at / HOUR)))
      putHour.run(hour, rows[0]?.id ?? 0, rows.at(-1)?.id ?? 0)
    for (const { id, client } of new Map(records.map((row) => [row.client?.id, row])).values()) {
      if (client) putFacet.run('client', client.id, client.name, id)
    }
    for (const { id, tool } of new Map(records.map((row) => [row.tool, row])).values()) {
      if (tool) putFacet.run('tool', tool, tool, id)
    }
  }
}
