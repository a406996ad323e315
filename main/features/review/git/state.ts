// What a git folder holds, read from its stored copy. Git itself is never run, since it would run whatever
// the folder configures.
import { GIT_EXECUTES_LATER } from '../../../core/confinement/known-paths.ts'
import { type Difference, differencesOf, pairsOf } from '../store/differences.ts'
import type { Draft } from '../store/draft.ts'
import { type Entry, treeOf } from '../store/entry.ts'
import type { Objects } from '../store/objects.ts'

/** These are listed as files, or hold git folders of their own. */
export const LISTED_APART = new Set([...GIT_EXECUTES_LATER, 'modules', 'worktrees'])
/** Files there are named after their content. An undo brings them back, and never removes any. */
export const OBJECT_FOLDERS = ['objects', 'lfs']
const READ_APART = new Set([
  ...LISTED_APART,
  ...OBJECT_FOLDERS,
  'HEAD',
  'index',
  'refs',
  'packed-refs',
  'logs',
])
/** Git's notes to itself, and the files that held changes set aside. */
const PASSING =
  /\.lock$|^(FETCH_HEAD|ORIG_HEAD|AUTO_MERGE|\w+_EDITMSG|gc\.\w+|info\/refs|rr-cache)(\/|$)|set-aside/
const PASSING_OBJECT =
  /\/(tmp_|\.tmp-|incoming-|multi-pack-index)|\.(lock|keep)$|\/info\/(commit-graph|packs)/
const SAFE_REF = /^refs(\/[^/.][^/]*)+$/

export const STASH = 'refs/stash'
export const STASH_LOG = 'logs/refs/stash'

export function isGitFolder(objects: Objects, entry: Entry | undefined): boolean {
  const entries = objects.tree(treeOf(entry))
  const has = (name: string): boolean => entries.some((each) => each.name === name)
  return has('HEAD') && (entry?.name === '.git' || has('commondir') || (has('objects') && has('refs')))
}

/** The value of each ref, whether it is packed or has a file of its own. */
export function refsIn(draft: Draft, folder = '.'): Map<string, string> {
  const refs = new Map<string, string>()
  const packed = draft.read(`${folder}/packed-refs`)?.toString() ?? ''
  for (const [, id = '', name = ''] of packed.matchAll(/^([0-9a-f]+) (.+)$/gm))
    if (SAFE_REF.test(name)) refs.set(name, id)
  const paths = ['refs']
  for (const path of paths) {
    const value = path.endsWith('.lock') ? undefined : draft.read(`${folder}/${path}`)
    if (value) refs.set(path, value.toString().trim())
    else paths.push(...draft.names(`${folder}/${path}`).map((name) => `${path}/${name}`))
  }
  return refs
}

export function headIn(draft: Draft, folder = '.'): string {
  return draft.read(`${folder}/HEAD`)?.toString().trim() ?? ''
}

export interface RefChange {
  name: string
  before: string | undefined
  after: string | undefined
}

/** A fetch or a push only records where the server is, so a remote's branch counts only if it is deleted. */
export function refChanges(before: Draft, after: Draft): RefChange[] {
  const [old, fresh] = [refsIn(before), refsIn(after)]
  return [...new Set([...old.keys(), ...fresh.keys()])]
    .map((name) => ({ name, before: old.get(name), after: fresh.get(name) }))
    .filter((ref) => ref.before !== ref.after && !(ref.name.startsWith('refs/remotes/') && ref.after))
}

/** The rest of git's state, such as a merge or a rebase under way. */
export function otherChanges(objects: Objects, from: string, to: string): Difference[] {
  return [...pairsOf(objects, '', from, to)]
    .filter(({ path }) => !READ_APART.has(path))
    .flatMap((pair) => [pair, ...differencesOf(objects, pair.path, treeOf(pair.before), treeOf(pair.after))])
    .filter(({ path, before, after }) => !PASSING.test(path) && !(treeOf(before) && treeOf(after)))
}

/** The files of objects that `from` has, and that `to` lacks or has with other content. */
export function lostObjects(objects: Objects, from: string, to: string): Difference[] {
  const within = (tree: string, name: string): string | undefined => treeOf(objects.find(tree, name))
  return (
    OBJECT_FOLDERS.flatMap((name) => [...differencesOf(objects, name, within(from, name), within(to, name))])
      .filter(({ path, before }) => before && before.kind !== 'folder' && !PASSING_OBJECT.test(path))
      // Git touches a pack to show that it is in use, which changes the stamp of one that has no copy.
      .filter(({ before, after }) => !after || (before?.kind === 'file' && after.kind !== 'left-out'))
  )
}
