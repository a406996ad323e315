// The parts of a filter as SQL. The list, the chart and the summary all select their rows through these.
import type { DatabaseSync, SQLInputValue } from 'node:sqlite'
import type { AuditFilter } from '../../../../preload/contract/audit.ts'

export const NO_END = Number.MAX_SAFE_INTEGER
export const HOUR = 3_600_000

/** A scope is a client with a tool. `hours` holds the ids of each hour, since a clock can be set back. */
export const SCOPES_SCHEMA = `
  CREATE TABLE scopes (id INTEGER PRIMARY KEY, client_id TEXT, tool TEXT);
  CREATE INDEX scopes_by_name ON scopes (client_id, tool);
  CREATE TABLE hours (hour INTEGER PRIMARY KEY, first_id INTEGER, last_id INTEGER);`

/** Goes on from a WHERE clause, with AND. */
export interface Condition {
  sql: string
  values: SQLInputValue[]
}

export function scopeCondition({ clientId, tool }: AuditFilter): Condition {
  const tests = [clientId !== undefined && 'client_id = ?', tool !== undefined && 'tool = ?'].filter(Boolean)
  return {
    sql: tests.length > 0 ? `AND +scope IN (SELECT id FROM scopes WHERE ${tests.join(' AND ')})` : '',
    values: [clientId, tool].filter((value) => value !== undefined),
  }
}

/** Every row of the filter's time has an id from the first to the second. */
export function idRangeOf(index: DatabaseSync, { since, until }: AuditFilter): [number, number] {
  if (since === undefined && until === undefined) return [0, NO_END]
  const range = index
    .prepare('SELECT min(first_id) AS first, max(last_id) AS last FROM hours WHERE hour BETWEEN ? AND ?')
    .get(Math.floor((since ?? 0) / HOUR), Math.floor(((until ?? NO_END) - 1) / HOUR))
  return [Number(range?.first ?? 1), Number(range?.last ?? 0)]
}

/** @param match The filter's full-text query. */
export function matchCondition(
  index: DatabaseSync,
  filter: AuditFilter,
  match: string,
  id: string,
): Condition {
  return {
    sql: `AND +${id} IN (SELECT rowid FROM words WHERE words MATCH ? AND rowid BETWEEN ? AND ?)`,
    // FTS5 narrows by integers only, and a JavaScript number is bound as a real.
    values: [match, ...idRangeOf(index, filter).map(BigInt)],
  }
}
