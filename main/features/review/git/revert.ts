// Takes one change of a repository back in a draft. What has changed again since stays as it is.
import { countOf } from '../../../core/files/limits.ts'
import { differencesOf } from '../store/differences.ts'
import { Draft } from '../store/draft.ts'
import { type Entry, isSame, treeOf } from '../store/entry.ts'
import { describeRepository } from './describe.ts'
import { revertIndex } from './index-file.ts'
import {
  headIn,
  isGitFolder,
  lostObjects,
  otherChanges,
  refChanges,
  refsIn,
  STASH,
  STASH_LOG,
} from './state.ts'

/** Gives a sentence for each part that stays. */
export function revertRepository(
  draft: Draft,
  folder: string,
  change: { before: Entry | undefined; after: Entry | undefined },
): string[] {
  const { objects } = draft
  const [from, to] = [change.before, change.after].map((each) => treeOf(each) ?? objects.putTree([])) as [
    string,
    string,
  ]
  const present = draft.get(folder)
  if (present && present.kind !== 'folder') return ['Something else is in its place. Move that away first.']
  const isThere = draft.get(`${folder}/HEAD`) !== undefined
  if (!isGitFolder(objects, change.before)) return isThere ? remove(draft, folder, change.before, to) : []
  if (!isGitFolder(objects, change.after)) {
    if (isThere) return ['Another repository is in its place. Move that away first.']
    draft.setFolder(folder, change.before?.mode ?? 0o755)
    return bringBack(draft, folder, from, to)
  }
  return isThere ? revertState(draft, folder, from, to) : ['The repository has been deleted since.']
}

function remove(draft: Draft, folder: string, before: Entry | undefined, made: string): string[] {
  const { objects } = draft
  const current = draft.commit(folder)
  // A first commit that was undone leaves its objects, so only what gives them meaning is compared.
  const { notes } = describeRepository(objects, made, current)
  if (notes.length > 0 || !isSame(objects.find(made, 'config'), objects.find(current, 'config')))
    return ['The repository has changed since it was made, so it stays.']
  if ([...differencesOf(objects, '', undefined, current)].some(({ after }) => after?.kind === 'left-out'))
    return ['The repository holds files without a copy, so it stays. Remove it yourself.']
  draft.set(folder, before?.kind === 'folder' ? before : undefined)
  return []
}

/** A sandbox cannot delete the config and the hooks, so some of a deleted repository may still be there. */
function bringBack(draft: Draft, folder: string, from: string, to: string): string[] {
  let missing = 0
  for (const { path, before, after } of differencesOf(draft.objects, folder, from, to)) {
    // A lock from back then would block git for good.
    if (!before || path.endsWith('.lock') || draft.obstacleTo(path)) continue
    if (draft.get(path) && !isSame(draft.get(path), after)) continue
    if (before.kind === 'left-out') missing++
    else if (before.kind === 'folder') draft.setFolder(path, before.mode)
    else draft.set(path, before)
  }
  return missing > 0 ? [`${countOf(missing, 'file')} of the repository had no copy.`] : []
}

function revertState(draft: Draft, folder: string, from: string, to: string): string[] {
  const [before, after] = [new Draft(draft.objects, from), new Draft(draft.objects, to)]
  const stays: string[] = []
  /** False if the path has changed again since. */
  const revertFile = (path: string): boolean => {
    const [old, target] = [before.get(path), `${folder}/${path}`]
    const current = draft.get(target)
    if (isSame(old, after.get(path)) || isSame(current, old)) return true
    if (!isSame(current, after.get(path)) || old?.kind === 'left-out' || draft.obstacleTo(target))
      return false
    if (current?.kind === 'left-out') return false
    if (old?.kind === 'folder') draft.setFolder(target, old.mode)
    else if (draft.names(target).length === 0) draft.set(target, old)
    return true
  }

  const lost = lostObjects(draft.objects, from, to).filter(({ path }) => !revertFile(path))
  if (lost.length > 0) stays.push(`${countOf(lost.length, 'file')} of git’s objects cannot be brought back.`)
  if (!revertFile('HEAD')) stays.push('Another branch has been checked out since, and stays so.')
  const isStashReverted = revertFile(STASH_LOG)
  if (!isStashReverted) stays.push('The stash has changed since, so it stays.')

  const refs = refsIn(draft, folder)
  // Deletions come first, because `a/b` can stand in the way of `a`.
  for (const ref of refChanges(before, after).sort((a, b) => Number(!b.before) - Number(!a.before))) {
    const name = ref.name.replace(/^refs\/heads\//, 'The branch ')
    const isCheckedOut = (head: string): boolean => head === `ref: ${ref.name}`
    if (refs.get(ref.name) === ref.before || (ref.name === STASH && !isStashReverted)) continue
    if (refs.get(ref.name) !== ref.after) stays.push(`${name} has moved since, so it stays with its commits.`)
    else if (!ref.before && isCheckedOut(headIn(draft, folder)) && !isCheckedOut(headIn(before)))
      stays.push(`${name} is checked out, so it stays.`)
    else if (!setRef(draft, folder, ref.name, ref.before)) stays.push(`${name} has another ref in its way.`)
    // The log of a deleted branch comes back with it. No other log is cut, so that git can find each commit.
    else if (!ref.after) revertFile(`logs/${ref.name}`)
  }

  if (!revertFile('index')) {
    const merged = revertIndex(before.read('index'), after.read('index'), draft.read(`${folder}/index`))
    if (merged) draft.write(`${folder}/index`, merged.index)
    if (!merged) stays.push('The index has changed since, so it stays.')
    else if (merged.keptCount > 0)
      stays.push(`The index stays for ${countOf(merged.keptCount, 'file')} staged anew since.`)
  }
  const others = otherChanges(draft.objects, from, to)
  // What is in a folder goes before the folder does.
  for (const { path } of [
    ...others.filter((each) => each.before),
    ...others.filter((each) => !each.before).reverse(),
  ])
    if (!revertFile(path)) stays.push(`${path} has changed since, so it stays.`)
  return stays
}

function setRef(draft: Draft, folder: string, name: string, value: string | undefined): boolean {
  const path = `${folder}/${name}`
  if (value !== undefined) {
    const isTaken = [...refsIn(draft, folder).keys()].some((other) => other.startsWith(`${name}/`))
    if (isTaken || draft.obstacleTo(path) || draft.get(path)?.kind === 'left-out') return false
    draft.write(path, Buffer.from(`${value}\n`), 0o644)
    return true
  }
  draft.set(path, undefined)
  const packed = draft.read(`${folder}/packed-refs`)?.toString() ?? ''
  // A line that starts with ^ belongs to the tag above it.
  const rest = packed.replace(/^[0-9a-f]+ (.+)\n(\^.+\n)?/gm, (lines, other) => (other === name ? '' : lines))
  if (rest !== packed) draft.write(`${folder}/packed-refs`, Buffer.from(rest))
  return true
}
