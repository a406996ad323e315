// checkpoints.db: content and folder trees by their hash, and the checkpoints that name them.
import { hash } from 'node:crypto'
import { closeSync, openSync } from 'node:fs'
import { DatabaseSync, type StatementSync } from 'node:sqlite'
import type { Checkpoint, Omission } from '../../../preload/contract/checkpoints.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { Limits } from './limits.ts'

const VERSION = 1
const SCHEMA = `
  PRAGMA auto_vacuum = FULL;
  BEGIN;
  CREATE TABLE objects (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL);
  CREATE TABLE checkpoints (id TEXT PRIMARY KEY, at INTEGER NOT NULL, about TEXT NOT NULL, contents TEXT NOT NULL);
  CREATE TABLE seen (path TEXT PRIMARY KEY, digest TEXT NOT NULL, tree TEXT NOT NULL, folders TEXT NOT NULL, count INTEGER NOT NULL);
  PRAGMA user_version = ${VERSION};
  COMMIT;`

/** `ctime` is 0 if it was too recent to tell a later change by. A folder's stamp is empty. */
export type Entry = { name: string; mode: number; stamp: string; ctime: number } & (
  | { kind: 'file' | 'link' | 'folder'; hash: string }
  | { kind: 'left-out'; why: Omission }
)

export interface Contents {
  tree: string
  /** The text of the ignore rules that it was taken under, by the folder that held them. */
  rules: Record<string, string>
  /** The object that names the paths which git tracked. */
  tracked?: string
  /** The tree of the folder's .git, if that was kept. */
  history?: string
  /** If set, it covers only these paths. */
  only?: string[]
}

/** A folder as the last pass found it. */
export interface ScannedFolder {
  digest: string
  tree: string
  /** JSON: the name and tree of each folder in it. */
  folders: string
  count: number
}

export function hashOf(bytes: Buffer | string): string {
  return hash('sha256', bytes, 'base64url')
}

export class CheckpointStore {
  readonly #database: DatabaseSync
  readonly #statements = new Map<string, StatementSync>()

  constructor(file: string) {
    closeSync(openSync(file, 'a', 0o600))
    this.#database = new DatabaseSync(file, { timeout: 10_000 })
    try {
      const version = this.#pragma('user_version')
      if (version > VERSION)
        throw new Failure(
          'unavailable',
          `${file} is from a later Drawbridge. Update, or move that file away.`,
        )
      if (version === 0) this.#database.exec(SCHEMA)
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

  has(hash: string): boolean {
    return this.#sql('SELECT 1 FROM objects WHERE hash = ?').get(hash) !== undefined
  }

  put(bytes: Buffer, hash: string = hashOf(bytes)): string {
    this.#sql('INSERT OR IGNORE INTO objects VALUES (?, ?)').run(hash, bytes)
    return hash
  }

  get(hash: string): Buffer {
    const row = this.#sql('SELECT bytes FROM objects WHERE hash = ?').get(hash)
    if (!row) throw new Failure('not_found', 'That version is no longer stored. Refresh the changes.')
    const bytes = Buffer.from((row.bytes ?? []) as Uint8Array)
    if (hashOf(bytes) !== hash)
      throw new Failure(
        'unavailable',
        'The stored copy is damaged. Move checkpoints.db away to start afresh.',
      )
    return bytes
  }

  putTree(entries: readonly Entry[]): string {
    return this.put(Buffer.from(JSON.stringify(entries)))
  }

  tree(hash: string | undefined): Entry[] {
    return hash ? JSON.parse(this.get(hash).toString()) : []
  }

  seen(path: string): ScannedFolder | undefined {
    return this.#sql('SELECT * FROM seen WHERE path = ?').get(path) as ScannedFolder | undefined
  }

  remember(path: string, { digest, tree, folders, count }: ScannedFolder): void {
    this.#sql('REPLACE INTO seen VALUES (?, ?, ?, ?, ?)').run(path, digest, tree, folders, count)
  }

  save(about: Checkpoint, contents: Contents): void {
    const texts = [about, contents].map((part) => JSON.stringify(part))
    this.#sql('REPLACE INTO checkpoints VALUES (?, ?, ?, ?)').run(about.id, about.at, ...texts)
  }

  /** The newest first. */
  list(): Checkpoint[] {
    const rows = this.#sql('SELECT about FROM checkpoints ORDER BY at DESC, rowid DESC').all()
    return rows.map(({ about }) => JSON.parse(about as string))
  }

  open(id: string): { about: Checkpoint; contents: Contents } {
    const row = this.#sql('SELECT about, contents FROM checkpoints WHERE id = ?').get(id)
    if (!row) throw new Failure('not_found', 'That checkpoint is no longer kept. Choose another.')
    return { about: JSON.parse(row.about as string), contents: JSON.parse(row.contents as string) }
  }

  /** Deletes these checkpoints, and all content that no other one needs. */
  drop(ids: readonly string[]): void {
    this.atomically(() => {
      for (const id of ids) this.#sql('DELETE FROM checkpoints WHERE id = ?').run(id)
      // A file can hold the very bytes of a tree, so being needed does not mean having been walked.
      const kept = this.list().map(({ id }) => this.open(id).contents)
      const trees = new Set(kept.flatMap(({ tree, history }) => (history ? [tree, history] : tree)))
      const contents = new Set(kept.flatMap(({ tracked }) => tracked ?? []))
      for (const tree of trees)
        for (const entry of this.tree(tree))
          if (entry.kind !== 'left-out') (entry.kind === 'folder' ? trees : contents).add(entry.hash)
      const json = (hashes: string[]): string => JSON.stringify(hashes)
      const notAmong = 'NOT IN (SELECT value FROM json_each(?))'
      this.#sql(`DELETE FROM seen WHERE tree ${notAmong}`).run(json([...trees]))
      this.#sql(`DELETE FROM objects WHERE hash ${notAmong}`).run(json([...trees, ...contents]))
    })
  }

  /** Drops the oldest checkpoints, other than `kept`, until the store is within its limits. */
  prune(limits: Limits, kept: readonly string[], now: number): void {
    const isFull = (): boolean => this.#pragma('page_count') * this.#pragma('page_size') > limits.storeBytes
    const spare = (): Checkpoint[] => this.list().filter(({ id }) => !kept.includes(id))
    const due = spare().filter(({ at }, index) => index >= limits.checkpoints || at < now - limits.ageMs)
    if (due.length > 0 || isFull()) this.drop(due.map(({ id }) => id))
    for (const { id } of spare().reverse()) {
      if (!isFull()) return
      this.drop([id])
    }
  }

  #pragma(name: string): number {
    return Number(this.#sql(`PRAGMA ${name}`).get()?.[name])
  }

  #sql(text: string): StatementSync {
    const statement = this.#statements.get(text) ?? this.#database.prepare(text)
    this.#statements.set(text, statement)
    return statement
  }
}
