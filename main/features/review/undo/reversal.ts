// Works out, in a draft, what taking some changes back would leave. It overwrites nothing that came later.
import type { ChangeRow } from '../../../../preload/contract/timeline.ts'
import type { Change } from '../changes.ts'
import { revertRepository } from '../git/revert.ts'
import { Draft } from '../store/draft.ts'
import { type Entry, isSame } from '../store/entry.ts'
import type { Objects } from '../store/objects.ts'
import { mergeOut } from './merge.ts'

const MOST_SENTENCES = 10
const MOST_MERGED_BYTES = 5 * 1024 * 1024

export type Conflict = NonNullable<ChangeRow['conflict']>

export interface StepChange {
  step: number
  change: Change
}

/** The changes of one subject that are to be taken back, the oldest first. */
export interface History {
  subject: string
  path: string
  changes: [StepChange, ...StepChange[]]
}

export interface Move {
  from: string
  to: string
  /** What must be at `from`, if that has no copy. The undo itself may have put back one that has. */
  id: string | undefined
}

function stays(why: string, canOverwrite = false, lines: string | null = null): Conflict {
  return { why, lines, canOverwrite }
}

export class Reversal {
  readonly draft: Draft
  readonly moves: Move[] = []
  /** Folders to remove at the end, if the moves have emptied them. */
  readonly vacated: string[] = []
  /** By subject. */
  readonly conflicts = new Map<string, Conflict>()
  readonly undone: StepChange[] = []
  readonly #placeOf: (subject: string) => string | undefined
  readonly #overwrites: boolean

  /** @param placeOf Where the latest move of a subject, by any author, has left it. */
  constructor(
    objects: Objects,
    tree: string,
    placeOf: (subject: string) => string | undefined,
    overwrites = false,
  ) {
    this.draft = new Draft(objects, tree)
    this.#placeOf = placeOf
    this.#overwrites = overwrites
  }

  run(histories: readonly History[]): void {
    const ranked = histories.map((history) => ({ history, rank: rankOf(history) }))
    for (const { history } of ranked.sort((a, b) => a.rank - b.rank)) {
      const conflict = this.#revert(history)
      if (conflict) this.conflicts.set(history.subject, conflict)
    }
  }

  #revert(history: History): Conflict | null {
    const { path, changes } = history
    const { kind } = changes[0].change
    const obstacle = this.draft.obstacleTo(path)
    if (obstacle && this.draft.get(obstacle)?.kind !== 'left-out' && !changes[0].change.before) return null
    if (obstacle) return stays(`${obstacle} is no longer a folder with a copy. Move it away first.`)
    if (kind === 'move') return this.#moveBack(history)
    if (kind === 'repository') return this.#revertRepository(history)

    for (const run of runsOf(changes).reverse()) {
      const span = { before: run[0]?.change.before, after: run.at(-1)?.change.after }
      const conflict = this.#revertPath(path, span)
      if (conflict?.canOverwrite && this.#overwrites) {
        this.undone.push(...changes)
        return this.#put(path, changes[0].change.before)
      }
      if (conflict)
        return {
          ...conflict,
          canOverwrite: conflict.canOverwrite && changes[0].change.before?.kind !== 'left-out',
        }
      this.undone.push(...run)
    }
    return null
  }

  /** A part that has to stay does not hold up the others, such as the branches of earlier steps. */
  #revertRepository({ path, changes }: History): Conflict | null {
    const sentences = new Set<string>()
    for (const each of changes.toReversed()) {
      const staying = revertRepository(this.draft, path, each.change)
      if (staying.length === 0) this.undone.push(each)
      for (const sentence of staying) sentences.add(sentence)
    }
    return sentences.size > 0 ? stays([...sentences].slice(0, MOST_SENTENCES).join(' ')) : null
  }

  #revertPath(path: string, { before, after }: Pick<Change, 'before' | 'after'>): Conflict | null {
    const current = this.draft.get(path)
    // A folder without an identity was made by this undo, as a stop on the way back from several renames.
    if (!before && !after && current?.kind === 'folder' && !current.id) this.vacated.push(path)
    if (isSame(before, after) || isSame(current, before)) return null
    if (before?.kind === 'left-out') return stays('There is no copy of what was there before.')
    if (isSame(current, after)) return this.#put(path, before)
    // A folder that someone has made again, or given another mode, serves as it is.
    if (current?.kind === 'folder' && (before?.kind === 'folder' || after?.kind === 'folder')) {
      if (!before || before.kind === 'folder') return null
    }
    if (!current) return stays('It has been deleted or moved since.', true)
    if (before?.kind !== 'file' || after?.kind !== 'file' || current.kind !== 'file')
      return stays(after ? 'It has changed again since.' : 'Something else has taken its place since.', true)

    const { objects } = this.draft
    const mode = current.mode === after.mode ? before.mode : current.mode
    const isUntouched = current.hash === after.hash
    if (isUntouched || before.hash === after.hash || current.hash === before.hash)
      return this.#put(path, { ...(isUntouched ? before : current), mode })
    const isSmall = [before, after, current].every(
      ({ hash }) => (objects.sizeOf(hash) ?? 0) <= MOST_MERGED_BYTES,
    )
    const merged = isSmall
      ? mergeOut(objects.get(before.hash), objects.get(after.hash), objects.get(current.hash))
      : { lines: null }
    if (Buffer.isBuffer(merged)) this.draft.write(path, merged, mode)
    else if (merged.lines) return stays('The same lines have changed again since.', true, merged.lines)
    else return stays('It has changed again since, and is binary or too large to merge.', true)
    return null
  }

  #put(path: string, entry: Entry | undefined): Conflict | null {
    const current = this.draft.get(path)
    if (entry?.kind === 'left-out') return stays('There is no copy of what was there before.')
    if (
      current?.kind === 'left-out' &&
      (current.stamp === '' || !['large', 'full', 'unreadable'].includes(current.why))
    )
      return stays('What is there now has no copy. Move it away first.')
    if (entry?.kind === 'folder') this.draft.setFolder(path, entry.mode)
    else if (this.draft.names(path).length === 0) this.draft.set(path, entry)
    else if (entry) return stays('The folder in its place holds files that stay.')
    else this.vacated.push(path)
    return null
  }

  #moveBack({ subject, path, changes }: History): Conflict | null {
    const from = this.#placeOf(subject) ?? path
    const present = this.draft.get(from)
    const id = present?.kind === 'left-out' ? present.id : undefined
    if (from !== path) {
      if (!present || (id && id !== changes[0].change.after?.id)) return stays(`It is no longer at ${from}.`)
      if (this.draft.get(path))
        return stays('Something else has taken its place since. Move that away first.')
      this.moves.push({ from, to: path, id })
    }
    this.undone.push(...changes)
    return null
  }
}

/** New files go first, then folders come back from the top down, and then the rest goes from the bottom up. */
function rankOf({ changes: [{ change }], path }: History): number {
  const { kind, before, after } = change
  if (kind === 'move') return Number.MAX_SAFE_INTEGER
  if (!before && after?.kind !== 'folder') return 0
  // A repository and a file can take turns at one path, and then the repository is the inner one.
  const depth = path.split('/').length + (kind === 'repository' ? 0.5 : 0)
  return before?.kind === 'folder' ? depth : 2 ** 20 - depth
}

/** Joins the changes that follow on from each other, since the states between them need no copy. */
function runsOf(changes: readonly StepChange[]): StepChange[][] {
  const runs: StepChange[][] = []
  for (const each of changes) {
    const run = runs.at(-1)
    const last = run?.at(-1)?.change
    const follows = last && isSame(last.after, each.change.before)
    if (follows) run?.push(each)
    else runs.push([each])
  }
  return runs
}
