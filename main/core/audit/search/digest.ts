// "What did this client do since this morning?": the files, commands, sites and refusals of the matching rows.
// What each row mentions is indexed with it, so a summary reads no event.
import type { DatabaseSync } from 'node:sqlite'
import type { AuditFilter, AuditRecord, Digest, DigestSection } from '../../../../preload/contract/audit.ts'
import { countOf } from './counts.ts'
import { changedPaths, commandOf, planOf, shorten } from './row.ts'
import { matchCondition, NO_END, scopeCondition } from './scope.ts'

type Section = keyof Digest

/** An item is one file, command, site or refusal of a section. */
export const MENTIONS_SCHEMA = `
  CREATE TABLE items (id INTEGER PRIMARY KEY, section TEXT, text TEXT, UNIQUE (section, text));
  CREATE TABLE mentions (
    section TEXT, at INTEGER, row_id INTEGER, item INTEGER, scope INTEGER,
    PRIMARY KEY (section, at, row_id, item)
  ) WITHOUT ROWID;
  CREATE INDEX mentions_by_item ON mentions (item, at, scope);`

const ITEMS: Record<Section, (record: AuditRecord) => string[]> = {
  change: ({ detail, result }) => changedPaths(planOf(detail), result),
  command: ({ detail, result, summary }) => [commandOf(planOf(detail), result?.detail) ?? summary],
  site: ({ detail, result, summary }) => {
    const urls = [planOf(detail).url, result?.detail?.url].filter((url) => typeof url === 'string')
    return urls.length > 0 ? urls.map((url) => URL.parse(url)?.host || url) : [summary]
  },
  refusal: ({ summary, command }) => [command ? `${summary}: ${command}` : summary],
}

export class Mentions {
  readonly #statements

  constructor(index: DatabaseSync) {
    this.#statements = {
      findItem: index.prepare('SELECT id FROM items WHERE section = ? AND text = ?'),
      putItem: index.prepare('INSERT INTO items (section, text) VALUES (?, ?)'),
      dropItem: index.prepare(
        'DELETE FROM items WHERE id = ? AND NOT EXISTS (SELECT 1 FROM mentions WHERE item = items.id)',
      ),
      put: index.prepare('INSERT INTO mentions VALUES (?, ?, ?, ?, ?)'),
      drop: index.prepare('DELETE FROM mentions WHERE section = ? AND at = ? AND row_id = ? RETURNING item'),
    }
  }

  add(record: AuditRecord, scope: number): void {
    const { findItem, putItem, put } = this.#statements
    const { category, at, id } = record
    if (!(category in ITEMS)) return
    for (const text of new Set(ITEMS[category as Section](record).map(shorten))) {
      const item = findItem.get(category, text)?.id ?? putItem.run(category, text).lastInsertRowid
      put.run(category, at, id, item, scope)
    }
  }

  remove({ category, at, id }: Pick<AuditRecord, 'category' | 'at' | 'id'>): void {
    const { drop, dropItem } = this.#statements
    for (const { item } of drop.all(category, at, id)) dropItem.run(Number(item))
  }
}

function latestItems(
  index: DatabaseSync,
  filter: AuditFilter & { category: Section },
  match: string | null,
  limit: number,
): DigestSection['items'] {
  const { sql, values } = match ? matchCondition(index, filter, match, 'row_id') : scopeCondition(filter)
  const matches = `at >= ? AND at < ? ${sql}`
  const given = [filter.since ?? 0, filter.until ?? NO_END, ...values]
  const select = index.prepare(`
    SELECT text, times, latest AS id FROM (
      SELECT item, count(*) AS times, max(row_id) AS latest FROM mentions INDEXED BY mentions_by_item
      WHERE item IN (
        SELECT DISTINCT item FROM mentions WHERE section = ? AND ${matches} ORDER BY at DESC, row_id DESC LIMIT ?
      ) AND ${matches} GROUP BY item
    ) JOIN items ON items.id = item ORDER BY latest DESC, item`)
  return select.all(filter.category, ...given, limit, ...given) as DigestSection['items']
}

/**
 * @param match The filter's full-text query, if it has words to search for or a decision.
 * @param limit The most items that a section lists.
 */
export function digestOf(
  index: DatabaseSync,
  filter: AuditFilter,
  match: string | null,
  limit: number,
): Digest {
  function sectionOf(category: Section): DigestSection {
    const narrowed = { ...filter, category }
    const rows = (filter.category ?? category) === category ? countOf(index, narrowed, match) : 0
    const items = rows > 0 ? latestItems(index, narrowed, match, limit + 1) : []
    return { rows, items: items.slice(0, limit), isPartial: items.length > limit }
  }
  return {
    change: sectionOf('change'),
    command: sectionOf('command'),
    site: sectionOf('site'),
    refusal: sectionOf('refusal'),
  }
}
