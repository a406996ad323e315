// Brings a project's stored tree up to date, and records what changed as steps.
import { LRUCache } from 'lru-cache'
import type { Attribution } from '../../../preload/contract/timeline.ts'
import { type Change, changesBetween } from './changes.ts'
import type { Privacy } from './scan/coverage.ts'
import { Follower } from './scan/follower.ts'
import { Scan, type ScanParts } from './scan/scan.ts'
import { contentOf, foldersAbove } from './store/entry.ts'
import type { Records, StoredStep } from './store/records.ts'

/** What main knows at the time of a call. */
export interface Situation {
  folder: string
  /** The project's inotify queue, if it has one. */
  queue: number | null
  privacy: Privacy
  /** Whom the changes since the last pass belong to. Each takes its `paths`, and the last takes the rest. */
  authors: (Attribution & Pick<StoredStep, 'command'> & { paths?: readonly string[] | undefined })[]
  now: number
}

type Trees = Pick<StoredStep, 'before' | 'after'>
type NewStep = Omit<StoredStep, 'id' | 'before' | 'after' | 'at'>

export class Recorder {
  readonly #parts: ScanParts & { records: Records }
  /** By folder. `terms` is what its last pass left out, and is empty if the next must look at everything. */
  readonly #following = new Map<string, { follower: Follower | null; terms: string }>()
  readonly #changes = new LRUCache<number, readonly Change[]>({
    maxSize: 200_000,
    sizeCalculation: (changes) => changes.length + 1,
  })

  constructor(parts: ScanParts & { records: Records }) {
    this.#parts = parts
  }

  /** Whether an empty queue proves that nothing has changed since the last pass. */
  hearsAll(folder: string): boolean {
    const following = this.#following.get(folder)
    return !!following?.terms && following.follower?.hearsAll === true
  }

  /** Call it after a rollback, which has lost the changes that the queues reported. */
  distrust(): void {
    for (const following of this.#following.values()) following.terms = ''
    this.#changes.clear()
  }

  forget(folder: string): void {
    this.#following.delete(folder)
  }

  /** @param keepsWhole If given, the pass looks at everything, and copies these files however large. */
  pass({ folder, queue, privacy, now }: Situation, keepsWhole?: ReadonlySet<string>): Trees {
    const { objects, records, addon, limits } = this.#parts
    const following = this.#following.get(folder) ?? {
      follower: queue === null ? null : new Follower(addon, queue, folder, limits.watches),
      terms: '',
    }
    this.#following.set(folder, following)
    const { follower } = following
    const earlier = records.project(folder)?.tree
    const terms = JSON.stringify(privacy)
    const reported = follower?.take() ?? null
    const suspects = earlier && terms === following.terms && !keepsWhole ? reported : null
    const found = new Scan(this.#parts, {
      root: folder,
      earlier,
      privacy,
      follower,
      suspects,
      keepsWhole,
    }).run()
    following.terms = found ? terms : ''
    const after = found ?? objects.putTree([])
    if (after !== earlier || !suspects) records.setTree(folder, after, now)
    return { before: earlier ?? after, after }
  }

  /** Gives the ids of the steps. An author who changed nothing gets none. */
  record(situation: Situation, trees: Trees): number[] {
    return situation.authors.flatMap(({ paths, ...author }, index, all) => {
      const except = all.slice(0, index).flatMap((each) => each.paths ?? [])
      return this.addStep(situation, trees, { ...author, share: { paths, except } }) ?? []
    })
  }

  addStep({ folder, now }: Situation, trees: Trees, step: NewStep): number | undefined {
    const { objects, records } = this.#parts
    const fresh = changesBetween(objects, trees.before, trees.after, step.share)
    if (fresh.length === 0) return undefined
    const earlier = this.#continuedBy(folder, step, fresh)
    // The joined step gets a new id, so that its new part is not marked as reviewed unseen.
    if (earlier) records.deleteStep(earlier.id)
    const { before } = earlier ?? trees
    const changes = earlier ? changesBetween(objects, before, trees.after, step.share) : fresh
    if (changes.length === 0) return undefined
    const id = records.addStep(folder, { ...step, before, after: trees.after, at: now })
    this.#changes.set(id, changes)
    return id
  }

  changesOf({ id, before, after, share }: StoredStep): readonly Change[] {
    const changes = this.#changes.get(id) ?? changesBetween(this.#parts.objects, before, after, share)
    this.#changes.set(id, changes)
    return changes
  }

  /**
   * A long command is recorded as it runs, and its parts are joined into one step. They stay apart where it
   * replaces a file that had changed during an earlier part, because that version may be the user's.
   */
  #continuedBy(folder: string, step: NewStep, changes: readonly Change[]): StoredStep | undefined {
    const earlier = step.command ? this.#parts.records.newestStep(folder) : undefined
    const keyOf = ({ command, group, share }: NewStep): string => JSON.stringify([command, group, share])
    if (!earlier || keyOf(earlier) !== keyOf(step)) return undefined
    const changed = new Set(this.changesOf(earlier).map(({ path }) => path))
    // The files of an ignored folder that has grown too large for a copy only look deleted.
    const leftOut = new Set(changes.filter(({ after }) => after?.kind === 'left-out').map(({ path }) => path))
    const again = changes.filter(
      ({ path }) => changed.has(path) && !foldersAbove(path).some((folder) => leftOut.has(folder)),
    )
    return again.every((change) => this.#onlyAdds(change)) ? earlier : undefined
  }

  /** Whether all that the file held is still at its start, as with a log. */
  #onlyAdds({ before, after }: Change): boolean {
    const { objects } = this.#parts
    const [old, fresh] = [contentOf(before), contentOf(after)]
    if (!old || !fresh || (objects.sizeOf(fresh) ?? 0) > this.#parts.limits.fileBytes) return !old
    const start = objects.get(old)
    return start.equals(objects.get(fresh).subarray(0, start.length))
  }
}
