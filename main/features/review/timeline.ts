// Records, reviews and undoes the work in each project. It blocks, so the app runs it in a worker.
import { join } from 'node:path'
import type {
  Attribution,
  Author,
  Checkpoint,
  LastingAct,
  Review,
  Scope,
  TimelineState,
  Undone,
  UndoOrder,
} from '../../../preload/contract/timeline.ts'
import { diffOf } from '../../core/files/diff.ts'
import { MAX_DIFF_CHARS } from '../../core/files/limits.ts'
import type { Paths } from '../../core/host/paths.ts'
import { Addon } from '../../lib/disk/addon.ts'
import { MOST_ROWS } from '../../model/list-lengths.ts'
import { GAP } from './attribution.ts'
import { checkpointAsStep } from './checkpoint-step.ts'
import { LIMITS, type Limits, STORE_NAME } from './limits.ts'
import { Recorder, type Situation } from './recorder.ts'
import { isFolderOnly, toReview } from './rows.ts'
import { loadListingAddon } from './scan/listing.ts'
import { Database } from './store/database.ts'
import { differencesOf } from './store/differences.ts'
import { Draft } from './store/draft.ts'
import { foldersAbove, isSame } from './store/entry.ts'
import { Objects } from './store/objects.ts'
import { collectGarbage, prune } from './store/prune.ts'
import { type ChangeId, type NewAct, Records } from './store/records.ts'
import { withoutGitMoves } from './undo/git-moves.ts'
import { withoutGitPrograms } from './undo/git-programs.ts'
import { planUndo, type UndoPlan } from './undo/plan.ts'
import { Restore } from './undo/restore.ts'
import type { Move } from './undo/reversal.ts'
import { Work } from './work.ts'

const MOST_PROBLEMS = 50
const UNDO = { basis: 'undo', who: '', group: 'undo' } as const

export interface CaughtUp {
  /** The ids of the new steps. */
  steps: number[]
  /** Whether an empty queue now proves that nothing has changed. */
  hearsAll: boolean
  /** The title of an undo that had been cut short, and has now been finished. */
  finished?: string
}

export class Timeline {
  readonly #database: Database
  readonly #objects: Objects
  readonly #records: Records
  readonly #recorder: Recorder
  readonly #files: Addon
  readonly #limits: Limits

  constructor({ data, native }: Pick<Paths, 'data' | 'native'>, limits: Limits = LIMITS) {
    const addon = loadListingAddon(native)
    this.#database = new Database(join(data, STORE_NAME))
    this.#objects = new Objects(this.#database, join(data, 'checkpoint-files'))
    this.#records = new Records(this.#database)
    this.#recorder = new Recorder({ objects: this.#objects, records: this.#records, addon, limits })
    this.#files = new Addon(native)
    this.#limits = limits
  }

  /** Records what has changed since the last pass. */
  catchUp(situation: Situation): CaughtUp {
    const { folder } = situation
    const undoing = this.#records.project(folder)?.undoing
    const plan: UndoPlan | undefined = undoing ? JSON.parse(undoing) : undefined
    if (plan) this.#carryOut(situation, plan)
    const steps = this.#atomically(() => this.#recorder.record(situation, this.#recorder.pass(situation)))
    return { steps, hearsAll: this.#recorder.hearsAll(folder), finished: plan?.title }
  }

  /** Notes whether clients may write in the folder, for the start that follows a crash. */
  setOpen(folder: string, isOpen: boolean): void {
    this.#records.set(folder, 'is_open', Number(isOpen))
  }

  /** Call it before the folder's queue is closed. */
  forget(folder: string): void {
    this.#recorder.forget(folder)
  }

  knows(folder: string): boolean {
    return !!this.#records.project(folder) || this.checkpoints().some((each) => each.folder === folder)
  }

  interrupted(): string[] {
    return this.#records.interrupted()
  }

  reattribute(steps: readonly number[], attribution: Attribution): void {
    for (const id of steps) this.#records.reattribute(id, attribution)
  }

  overview(): Pick<TimelineState['timeline'], 'projects' | 'lastingCount'> {
    return { projects: this.#records.projects(), lastingCount: this.#records.actCount }
  }

  /** As of the last pass. */
  review(scope: Scope): Review {
    const project = this.#records.project(scope.folder)
    return this.#atomically(() => ({
      ...toReview(this.#objects, this.#treeOf(scope.folder), this.#workOf(scope)),
      scope,
      hasLostSteps: project?.has_lost_steps === 1,
    }))
  }

  diff(path: string, before: string | null, after: string | null): { diff: string; isCut: boolean } {
    const isHuge = (hash: string | null): boolean =>
      (this.#objects.sizeOf(hash ?? '') ?? 0) > this.#limits.fileBytes
    if (isHuge(before) || isHuge(after)) return { diff: '', isCut: true }
    const bytesOf = (hash: string | null): Buffer | null => (hash ? this.#objects.get(hash) : null)
    const diff = diffOf(path, bytesOf(before), bytesOf(after))
    return { diff: diff.slice(0, MAX_DIFF_CHARS), isCut: diff.length > MAX_DIFF_CHARS }
  }

  /** Call `catchUp` first, which finishes any earlier undo. */
  undo(situation: Situation, order: UndoOrder, title: string): Undone {
    const { folder } = situation
    const { plan, problems } = this.#atomically(() => {
      // A queue misses a write through a hard link, so nothing is replaced on its word alone.
      const trees = this.#recorder.pass(situation, new Set(order.rows.map(({ path }) => join(folder, path))))
      this.#recorder.record(situation, trees)
      const wanted = planUndo(this.#objects, trees.after, this.#workOf(order.scope), order, title)
      const movable = withoutGitMoves(this.#objects, folder, wanted)
      const planned = withoutGitPrograms(this.#objects, folder, movable, () => this.#records.steps(folder, 0))
      this.#records.set(folder, 'undoing', JSON.stringify(planned.plan))
      return planned
    })
    this.#database.flush()
    const { step, failures } = this.#carryOut(situation, plan)
    const sentences = [...problems.values(), ...failures.values()]
    const stayed = new Set([
      ...problems.keys(),
      ...[...failures.keys()].flatMap((path) => [path, ...foldersAbove(path)]),
    ])
    return {
      count: order.rows.filter(({ path }) => !stayed.has(path)).length,
      redo: step === undefined ? null : this.#redoOf({ folder, step }),
      problems: sentences.slice(0, MOST_PROBLEMS),
      problemCount: sentences.length,
    }
  }

  markReviewed(folder: string, step: number): void {
    this.#records.set(folder, 'reviewed', step)
    this.#records.set(folder, 'has_lost_steps', 0)
  }

  addAct(act: NewAct): void {
    this.#records.addAct(act)
  }

  endAct(act: NewAct, status: NonNullable<NewAct['status']>): void {
    this.#atomically(() => this.#records.endAct(act, status))
  }

  acts(): LastingAct[] {
    return this.#records.acts()
  }

  clearActs(newest: number): void {
    this.#records.deleteActs(newest)
  }

  checkpoints(): Checkpoint[] {
    return this.#records.checkpoints()
  }

  deleteCheckpoint(id: string): void {
    this.#records.deleteCheckpoint(id)
    collectGarbage(this.#database, this.#objects)
  }

  deleteProject(folder: string): void {
    this.#records.deleteProject(folder)
    collectGarbage(this.#database, this.#objects)
  }

  prune(inUse: readonly string[], now: number): void {
    prune({ database: this.#database, objects: this.#objects, limits: this.#limits }, inUse, now)
  }

  close(): void {
    this.#database.close()
  }

  /** It also finishes an undo that was cut short, so the disk says what was done, and not the errors. */
  #carryOut(
    situation: Situation,
    plan: UndoPlan,
  ): { step: number | undefined; failures: Map<string, string> } {
    const { folder } = situation
    const differences = [...differencesOf(this.#objects, '', plan.before, plan.target)]
    const restore = new Restore(this.#objects, this.#files, folder, situation.privacy)
    if (differences.length + plan.moves.length > 0) restore.run(differences, plan.moves, plan.vacated)

    return this.#atomically(() => {
      const trees = this.#recorder.pass(situation)
      const result = new Draft(this.#objects, trees.after)
      // A file that is too large for a copy cannot be compared, and then the lack of an error decides.
      const isDone = ({ path, after }: (typeof differences)[number]): boolean =>
        isSame(result.get(path), after) ||
        (result.get(path)?.kind === 'left-out' && !restore.problems.has(path))
      const hasMoved = ({ from, to }: Move): boolean => !!result.get(to) && !result.get(from)
      const paths = [
        ...differences.filter(isDone).map(({ path }) => path),
        ...plan.moves.filter(hasMoved).flatMap(({ from, to }) => [from, to]),
        ...plan.vacated.filter((path) => !result.get(path)),
      ]
      const done = new Set(paths)
      const failures = new Map([...restore.problems].filter(([path]) => !done.has(path)))
      const failed = new Set([...failures.keys(), ...plan.vacated.filter((path) => !done.has(path))])
      const aroundFailures = new Set([...failures.keys()].flatMap(foldersAbove))
      const undid = plan.undoes
        .filter(([, , path]) => !failed.has(path) && !aroundFailures.has(path))
        .map(([step, subject]): ChangeId => [step, subject])
      // The page lists no project that has only the user's steps, and this one may hold the only copy of their work.
      const author: Author = plan.isToCheckpoint ? 'unknown' : 'user'
      const own = { ...UNDO, author, title: plan.title, share: { paths, isExact: true }, undid }
      const step = this.#recorder.addStep(situation, trees, own)
      // The rest was written meanwhile, or lay in a folder that could not be read until now.
      this.#recorder.addStep(situation, trees, { ...GAP, share: { except: paths, isExact: true } })
      this.#records.set(folder, 'undoing', null)
      return { step, failures }
    })
  }

  #redoOf(scope: Scope): UndoOrder {
    const work = this.#workOf(scope)
    const histories = [...work.histories.values()].filter(
      ({ changes }) => changes[0].change.kind !== 'left-out',
    )
    const parents = new Set(histories.flatMap(({ path }) => foldersAbove(path)))
    const rows = histories
      .filter((each) => !isFolderOnly(each) || !parents.has(each.path))
      .map((each) => ({ key: each.key, path: each.path, seen: work.seenOf(each) }))
    return { scope, rows: rows.slice(0, MOST_ROWS) }
  }

  #treeOf(folder: string): string {
    return this.#records.project(folder)?.tree ?? this.#objects.putTree([])
  }

  #workOf(scope: Scope): Work {
    if (scope.checkpoint) {
      const checkpoint = this.#records.checkpoint(scope.checkpoint)
      return new Work(
        [checkpointAsStep(this.#objects, checkpoint, scope.folder, this.#treeOf(scope.folder))],
        scope,
      )
    }
    const steps = this.#records.steps(scope.folder)
    return new Work(
      steps.map((step) => ({ ...step, changes: this.#recorder.changesOf(step) })),
      scope,
    )
  }

  #atomically<T>(work: () => T): T {
    try {
      return this.#database.atomically(work)
    } catch (error) {
      this.#objects.forgetCached()
      this.#recorder.distrust()
      throw error
    }
  }
}
