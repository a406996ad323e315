// checkpoints.db, with its versions.
import { closeSync, openSync } from 'node:fs'
import { DatabaseSync, type StatementSync } from 'node:sqlite'
import { Failure, messageOf } from '../../../model/failure.ts'

/** Each one leads from the version that is its index to the next. */
const MIGRATIONS = [
  `CREATE TABLE objects (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL);
   CREATE TABLE checkpoints (id TEXT PRIMARY KEY, at INTEGER NOT NULL, about TEXT NOT NULL, contents TEXT NOT NULL);`,
  `DROP TABLE IF EXISTS seen;
   CREATE TABLE files (hash TEXT PRIMARY KEY, size INTEGER NOT NULL);
   CREATE TABLE projects (folder TEXT PRIMARY KEY, tree TEXT NOT NULL, at INTEGER NOT NULL,
     reviewed INTEGER NOT NULL DEFAULT 0, is_open INTEGER NOT NULL DEFAULT 0,
     has_lost_steps INTEGER NOT NULL DEFAULT 0, undoing TEXT);
   CREATE TABLE steps (id INTEGER PRIMARY KEY AUTOINCREMENT, folder TEXT NOT NULL, at INTEGER NOT NULL,
     author TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL, about TEXT NOT NULL);
   CREATE INDEX steps_by_folder ON steps (folder, author, id, at);
   CREATE TABLE acts (id INTEGER PRIMARY KEY AUTOINCREMENT, at INTEGER NOT NULL, about TEXT NOT NULL UNIQUE,
     count INTEGER NOT NULL);`,
]

export class Database {
  readonly #database: DatabaseSync
  readonly #statements = new Map<string, StatementSync>()

  constructor(file: string) {
    closeSync(openSync(file, 'a', 0o600))
    this.#database = new DatabaseSync(file, { timeout: 10_000 })
    try {
      const version = this.pragma('user_version')
      if (version > MIGRATIONS.length)
        throw new Failure(
          'unavailable',
          `${file} is from a later Drawbridge. Update, or move that file away.`,
        )
      if (version === 0) this.#database.exec('PRAGMA auto_vacuum = FULL')
      for (const [from, script] of MIGRATIONS.entries())
        if (from >= version)
          this.atomically(() => this.#database.exec(`${script} PRAGMA user_version = ${from + 1}`))
      // A step does not wait for the disk. An undo does, by `flush`.
      this.#database.exec(
        'PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8000000',
      )
    } catch (error) {
      this.close()
      if (error instanceof Failure) throw error
      throw new Failure(
        'unavailable',
        `${file} cannot be opened (${messageOf(error)}). If it is damaged, move it away.`,
      )
    }
  }

  close(): void {
    this.#database.close()
  }

  atomically<T>(work: () => T): T {
    this.#database.exec('BEGIN')
    try {
      const result = work()
      this.#database.exec('COMMIT')
      return result
    } catch (error) {
      if (this.#database.isTransaction) this.#database.exec('ROLLBACK')
      throw error
    }
  }

  /** Returns once all that is stored would survive a power cut. */
  flush(): void {
    this.#database.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  }

  pragma(name: string): number {
    return Number(this.sql(`PRAGMA ${name}`).get()?.[name])
  }

  sql(text: string): StatementSync {
    const statement = this.#statements.get(text) ?? this.#database.prepare(text)
    this.#statements.set(text, statement)
    return statement
  }
}
