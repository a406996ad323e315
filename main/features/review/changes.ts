// What one step changed, as the units that can be undone.
import { basename } from 'node:path'
import { describeRepository, type RepositoryNews } from './git/describe.ts'
import { isGitFolder, LISTED_APART } from './git/state.ts'
import { type Difference, pairsOf } from './store/differences.ts'
import { type Entry, foldersAbove, isSame, treeOf } from './store/entry.ts'
import type { Objects } from './store/objects.ts'
import type { Share } from './store/records.ts'

export type Change = Difference &
  (
    | { kind: 'path' }
    /** It has no copy, so it is only reported. */
    | { kind: 'left-out' }
    /** It has no copy, and was renamed to `to`, from where it can be moved back. */
    | { kind: 'move'; to: string }
    | { kind: 'repository'; news: RepositoryNews }
  )

/** What a change is about. It is the same for every change of one path, or of one thing that moves. */
export function subjectOf({ kind, path, before }: Change): string {
  return kind === 'move' ? `move ${before?.id ?? before?.stamp}` : `${kind} ${path}`
}

/** A file that only its size or its mode keeps from being copied is listed with the others. */
function isListed(entry: Entry | undefined): boolean {
  return entry?.kind !== 'left-out' || ['large', 'full', 'unreadable'].includes(entry.why)
}

export function changesBetween(objects: Objects, from: string, to: string, share?: Share): Change[] {
  const changes: Change[] = []

  function visit(pair: Difference): void {
    const { path, before, after } = pair
    const isUnseen = before?.kind === 'left-out' || after?.kind === 'left-out'
    if (isUnseen && isSame(before, after)) return
    // Nothing below a path that was left out counts as new, or an undo would delete it.
    if (before?.kind === 'left-out' || (after?.kind === 'left-out' && (!before || after.why === 'private')))
      return void changes.push({ ...pair, kind: isListed(before) && isListed(after) ? 'path' : 'left-out' })

    const inside = [...pairsOf(objects, path, treeOf(before), treeOf(after))]
    const [wasRepository, isRepository] = [isGitFolder(objects, before), isGitFolder(objects, after)]
    if (wasRepository || isRepository) {
      const news = wasRepository && isRepository ? newsOf(objects, pair) : bornOrGone(objects, pair)
      if (news.notes.length > 0) changes.push({ ...pair, kind: 'repository', news })
      // A file in the place of a git folder is a change of its own.
      if (contentOnly(before) || contentOnly(after))
        changes.push({ path, before: contentOnly(before), after: contentOnly(after), kind: 'path' })
      if (!wasRepository || !isRepository) return
      for (const each of inside) if (LISTED_APART.has(basename(each.path))) visit(each)
      return
    }
    if (!isSame(before, after)) changes.push({ ...pair, kind: 'path' })
    for (const each of inside) visit(each)
  }

  for (const pair of pairsOf(objects, '', from, to)) visit(pair)
  return withMoves(changes).filter(belongsTo(share))
}

function contentOnly(entry: Entry | undefined): Entry | undefined {
  return entry?.kind === 'folder' ? undefined : entry
}

function newsOf(objects: Objects, { before, after }: Difference): RepositoryNews {
  return describeRepository(objects, treeOf(before) ?? '', treeOf(after) ?? '')
}

function bornOrGone(objects: Objects, pair: Difference): RepositoryNews {
  if (!isGitFolder(objects, pair.after)) return { notes: ['The repository was deleted'], commits: [] }
  return { notes: ['The repository is new'], commits: newsOf(objects, pair).commits }
}

/** Finds where things without a copy have gone. What arrived there is not new, so it is not listed as that. */
function withMoves(changes: Change[]): Change[] {
  const arrivals = new Map<string, Change>()
  for (const change of changes)
    if (!change.before && change.after)
      for (const mark of [change.after.id, change.after.stamp]) if (mark) arrivals.set(mark, change)

  const targets = new Set<string>()
  const found = changes.map((change): Change => {
    const { path, before, after } = change
    const hasLeft = before?.kind === 'left-out' && (!after || after.id !== before.id)
    const arrival = hasLeft ? (arrivals.get(before.id ?? '') ?? arrivals.get(before.stamp)) : undefined
    if (!arrival) return change
    targets.add(arrival.path)
    return { kind: 'move', path, before, after: arrival.after, to: arrival.path }
  })
  if (targets.size === 0) return found
  return found.filter(({ path }) => ![path, ...foldersAbove(path)].some((each) => targets.has(each)))
}

function belongsTo({ paths, except = [], isExact }: Share = {}): (change: Change) => boolean {
  /** The folders above a named path count with it, since they were made or emptied for it. */
  const among = (named: readonly string[]): ((path: string) => boolean) => {
    const [own, above] = [new Set(named), new Set(named.flatMap(foldersAbove))]
    return (path) =>
      own.has(path) || above.has(path) || (!isExact && foldersAbove(path).some((folder) => own.has(folder)))
  }
  const isOwn = paths ? among(paths) : () => true
  const isOthers = except.length > 0 ? among(except) : () => false
  return ({ path }) => isOwn(path) && !isOthers(path)
}
