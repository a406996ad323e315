// Takes, reviews and restores checkpoints. It blocks, so the app runs it in a worker.
import { join } from 'node:path'
import type { Checkpoint, FileChange, Restored, Review } from '../../../preload/contract/checkpoints.ts'
import { diffOf } from '../../core/files/diff.ts'
import { MAX_DIFF_CHARS } from '../../core/files/limits.ts'
import type { Paths } from '../../core/host/paths.ts'
import { newId } from '../../lib/ids.ts'
import { type Comparison, compare, toReview } from './compare.ts'
import { GIT, History } from './history.ts'
import { LIMITS, type Limits } from './limits.ts'
import { loadLister } from './listing.ts'
import { Restore, select } from './restore.ts'
import { RuleBook } from './rules.ts'
import { type PrivatePaths, Scan, type ScanParts } from './scan.ts'
import { CheckpointStore, type Contents } from './store.ts'
import { readTracked, TrackedPaths } from './tracked.ts'

const MOST_PROBLEMS = 50
const LOST_HISTORY: FileChange = {
  path: GIT,
  status: 'deleted',
  note: 'Git’s history, which comes back as it was at the checkpoint',
  before: null,
  after: null,
  isLossy: false,
}

export const STORE_NAME = 'checkpoints.db'

/** What main knows at the time of a call. */
export interface CheckpointContext {
  privacy: PrivatePaths
  /** The checkpoints of live grants and runs, which no limit drops. */
  inUse: readonly string[]
  /** The readings of the steady clock. */
  time: { earliest: number; latest: number }
}

export interface RestoreOrder {
  id: string
  path?: string
  acceptsLoss?: boolean
}

export class Checkpoints {
  readonly #parts: ScanParts
  readonly #store: CheckpointStore

  constructor({ data, native }: Pick<Paths, 'data' | 'native'>, limits: Limits = LIMITS) {
    const list = loadLister(native)
    this.#store = new CheckpointStore(join(data, STORE_NAME))
    this.#parts = { store: this.#store, list, limits }
  }

  take(about: Checkpoint, { privacy, inUse, time }: CheckpointContext): void {
    const book = new RuleBook()
    const names = readTracked(about.folder)
    const tracked = new TrackedPaths(about.folder, names)
    const contents = this.#store.atomically(() => ({
      tree: new Scan(this.#parts, book, privacy, tracked).run(about.folder),
      rules: book.texts,
      tracked: names.length > 0 ? this.#store.put(names, tracked.digest) : undefined,
    }))
    this.#store.save(about, { ...contents, history: new History(this.#parts, about.folder, privacy).keep() })
    this.prune([...inUse, about.id], time.earliest)
  }

  markLate(id: string): void {
    const { about, contents } = this.#store.open(id)
    this.#store.save({ ...about, isLate: true }, contents)
  }

  list(): Checkpoint[] {
    return this.#store.list()
  }

  about(id: string): Checkpoint {
    return this.#store.open(id).about
  }

  review(id: string, { privacy, inUse, time }: CheckpointContext): Review {
    const { about, contents } = this.#store.open(id)
    // Before the pass, whose new content the diffs are about to need.
    this.prune([...inUse, id], time.earliest)
    const comparison = this.#compare(about.folder, contents, privacy)
    const isLost = contents.history !== undefined && new History(this.#parts, about.folder, privacy).isLost()
    if (isLost) comparison.leftOut = comparison.leftOut.filter(({ path }) => path !== GIT)
    const review = toReview(comparison, this.#parts.limits.fileBytes)
    if (isLost) {
      review.changes.unshift(LOST_HISTORY)
      review.changeCount++
    }
    return { ...review, keepsHistory: contents.history !== undefined }
  }

  diff(path: string, before: string | null, after: string | null): { diff: string; isCut: boolean } {
    const bytesOf = (hash: string | null): Buffer | null => (hash ? this.#store.get(hash) : null)
    const diff = diffOf(path, bytesOf(before), bytesOf(after))
    return { diff: diff.slice(0, MAX_DIFF_CHARS), isCut: diff.length > MAX_DIFF_CHARS }
  }

  restore(order: RestoreOrder, situation: CheckpointContext): Restored {
    const { about, contents } = this.#store.open(order.id)
    const restored = this.#restoreFiles(about.folder, contents, order, situation)
    const history = new History(this.#parts, about.folder, situation.privacy)
    if (!contents.history || (order.path ?? GIT) !== GIT || !history.isLost()) return restored
    const problems = history.putBack(contents.history)
    return {
      ...restored,
      count: restored.count + Number(problems.length === 0),
      problems: [...restored.problems, ...problems].slice(0, MOST_PROBLEMS),
      problemCount: restored.problemCount + problems.length,
    }
  }

  #restoreFiles(
    folder: string,
    contents: Contents,
    { id, path, acceptsLoss = false }: RestoreOrder,
    { privacy, inUse, time }: CheckpointContext,
  ): Restored {
    const { tree, differences } = this.#compare(folder, contents, privacy)
    const chosen = path === undefined ? differences : select(differences, [path])
    if (chosen.length === 0) return { count: 0, undoId: null, problems: [], problemCount: 0 }

    const undoId = newId('checkpoint')
    this.#store.save(
      { id: undoId, folder, at: time.latest, cause: 'restore', client: '', isLate: false },
      { tree, rules: contents.rules, tracked: contents.tracked, only: chosen.map((each) => each.path) },
    )
    const restore = new Restore(this.#store, folder)
    restore.run(chosen, acceptsLoss)
    this.prune([...inUse, id, undoId], time.earliest)
    const done = chosen.filter((each) => !restore.problems.has(each.path))
    return {
      count: toReview({ differences: done, leftOut: [] }, this.#parts.limits.fileBytes).changeCount,
      undoId,
      problems: [...restore.problems.values()].slice(0, MOST_PROBLEMS),
      problemCount: restore.problems.size,
    }
  }

  delete(id: string): void {
    this.#store.drop([id])
  }

  prune(kept: readonly string[], now: number): void {
    this.#store.prune(this.#parts.limits, kept, now)
  }

  close(): void {
    this.#store.close()
  }

  #compare(folder: string, contents: Contents, privacy: PrivatePaths): Comparison & { tree: string } {
    const names = contents.tracked ? this.#store.get(contents.tracked) : Buffer.alloc(0)
    const scan = new Scan(this.#parts, new RuleBook(contents.rules), privacy, new TrackedPaths(folder, names))
    const tree = this.#store.atomically(() => scan.run(folder))
    const { differences, leftOut } = compare(this.#store, contents.tree, tree)
    return { tree, leftOut, differences: contents.only ? select(differences, contents.only) : differences }
  }
}
