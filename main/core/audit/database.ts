// The format of audit.db, and reading it.
import { DatabaseSync } from 'node:sqlite'
import { isOutOfSpace } from '../../lib/storage/reserve.ts'
import { errnoOf, Failure } from '../../model/failure.ts'
import { ORIGIN, type Start } from './chain.ts'
import type { StoredEvent } from './event.ts'

export const STORE_VERSION = 1

// There is no index: each would cost every call another page write. Searches use a file of their own.
export const SCHEMA = `
  CREATE TABLE events (
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, kind TEXT NOT NULL, client_id TEXT, client_name TEXT,
    tool TEXT, summary TEXT NOT NULL, decision TEXT, decided_by TEXT, outcome TEXT, duration_ms INTEGER,
    call_id INTEGER, detail TEXT, key_id TEXT, hash TEXT NOT NULL, mac TEXT
  );
  CREATE TABLE start (id INTEGER NOT NULL, hash TEXT NOT NULL, key_id TEXT, mac TEXT);
  PRAGMA user_version = ${STORE_VERSION};`

const SQLITE = { error: 1, busy: 5, corrupt: 11, full: 13, notADatabase: 26 }
/** What SQLite makes of a quota, and of a full disk when it opens the store and sizes its shared memory. */
const SQLITE_IO = { write: 778, sharedMemorySize: 4874 }

function sqliteCode(error: unknown): number | null {
  return error instanceof Error && 'errcode' in error ? Number(error.errcode) & 0xff : null
}

export function isLocked(error: unknown): boolean {
  return sqliteCode(error) === SQLITE.busy
}

export function isDiskFull(error: unknown): boolean {
  const extended = error instanceof Error && 'errcode' in error ? Number(error.errcode) : 0
  return (
    isOutOfSpace(error) || sqliteCode(error) === SQLITE.full || Object.values(SQLITE_IO).includes(extended)
  )
}

/** Whether the content of the file is at fault. Our statements are fixed, so a plain error means a missing table or column. */
export function isDamage(error: unknown): boolean {
  // A number too large for JavaScript is none that we wrote.
  if (errnoOf(error) === 'ERR_OUT_OF_RANGE') return true
  const code = sqliteCode(error)
  return code === SQLITE.error || code === SQLITE.corrupt || code === SQLITE.notADatabase
}

export function pragma(database: DatabaseSync, name: string): number {
  return Number(database.prepare(`PRAGMA ${name}`).get()?.[name])
}

export function refuseLaterVersion(file: string, version: number, known: number): void {
  if (version <= known) return
  throw new Failure('unavailable', `${file} has version ${version}, from a later release. Update Drawbridge.`)
}

/** The reading half of the store. */
export class Events implements Disposable {
  readonly database: DatabaseSync
  readonly #select

  static openToRead(path: string): Events {
    const database = new DatabaseSync(path, { readOnly: true, timeout: 5000 })
    try {
      refuseLaterVersion('audit.db', pragma(database, 'user_version'), STORE_VERSION)
      return new Events(database)
    } catch (error) {
      database.close()
      throw error
    }
  }

  constructor(database: DatabaseSync) {
    this.database = database
    this.#select = {
      start: database.prepare('SELECT id, hash, key_id, mac FROM start'),
      one: database.prepare('SELECT * FROM events WHERE id = ?'),
      last: database.prepare('SELECT * FROM events ORDER BY id DESC LIMIT 1'),
      after: database.prepare('SELECT * FROM events WHERE id > ? ORDER BY id LIMIT ?'),
    }
  }

  start(): Start {
    return (this.#select.start.get() as Start | undefined) ?? { ...ORIGIN, key_id: null, mac: null }
  }

  get(id: number): StoredEvent | undefined {
    return this.#select.one.get(id) as StoredEvent | undefined
  }

  last(): StoredEvent | undefined {
    return this.#select.last.get() as StoredEvent | undefined
  }

  after(id: number, limit: number): StoredEvent[] {
    return this.#select.after.all(id, limit) as StoredEvent[]
  }

  /** Oldest first. No statement stays open in between, so a slow reader holds nothing up. */
  *all(): Generator<StoredEvent> {
    const lastId = this.last()?.id ?? 0
    for (let id = -Infinity; id < lastId; ) {
      const batch = this.after(id, 250)
      yield* batch
      id = batch.at(-1)?.id ?? lastId
    }
  }

  [Symbol.dispose](): void {
    this.database.close()
  }
}

export function inTransaction<Result>(database: DatabaseSync, work: () => Result): Result {
  database.exec('BEGIN IMMEDIATE')
  try {
    const result = work()
    database.exec('COMMIT')
    return result
  } finally {
    if (database.isTransaction) database.exec('ROLLBACK')
  }
}
