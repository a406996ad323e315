// Copies one folder's conversations between the user's opencode database and a run's. The user's also holds their
// other projects and their accounts. It runs in a thread, and only while no run can touch the copy.
import { lstatSync, rmSync } from 'node:fs'
import { DatabaseSync, type SQLOutputValue } from 'node:sqlite'
import { parseLine, textAt } from '../documents.ts'

type Row = Record<string, SQLOutputValue>

/** The tables of a conversation, parents first. */
const CONTENT = ['message', 'part']
const MIGRATIONS = ['migration', 'data_migration', '__drizzle_migrations']
/** The other columns hold commands, permission rules and snapshots to restore, all of which act later. */
const PROJECT_COLUMNS = ['id', 'vcs', 'time_created', 'time_updated']
const SESSION_COLUMNS =
  /^(id|project_id|parent_id|slug|directory|path|title|version|cost|agent|model|(tokens|time)_\w+)$/
/** Other parts start a task, or name files for Undo to restore from a snapshot that the other side lacks. */
const PART_TYPES = /^(text|reasoning|file|tool|agent|retry|compaction|step-start|step-finish)$/
const COMPANIONS = ['', '-wal', '-shm', '-journal']

export interface Databases {
  original: string
  copy: string
  folder: string
}

/** Makes the copy anew, with the user's tables and only that folder's rows. */
export function give({ original, copy, folder }: Databases): void {
  using from = new DatabaseSync(original, { readOnly: true, timeout: 5000 })
  for (const suffix of COMPANIONS) rmSync(copy + suffix, { force: true, recursive: true })
  using to = new DatabaseSync(copy, { enableForeignKeyConstraints: false })
  from.exec('BEGIN')
  to.exec('BEGIN')
  const schema = from
    .prepare("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'sqlite_%'")
    .all()
  for (const { sql } of schema) to.exec(`${sql}`)
  const sessions = 'SELECT id FROM session WHERE directory = :folder'
  const wanted = [
    ...MIGRATIONS.map((table) => [table, ':folder NOT NULL']),
    ['project', 'id IN (SELECT project_id FROM session WHERE directory = :folder)'],
    ['session', `id IN (${sessions})`],
    ...[...CONTENT, 'todo'].map((table) => [table, `session_id IN (${sessions})`]),
  ]
  for (const [table = '', condition] of wanted) {
    if (!schema.some(({ name }) => name === table)) continue
    for (const row of from.prepare(`SELECT * FROM ${table} WHERE ${condition}`).iterate({ folder }))
      if (isCarried(table, row)) insert(to, table, row)
  }
  to.exec('COMMIT')
}

/** Adds what is new or newer, and deletes nothing. Gives how many conversations have changed. */
export function takeBack({ original, copy, folder }: Databases): number {
  // SQLite would follow a link, and would take a run's journal as an order to delete other files.
  rmSync(`${copy}-journal`, { force: true, recursive: true })
  if (COMPANIONS.some((suffix) => lstatSync(copy + suffix, { throwIfNoEntry: false })?.isFile() === false))
    throw new Error('it is no plain file')
  using from = new DatabaseSync(copy, { readOnly: true })
  from.exec('PRAGMA trusted_schema = OFF')
  using to = new DatabaseSync(original, { timeout: 5000 })
  const valueIn = (
    table: string,
    id: SQLOutputValue | undefined,
    column: string,
  ): SQLOutputValue | undefined =>
    to.prepare(`SELECT ${column} FROM ${table} WHERE id = ?`).get(id ?? null)?.[column]
  const columnsOf = (table: string): string[] =>
    to
      .prepare(`SELECT name FROM pragma_table_info('${table}')`)
      .all()
      .map(({ name }) => `${name}`)
  const [sessionColumns = [], ...contentColumns] = ['session', ...CONTENT].map(columnsOf)

  let count = 0
  to.exec('BEGIN IMMEDIATE')
  for (const session of from.prepare('SELECT * FROM session WHERE directory = ?').all(folder)) {
    const { id = null, project_id = null, parent_id } = session
    const isOthers = [id, parent_id].some(
      (each) => (valueIn('session', each, 'directory') ?? folder) !== folder,
    )
    const project = from.prepare('SELECT * FROM project WHERE id = ?').get(project_id)
    if (isOthers || !project) continue
    if (!valueIn('project', project_id, 'id')) {
      const worktree = project_id === 'global' ? '/' : folder
      insert(to, 'project', { ...only(project, PROJECT_COLUMNS), worktree, sandboxes: '[]' })
    }
    let changes = insert(
      to,
      'session',
      only(
        session,
        sessionColumns.filter((name) => SESSION_COLUMNS.test(name)),
      ),
      true,
    )
    for (const [index, table] of CONTENT.entries())
      for (const row of from.prepare(`SELECT * FROM ${table} WHERE session_id = ?`).iterate(id)) {
        if (!isCarried(table, row)) continue
        const isOwn = (valueIn(table, row.id, 'session_id') ?? id) === id
        if (isOwn && (table === 'message' || valueIn('message', row.message_id, 'session_id') === id))
          changes += insert(to, table, only(row, contentColumns[index] ?? []), true)
      }
    if (changes > 0) count++
  }
  to.exec('COMMIT')
  return count
}

function isCarried(table: string, { data }: Row): boolean {
  return table !== 'part' || PART_TYPES.test(textAt(parseLine(`${data}`), 'type') ?? '')
}

function only(row: Row, columns: readonly string[]): Row {
  return Object.fromEntries(Object.entries(row).filter(([name]) => columns.includes(name)))
}

/** The row's keys go into the statement, so they must be columns of the user's database. */
function insert(database: DatabaseSync, table: string, row: Row, replacesOlder = false): number {
  const columns = Object.keys(row).map((name) => `"${name}"`)
  const update = `ON CONFLICT (id) DO UPDATE SET ${columns.map((name) => `${name} = excluded.${name}`)} WHERE excluded.time_updated > time_updated`
  const sql = `INSERT INTO ${table} (${columns}) VALUES (${columns.map(() => '?')}) ${replacesOlder ? update : ''}`
  return Number(database.prepare(sql).run(...Object.values(row)).changes)
}
