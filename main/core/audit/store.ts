// One open audit.db, for writing. Only main's thread writes it, so a lock is always another program's.
import { closeSync, existsSync, openSync, renameSync, rmSync, type Stats, statSync } from 'node:fs'
import { open } from 'node:fs/promises'
import { DatabaseSync, type StatementSync } from 'node:sqlite'
import type { Start } from './chain.ts'
import { Events, inTransaction, pragma, refuseLaterVersion, SCHEMA, STORE_VERSION } from './database.ts'
import { COLUMNS, type StoredEvent } from './event.ts'

/** How long main waits for another program's lock. */
const PATIENCE_MS = 50
const SUFFIXES = ['', '-wal', '-shm']

function look(path: string): Stats | undefined {
  return statSync(path, { throwIfNoEntry: false })
}

function stampOf(file: Stats | undefined): string {
  return `${file?.mtimeMs} ${file?.size}`
}

/** An open file stays writable whatever its mode, and root ignores modes: the user's wish is checked here. */
function refuseReadOnly(file: Stats | undefined): void {
  if (file && !(file.mode & 0o200)) throw new Error('audit.db is read-only')
}

export class AuditStore {
  readonly events: Events
  readonly #path: string
  readonly #database: DatabaseSync
  readonly #insert: StatementSync
  readonly #inodes: (number | undefined)[]
  /** The file as our last write left it. Any write may end in a checkpoint, which changes it. */
  #stamp: string

  constructor(path: string) {
    // SQLite would make it readable by all, and gives its side files the same mode.
    if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600))
    refuseReadOnly(look(path))
    const database = new DatabaseSync(path)
    try {
      refuseLaterVersion('audit.db', pragma(database, 'user_version'), STORE_VERSION)
      const isEmpty = !database.prepare('SELECT 1 FROM sqlite_schema').get()
      if (isEmpty) database.exec('PRAGMA auto_vacuum = INCREMENTAL')
      // A commit reaches the kernel, so it outlives a crash of the app. `sync` takes it to the disk.
      database.exec(
        'PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608',
      )
      if (isEmpty) inTransaction(database, () => database.exec(SCHEMA))
      this.events = new Events(database)
      this.#insert = database.prepare(`INSERT INTO events (${COLUMNS}) VALUES (${COLUMNS.map(() => '?')})`)
      this.events.last()
    } catch (error) {
      database.close()
      throw error
    }
    this.#path = path
    this.#database = database
    this.#inodes = SUFFIXES.map((suffix) => look(path + suffix)?.ino)
    this.#stamp = stampOf(look(path))
    this.waitForLocks(true)
  }

  waitForLocks(isPatient: boolean): void {
    this.#database.exec(`PRAGMA busy_timeout = ${isPatient ? PATIENCE_MS : 0}`)
  }

  /** SQLite goes on writing to a file that was deleted, replaced or overwritten, where nobody would find the events. */
  condition(): 'in place' | 'moved' | 'overwritten' {
    const file = look(this.#path)
    if (file?.ino !== this.#inodes[0] || look(`${this.#path}-wal`)?.ino !== this.#inodes[1]) return 'moved'
    refuseReadOnly(file)
    return stampOf(file) === this.#stamp ? 'in place' : 'overwritten'
  }

  append(events: readonly StoredEvent[]): void {
    const insertAll = (): void => {
      for (const event of events) {
        const { changes } = this.#insert.run(...COLUMNS.map((name) => event[name]))
        if (changes !== 1) throw new Error('a trigger in audit.db discards new events')
      }
    }
    if (events.length === 1) insertAll()
    else inTransaction(this.#database, insertAll)
    this.#stamp = stampOf(look(this.#path))
  }

  /** Drops the events up to `start`. */
  moveStart(start: Start): void {
    const database = this.#database
    inTransaction(database, () => {
      database.prepare('DELETE FROM events WHERE id <= ?').run(start.id)
      database.exec('DELETE FROM start')
      database
        .prepare('INSERT INTO start VALUES (?, ?, ?, ?)')
        .run(start.id, start.hash, start.key_id, start.mac)
      database.exec('PRAGMA incremental_vacuum(500)')
    })
    this.#stamp = stampOf(look(this.#path))
  }

  bytesUsed(): number {
    const pages = pragma(this.#database, 'page_count') - pragma(this.#database, 'freelist_count')
    return pages * pragma(this.#database, 'page_size')
  }

  /** Changes when another program has written to the store. */
  foreignWrites(): number {
    return pragma(this.#database, 'data_version')
  }

  /** Takes what was appended to the disk, off main's thread. SQLite holds no lock on this file that closing it would drop. */
  async sync(): Promise<void> {
    const file = await open(`${this.#path}-wal`, 'r')
    await file.sync().finally(() => file.close())
  }

  close(): void {
    this.#database.close()
  }

  /** Closes a store that is no longer in place. Its journal must not be applied to whatever has taken its name. */
  abandon(): void {
    try {
      this.#database.exec('PRAGMA wal_checkpoint(TRUNCATE)')
    } finally {
      this.close()
      for (const [index, suffix] of SUFFIXES.entries()) {
        const path = this.#path + suffix
        if (suffix && look(path)?.ino === this.#inodes[index]) rmSync(path, { force: true })
      }
    }
  }
}

/** Renames a closed store, and gives its new path. */
export function setAside(path: string): string {
  const aside = path.replace(/\.db$/, `.set-aside-${new Date().toISOString().replaceAll(':', '')}.db`)
  for (const suffix of SUFFIXES.toReversed()) {
    if (existsSync(path + suffix)) renameSync(path + suffix, aside + suffix)
  }
  return aside
}
