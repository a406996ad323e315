// Keeps the search index level with the log. The index is a file of its own, written only by the worker, so
// that indexing never holds a lock that a call would wait for. It can always be rebuilt.
import { closeSync, openSync, rmSync } from 'node:fs'
import { DatabaseSync } from 'node:sqlite'
import type { AuditRecord } from '../../../../preload/contract/audit.ts'
import { type ChainLink, ORIGIN } from '../chain.ts'
import { type Events, inTransaction } from '../database.ts'
import type { StoredEvent } from '../event.ts'
import { addCounts, COUNTS_SCHEMA, dropCountsBefore } from './counts.ts'
import { recordOf } from './row.ts'
import { facetWords, textsIn, wordsOf } from './words.ts'

/** The format's version is in the name, so that releases never touch each other's index. */
export const INDEX_FILE = 'audit-index-1.db'
const BATCH = 2000

const SCHEMA = `
  CREATE TABLE indexed (id INTEGER, hash TEXT);
  INSERT INTO indexed VALUES (0, '');
  CREATE TABLE rows (id INTEGER PRIMARY KEY, at INTEGER, result_id INTEGER);
  CREATE INDEX rows_by_time ON rows (at);
  CREATE VIRTUAL TABLE words USING fts5(text, content = '', contentless_delete = 1, tokenize = 'ascii');
  CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, instance);
  CREATE TABLE facets (kind TEXT, value TEXT, label TEXT, last_id INTEGER, PRIMARY KEY (kind, value));
  ${COUNTS_SCHEMA}`

export function openIndex(path: string): DatabaseSync {
  closeSync(openSync(path, 'a', 0o600))
  const index = new DatabaseSync(path, { timeout: 5000 })
  try {
    index.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608')
    if (!index.prepare('SELECT 1 FROM sqlite_schema').get()) inTransaction(index, () => index.exec(SCHEMA))
    return index
  } catch (error) {
    index.close()
    throw error
  }
}

export function removeIndex(path: string): void {
  for (const suffix of ['-wal', '-shm', '']) rmSync(path + suffix, { force: true })
}

function lastIndexed(index: DatabaseSync): ChainLink {
  return (index.prepare('SELECT id, hash FROM indexed').get() as ChainLink | undefined) ?? ORIGIN
}

/** False once the log was replaced, cut off or set aside. */
export function isIndexOf(index: DatabaseSync, events: Events): boolean {
  const { id, hash } = lastIndexed(index)
  return id === 0 || events.get(id)?.hash === hash
}

export function catchUp(index: DatabaseSync, events: Events, onProgress: (share: number) => void): void {
  const firstId = Math.max(lastIndexed(index).id, events.start().id)
  const lastId = events.last()?.id ?? 0
  for (let id = firstId; id < lastId; ) {
    if (lastId - id > 5 * BATCH) onProgress((id - firstId) / (lastId - firstId))
    const batch = events.after(id, BATCH)
    const last = batch.at(-1)
    if (!last) break
    inTransaction(index, () => {
      add(index, events, batch)
      index.prepare('UPDATE indexed SET id = ?, hash = ?').run(last.id, last.hash)
    })
    id = last.id
  }
  dropPruned(index, events)
}

function documentOf(record: AuditRecord): string {
  const { client, tool, kind, summary, decidedBy, outcome, detail, result } = record
  const texts = [summary, client?.name, tool, kind, decidedBy, outcome, ...textsIn([detail, result?.detail])]
  return [...facetWords({ ...record, clientId: client?.id }), ...wordsOf([...new Set(texts)].join(' '))].join(
    ' ',
  )
}

function add(index: DatabaseSync, events: Events, batch: readonly StoredEvent[]): void {
  const awaitsResult = index.prepare('SELECT 1 FROM rows WHERE id = ? AND result_id IS NULL')
  const pairs = new Map<number, [event: StoredEvent, result?: StoredEvent]>()
  for (const event of batch) {
    const callId = event.kind === 'result' ? (event.call_id ?? 0) : 0
    const pair = pairs.get(callId)
    const call = pair ? !pair[1] && pair[0] : callId > 0 && awaitsResult.get(callId) && events.get(callId)
    // A result without its call is a row of its own.
    if (call) pairs.set(callId, [call, event])
    else pairs.set(event.id, [event])
  }

  // FTS5 starts a new segment whenever ids do not ascend.
  const records = [...pairs.values()]
    .map(([event, result]) => recordOf(event, result))
    .sort((a, b) => a.id - b.id)
  const putRow = index.prepare('REPLACE INTO rows VALUES (?, ?, ?)')
  const putWords = index.prepare('REPLACE INTO words (rowid, text) VALUES (?, ?)')
  for (const { id, at, result } of records) putRow.run(id, at, result?.id ?? null)
  for (const record of records) putWords.run(BigInt(record.id), documentOf(record))

  const added = records.filter(({ id }) => id >= (batch[0]?.id ?? 0))
  addCounts(index, added)
  const putFacet = index.prepare('REPLACE INTO facets VALUES (?, ?, ?, ?)')
  for (const { id, client } of new Map(added.map((row) => [row.client?.id, row])).values()) {
    if (client) putFacet.run('client', client.id, client.name, id)
  }
  for (const { id, tool } of new Map(added.map((row) => [row.tool, row])).values()) {
    if (tool) putFacet.run('tool', tool, tool, id)
  }
}

function dropPruned(index: DatabaseSync, events: Events): void {
  const startId = events.start().id
  if (!index.prepare('SELECT 1 FROM rows WHERE id <= ? LIMIT 1').get(startId)) return
  inTransaction(index, () => {
    index.prepare('DELETE FROM words WHERE rowid IN (SELECT id FROM rows WHERE id <= ?)').run(startId)
    index.prepare('DELETE FROM rows WHERE id <= ?').run(startId)
    index.prepare('DELETE FROM facets WHERE last_id <= ?').run(startId)
    dropCountsBefore(index, events.after(startId, 1)[0]?.at ?? Date.now())
  })
}
