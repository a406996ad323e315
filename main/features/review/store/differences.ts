// Walks two trees side by side, and skips the folders that they share.
import { type Entry, isSame, treeOf } from './entry.ts'
import type { Objects } from './objects.ts'

export interface Difference {
  path: string
  before: Entry | undefined
  after: Entry | undefined
}

/** The entries of two folders that differ in themselves or in what they hold, in the order of their names. */
export function* pairsOf(
  objects: Objects,
  folder: string,
  from?: string,
  to?: string,
): Generator<Difference> {
  if (from === to) return
  const [old, fresh] = [objects.tree(from), objects.tree(to)]
  for (let [left, right] = [0, 0]; left < old.length || right < fresh.length; ) {
    let [before, after] = [old[left], fresh[right]]
    if (before && after && before.name < after.name) after = undefined
    else if (before && after && before.name > after.name) before = undefined
    if (before) left++
    if (after) right++
    if (before === after || (isSame(before, after) && treeOf(before) === treeOf(after))) continue
    yield { path: `${folder}${folder && '/'}${(before ?? after)?.name}`, before, after }
  }
}

/** Every path that differs. A folder comes before what is in it. */
export function* differencesOf(
  objects: Objects,
  folder: string,
  from?: string,
  to?: string,
): Generator<Difference> {
  for (const pair of pairsOf(objects, folder, from, to)) {
    if (!isSame(pair.before, pair.after)) yield pair
    yield* differencesOf(objects, pair.path, treeOf(pair.before), treeOf(pair.after))
  }
}
