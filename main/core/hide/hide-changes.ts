// Compares two versions of the hide patterns without looking at the disk. A negation undoes only the
// patterns before it, so their order counts as well as their presence.
import { dirname } from 'node:path'
import type { Folder, HideList } from '../../model/confinement.ts'
import { isInside } from '../host/paths.ts'
import { listsOf } from './hide-patterns.ts'

export function isNegation(pattern: string): boolean {
  return pattern.startsWith('!')
}

/** The patterns of `before` that may hide something which none of the lists in `after` hides. */
export function weakenedPatterns(before: readonly string[], after: readonly (readonly string[])[]): string[] {
  return before.filter((pattern) => {
    const overrules = (list: readonly string[], negation: string): boolean =>
      list.lastIndexOf(negation) > list.lastIndexOf(pattern)
    const keeps = (list: readonly string[]): boolean =>
      list.includes(pattern) &&
      list.filter(isNegation).every((each) => !overrules(list, each) || overrules(before, each))
    return !isNegation(pattern) && !after.some(keeps)
  })
}

/** Whether the folders in `now` may hide something at or below `path` that those in `known` do not. */
export function hidesMore(path: string, known: readonly Folder[], now: readonly Folder[]): boolean {
  const knownLists = listsOver(path, known)
  return listsOver(path, now).some(({ start, patterns, isReleased }) => {
    const alike = knownLists
      .filter((list) => list.start === start && list.isReleased === isReleased)
      .map((list) => list.patterns)
    if (isReleased) return patterns.some((pattern) => !alike.flat().includes(pattern))
    return weakenedPatterns(patterns, alike).length > 0
  })
}

/** The lists that apply to `path`, each with the folder that its patterns start at. */
function listsOver(path: string, folders: readonly Folder[]): (HideList & { start: string })[] {
  return folders
    .filter((folder) => isInside(path, folder.path))
    .flatMap((folder) =>
      listsOf(folder.hide).map((list) => ({
        ...list,
        start: list.prefix?.split('/').reduce((below) => dirname(below), folder.path) ?? folder.path,
      })),
    )
}
