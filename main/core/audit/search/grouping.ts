// Finds the row that an event belongs to, so that a call's request, answer, intent, result and exit are one row.
// An event leaves a link under which later events find its row. The links are kept in the index.
import type { DatabaseSync } from 'node:sqlite'
import { detailOf, type StoredEvent } from '../event.ts'

export const LINKS_SCHEMA = `
  CREATE TABLE links (name TEXT PRIMARY KEY, row_id INTEGER) WITHOUT ROWID;
  CREATE INDEX links_by_row ON links (row_id);`

const CALL_KINDS = new Set(['request', 'answer', 'refusal', 'call', 'result', 'exit'])

/** For events that name no other: what they have in common with the one that they follow. */
function likenessOf(prefix: string, { client_id, summary, decided_by }: StoredEvent): string {
  return JSON.stringify([prefix, client_id, summary, decided_by])
}

export class Grouping {
  readonly #statements

  constructor(index: DatabaseSync) {
    this.#statements = {
      find: index.prepare('SELECT row_id FROM links WHERE name = ?'),
      put: index.prepare('REPLACE INTO links VALUES (?, ?)'),
      drop: index.prepare('DELETE FROM links WHERE name = ?'),
    }
  }

  /**
   * Gives the id of the event's row, which is the event's own id if it starts a row. Call it in the log's order.
   * @param isRow Whether a row starts with the event of this id.
   */
  place(event: StoredEvent, isRow: (id: number) => boolean): number {
    const { id, kind, call_id: callId } = event
    if (callId !== null) {
      const rowId = isRow(callId) ? callId : this.#find(`event ${callId}`)
      if (kind === 'result' || kind === 'exit') return rowId ?? id
      return this.#leaveLinks(event, rowId ?? id)
    }
    if (!CALL_KINDS.has(kind)) return this.#placeControl(event)
    if (kind === 'request') return this.#leaveLinks(event, id)
    // A phone's refused answer names a request too, but leaves that request as it was.
    if (kind === 'refusal' && event.client_id === null) return id
    const requestId = event.detail?.includes?.('"request_id"') && detailOf(event)?.request_id
    const rowId = requestId ? this.#find(`request ${requestId}`) : this.#take(likenessOf('answer', event))
    // The request itself has been pruned.
    if (requestId && rowId === undefined) this.#statements.put.run(`request ${requestId}`, id)
    return this.#leaveLinks(event, rowId ?? id)
  }

  #leaveLinks(event: StoredEvent, rowId: number): number {
    const { put } = this.#statements
    if (event.kind === 'call' && rowId !== event.id) put.run(`event ${event.id}`, rowId)
    if (event.kind === 'request') put.run(`request ${detailOf(event)?.request_id}`, rowId)
    // Earlier releases stored no request's id with its call, and no kind with its answer.
    if (event.kind === 'answer' && !detailOf(event)?.kind) put.run(likenessOf('answer', event), rowId)
    return rowId
  }

  /** An act that cannot wait for its record has no id to refer to. If it fails, it is noted again with the failure. */
  #placeControl(event: StoredEvent): number {
    if (event.decided_by === null || event.outcome === 'ok') return event.id
    const likeness = likenessOf(event.kind, event)
    if (event.outcome !== null) return this.#take(likeness) ?? event.id
    this.#statements.put.run(likeness, event.id)
    return event.id
  }

  #find(name: string): number | undefined {
    return this.#statements.find.get(name)?.row_id as number | undefined
  }

  #take(name: string): number | undefined {
    const rowId = this.#find(name)
    if (rowId !== undefined) this.#statements.drop.run(name)
    return rowId
  }
}
