// The projects, their steps, the acts that cannot be taken back, and the checkpoints of an earlier version.
import type { Attribution, Checkpoint, LastingAct, Project } from '../../../../preload/contract/timeline.ts'
import { Failure } from '../../../model/failure.ts'
import type { Database } from './database.ts'

const MOST_ACTS = 1000
const SELECT_STEPS = 'SELECT id, at, author, before, after, about FROM steps'

/** The paths that belong to a step, where several authors share one pair of trees. */
export interface Share {
  /** Without it, the step has every path. */
  paths?: readonly string[] | undefined
  /** These belong to other steps. */
  except?: readonly string[]
  /** What is below the named paths is not counted with them. */
  isExact?: boolean
}

/** Names one change: the id of its step, and its subject. */
export type ChangeId = [step: number, subject: string]

export interface StoredStep extends Attribution {
  id: number
  at: number
  /** The project's trees. */
  before: string
  after: string
  share?: Share | undefined
  /** The id of the command during which it was recorded. */
  command?: string | undefined
  /** The changes that this step took back. */
  undid?: ChangeId[]
}

export interface StoredProject {
  /** The folder as the last pass found it. */
  tree: string
  /** The id of the newest step that was reviewed. */
  reviewed: number
  /** Whether a client may have written since the last pass, if Drawbridge has ended meanwhile. */
  is_open: number
  has_lost_steps: number
  /** JSON: the undo that has begun and not ended. */
  undoing: string | null
}

export interface CheckpointContents {
  tree: string
  /** The tree of the folder's .git, if that was kept. */
  history?: string
  /** If set, it covers only these paths. */
  only?: string[]
}

export type NewAct = Omit<LastingAct, 'id' | 'count'>

function toStep({ about, ...step }: Record<string, unknown>): StoredStep {
  return { ...step, ...JSON.parse(about as string) }
}

export class Records {
  readonly #database: Database

  constructor(database: Database) {
    this.#database = database
  }

  project(folder: string): StoredProject | undefined {
    return this.#database.sql('SELECT * FROM projects WHERE folder = ?').get(folder) as
      | StoredProject
      | undefined
  }

  setTree(folder: string, tree: string, at: number): void {
    const upsert = `INSERT INTO projects (folder, tree, at) VALUES (?, ?, ?)
      ON CONFLICT DO UPDATE SET tree = excluded.tree, at = excluded.at`
    this.#database.sql(upsert).run(folder, tree, at)
  }

  set<Column extends keyof StoredProject>(
    folder: string,
    column: Column,
    value: StoredProject[Column],
  ): void {
    this.#database.sql(`UPDATE projects SET ${column} = ? WHERE folder = ?`).run(value, folder)
  }

  /** Those with a step that is not the user's, the newest first. */
  projects(): Project[] {
    const rows = this.#database
      .sql(
        `SELECT folder, max(steps.at) AS at, sum(id > reviewed) AS unreviewed, min(id) <= reviewed AS hasReviewed
         FROM projects JOIN steps USING (folder) WHERE author IN ('client', 'unknown')
         GROUP BY folder ORDER BY max(id) DESC`,
      )
      .all()
    return rows.map((row) => ({ ...row, hasReviewed: row.hasReviewed === 1 }) as Project)
  }

  /** The folders in which Drawbridge ended during an undo, or while a client could write. */
  interrupted(): string[] {
    const rows = this.#database.sql('SELECT folder FROM projects WHERE undoing IS NOT NULL OR is_open').all()
    return rows.map(({ folder }) => folder as string)
  }

  addStep(folder: string, { at, author, before, after, ...about }: Omit<StoredStep, 'id'>): number {
    const insert = this.#database.sql('INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?)')
    return Number(insert.run(folder, at, author, before, after, JSON.stringify(about)).lastInsertRowid)
  }

  /** Undefined if the project's newest step has been reviewed. */
  newestStep(folder: string): StoredStep | undefined {
    // The plus keeps SQLite from the index, by which it would read all of the project's steps.
    const newest = this.#database.sql(`${SELECT_STEPS} WHERE +folder = ? ORDER BY id DESC LIMIT 1`)
    const row = newest.get(folder)
    return row && Number(row.id) > (this.project(folder)?.reviewed ?? 0) ? toStep(row) : undefined
  }

  deleteStep(id: number): void {
    this.#database.sql('DELETE FROM steps WHERE id = ?').run(id)
  }

  reattribute(id: number, { author, ...about }: Attribution): void {
    const update = this.#database.sql(
      'UPDATE steps SET author = ?, about = json_patch(about, ?) WHERE id = ?',
    )
    update.run(author, JSON.stringify(about), id)
  }

  /** Those after a step, and by default the unreviewed ones. The oldest come first. */
  steps(folder: string, after = this.project(folder)?.reviewed ?? 0): StoredStep[] {
    const select = this.#database.sql(`${SELECT_STEPS} WHERE folder = ? AND id > ? ORDER BY id`)
    return select.all(folder, after).map(toStep)
  }

  deleteProject(folder: string): void {
    this.#database.atomically(() => {
      for (const table of ['steps', 'projects'])
        this.#database.sql(`DELETE FROM ${table} WHERE folder = ?`).run(folder)
    })
  }

  /** A repeat gets a new id, so that it is not marked as reviewed unseen. */
  addAct({ at, ...act }: NewAct): void {
    const replace = `REPLACE INTO acts VALUES
      (NULL, :at, :about, 1 + ifnull((SELECT count FROM acts WHERE about = :about), 0))`
    this.#database.sql(replace).run({ at, about: JSON.stringify(act) })
  }

  /** Gives one repeat of a listed act its status. An act that has been marked as reviewed stays away. */
  endAct({ at, ...act }: NewAct, status: NonNullable<NewAct['status']>): void {
    const about = JSON.stringify(act)
    const { changes } = this.#database.sql('UPDATE acts SET count = count - 1 WHERE about = ?').run(about)
    if (!changes) return
    this.#database.sql('DELETE FROM acts WHERE about = ? AND count = 0').run(about)
    this.addAct({ at, ...act, status })
  }

  /** The newest first. */
  acts(): LastingAct[] {
    const rows = this.#database.sql('SELECT * FROM acts ORDER BY id DESC LIMIT ?').all(MOST_ACTS)
    return rows.map(({ about, ...act }) => ({ ...act, ...JSON.parse(about as string) }))
  }

  get actCount(): number {
    return this.#database.sql('SELECT count(*) AS count FROM acts').get()?.count as number
  }

  /** Deletes the acts that were listed when this one was the newest. */
  deleteActs(newest: number): void {
    const listed = 'SELECT id FROM acts WHERE id <= ? ORDER BY id DESC LIMIT ?'
    this.#database.sql(`DELETE FROM acts WHERE id IN (${listed})`).run(newest, MOST_ACTS)
  }

  /** The newest first. */
  checkpoints(): Checkpoint[] {
    const rows = this.#database.sql('SELECT about FROM checkpoints ORDER BY at DESC, rowid DESC').all()
    return rows.map(({ about }) => JSON.parse(about as string))
  }

  checkpoint(id: string): { about: Checkpoint; contents: CheckpointContents } {
    const row = this.#database.sql('SELECT about, contents FROM checkpoints WHERE id = ?').get(id)
    if (!row) throw new Failure('not_found', 'That checkpoint is no longer kept. Choose another.')
    return { about: JSON.parse(row.about as string), contents: JSON.parse(row.contents as string) }
  }

  deleteCheckpoint(id: string): void {
    this.#database.sql('DELETE FROM checkpoints WHERE id = ?').run(id)
  }
}
