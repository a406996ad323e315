// Keeps the search index level with the log. The index is a file of its own, written only by the worker, so
// that indexing never holds a lock that a call would wait for. It can always be rebuilt.
import { closeSync, openSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { type ChainLink, ORIGIN } from '../chain.ts'
import { type Events, inTransaction } from '../database.ts'
import type { StoredEvent } from '../event.ts'
import { COUNTS_SCHEMA, dropEmptyCounts } from './counts.ts'
import { MENTIONS_SCHEMA } from './digest.ts'
import { LINKS_SCHEMA } from './grouping.ts'
import { RowWriter } from './row-writer.ts'
import { SCOPES_SCHEMA } from './scope.ts'

/** The format's version is in the name, so that no release reads another's index. */
export const INDEX_FILE = 'audit-index-2.db'
const EARLIER_INDEX_FILE = 'audit-index-1.db'
const BATCH = 2000

const SCHEMA = `
  CREATE TABLE indexed (id INTEGER, hash TEXT, time_zone TEXT);
  INSERT INTO indexed VALUES (0, '', '');
  CREATE TABLE rows (id INTEGER PRIMARY KEY, at INTEGER, scope INTEGER, category TEXT, decision TEXT, later TEXT);
  CREATE INDEX rows_by_time ON rows (at);
  CREATE VIRTUAL TABLE words USING fts5(text, content = '', contentless_delete = 1, tokenize = 'ascii');
  CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, instance);
  CREATE TABLE facets (kind TEXT, value TEXT, label TEXT, last_id INTEGER, PRIMARY KEY (kind, value));
  ${SCOPES_SCHEMA} ${LINKS_SCHEMA} ${COUNTS_SCHEMA} ${MENTIONS_SCHEMA}`

export function openIndex(path: string): DatabaseSync {
  closeSync(openSync(path, 'a', 0o600))
  const index = new DatabaseSync(path, { timeout: 5000 })
  try {
    index.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608')
    if (!index.prepare('SELECT 1 FROM sqlite_schema').get()) {
      inTransaction(index, () => index.exec(SCHEMA))
      // Nothing would prune it any more, so it would keep the words of events that are long gone.
      removeIndex(join(dirname(path), EARLIER_INDEX_FILE))
    }
    return index
  } catch (error) {
    index.close()
    throw error
  }
}

export function removeIndex(path: string): void {
  for (const suffix of ['-wal', '-shm', '']) rmSync(path + suffix, { force: true })
}

type Indexed = ChainLink & { time_zone?: string }

function lastIndexed(index: DatabaseSync): Indexed {
  return (index.prepare('SELECT id, hash, time_zone FROM indexed').get() as Indexed | undefined) ?? ORIGIN
}

function timeZone(): string {
  return String(new Intl.DateTimeFormat().resolvedOptions().timeZone)
}

/** False once the log was replaced, cut off or set aside, and in another time zone, since days are counted in local time. */
export function isIndexOf(index: DatabaseSync, events: Events): boolean {
  const { id, hash, time_zone } = lastIndexed(index)
  return id === 0 || (events.get(id)?.hash === hash && time_zone === timeZone())
}

export function catchUp(index: DatabaseSync, events: Events, onProgress: (share: number) => void): void {
  dropPruned(index, events)
  const firstId = Math.max(lastIndexed(index).id, events.start().id)
  const lastId = events.last()?.id ?? 0
  for (let id = firstId; id < lastId; ) {
    if (lastId - id > 5 * BATCH) onProgress((id - firstId) / (lastId - firstId))
    const batch = events.after(id, BATCH)
    const last = batch.at(-1)
    if (!last) break
    inTransaction(index, () => {
      new RowWriter(index, events).add(batch)
      index.prepare('UPDATE indexed SET id = ?, hash = ?, time_zone = ?').run(last.id, last.hash, timeZone())
    })
    id = last.id
  }
}

function dropPruned(index: DatabaseSync, events: Events): void {
  const startId = events.start().id
  if (!index.prepare('SELECT 1 FROM rows WHERE id <= ? LIMIT 1').get(startId)) return
  inTransaction(index, () => {
    const writer = new RowWriter(index, events)
    const orphans: StoredEvent[] = []
    for (let count = BATCH; count === BATCH; ) {
      const removed = writer.remove(startId, BATCH)
      orphans.push(...removed.remaining)
      count = removed.count
    }
    index.prepare('DELETE FROM links WHERE row_id <= ?').run(startId)
    index.prepare('DELETE FROM facets WHERE last_id <= ?').run(startId)
    index.prepare('DELETE FROM hours WHERE last_id <= ?').run(startId)
    // A call outlives its request, and must not leave the page with it.
    writer.add(orphans.sort((a, b) => a.id - b.id))
    dropEmptyCounts(index)
  })
}
