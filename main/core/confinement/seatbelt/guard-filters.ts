// What stays protected inside the allowed folders: files that execute later, and hidden files.
import { basename, dirname, relative } from 'node:path'
import { isHiddenBy, listsOf } from '../../hide/hide-patterns.ts'
import { isInside } from '../../host/paths.ts'
import type { SandboxSpec } from '../backend.ts'
import { foldersBetween } from '../guards.ts'
import { EXECUTES_LATER, GIT_EXECUTES_LATER } from '../known-paths.ts'
import { hideFilter } from './hide-filter.ts'
import {
  afterNames,
  allOf,
  anyOf,
  caseless,
  depthOf,
  type Filter,
  inLists,
  literals,
  subpaths,
} from './syntax.ts'

export interface GuardFilters {
  readOnly: Filter[]
  hidden: Filter[]
  /** Rules go by path, so moving a folder above a protected file would take the file out of its rule. */
  immovable: Filter[]
}

/**
 * Names are not banned everywhere, because `git init`, `git clone` and package managers make such files.
 * As on Linux, what the surveys find is read-only, and what a command adds elsewhere is reported.
 */
export function guardFilters({ fixed, visible, measures }: SandboxSpec): GuardFilters {
  const folders = [...visible.folders, ...visible.gitFolders]
  const writable = folders.filter(({ access }) => access === 'write').map(({ path }) => path)
  const isBelowWritable = (path: string): boolean =>
    writable.some((each) => each !== path && isInside(path, each))
  const measured = (kind: string): string[] =>
    measures.filter((each) => each.kind === kind).map(({ path }) => path)

  const found = measured('read-only').filter(isBelowWritable)
  const gitFolders = [
    ...visible.gitFolders.map(({ path }) => path),
    ...found.filter((path) => /\/\.git\/(.+\/)?(config|commondir)$/.test(path)).map(dirname),
  ]
  const repositories = [...gitFolders, ...found].filter((path) => basename(path) === '.git').map(dirname)
  const code = [...fixed.executesLater.filter(isBelowWritable), ...found]

  // A survey also hides locked folders, and knows spellings that a regular expression may miss.
  const patterns = visible.folders.map(({ path, hide }) => ({
    root: path,
    lists: listsOf(hide).filter(({ isReleased }) => !isReleased),
  }))
  const isLeftToPatterns = (path: string): boolean =>
    /^[ -~]*$/.test(path) &&
    patterns.some(
      ({ root, lists }) => isInside(path, root) && isHiddenBy(lists, relative(root, path), 'darwin'),
    )

  const guarded = [...code, ...measured('hidden'), ...fixed.own, ...fixed.credentials]
  const above = [...guarded, ...folders.map(({ path }) => path)].flatMap((path) => foldersBetween('/', path))
  return {
    readOnly: [
      ...subpaths(code),
      ...namesIn([...writable, ...repositories], EXECUTES_LATER),
      ...namesIn(gitFolders, GIT_EXECUTES_LATER),
    ],
    hidden: [
      ...folders.map(({ path, hide }) => hideFilter(path, hide)),
      ...subpaths(measured('hidden').filter((path) => !isLeftToPatterns(path))),
    ],
    // An allowed folder that could be removed could also be replaced by a link to anywhere.
    immovable: literals([...writable, ...[...new Set(above)].filter(isBelowWritable)]),
  }
}

/** These names directly in each of the folders, whether or not they exist yet. */
function namesIn(folders: readonly string[], names: readonly string[]): Filter[] {
  const alternatives = names.map((name) => caseless(name))
  return [...Map.groupBy(folders, depthOf)].flatMap(([depth, some]) =>
    inLists(subpaths(some)).map((list) => allOf(anyOf(list), afterNames(depth, alternatives, '(/|$)'))),
  )
}
