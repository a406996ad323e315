// The Seatbelt profile for a sandbox. No Mac has run it: seatbelt/operations.fixture.ts lists what it must
// allow and refuse, and docs/macos.md says how that is checked.
import { join } from 'node:path'
import { Failure } from '../../model/failure.ts'
import { isInside } from '../host/paths.ts'
import type { SandboxSpec } from './backend.ts'
import { foldersBetween, lstatOf } from './guards.ts'
import { realOrSame } from './places.ts'
import { guardFilters } from './seatbelt/guard-filters.ts'
import { afterNames, allOf, depthOf, IS_FOLDER, literals, rule, subpaths } from './seatbelt/syntax.ts'
import {
  DEVICE_RULES,
  HOMEBREW_DATA,
  networkRules,
  PROCESS_RULES,
  SHARED_TEMPORARY_FILES,
  selectedDeveloperFolders,
  systemFiles,
} from './seatbelt/system-rules.ts'
import { MARK_RULES } from './seatbelt-mark.ts'

// A rule for a narrow operation beats one for a wildcard, wherever the two stand. So each rule for files
// names the narrow operations that other rules use as well, and then the last rule that matches wins.
const READ = 'file-read* file-read-data file-read-metadata file-read-xattr'
const WRITE = 'file-write* file-write-unlink'

/** The makers of nono report that Seatbelt crashes above about 17,770. */
const MOST_PATH_RULES = 15_000

/** Throws if the profile would be too large to load. */
export function seatbeltProfile(spec: SandboxSpec, developerFolders = selectedDeveloperFolders()): string {
  const profile = allRules(spec, developerFolders)
  const count = profile.match(/\((literal|subpath|regex) /g)?.length ?? 0
  if (count > MOST_PATH_RULES) throw tooManyRules(count, spec)
  return profile
}

function tooManyRules(count: number, { visible, measures }: SandboxSpec): Failure {
  const [fullest] = visible.folders
    .map(({ path }) => ({ path, size: measures.filter((each) => isInside(each.path, path)).length }))
    .sort((a, b) => b.size - a.size)
  return new Failure(
    'unavailable',
    `The command did not run, because its sandbox needs ${count.toLocaleString('en')} rules, and the limit on macOS is ${MOST_PATH_RULES.toLocaleString('en')}. ${fullest?.path} has the most protected files. The user must allow only the projects in it that are needed.`,
  )
}

function allRules(spec: SandboxSpec, developerFolders: readonly string[]): string {
  const { paths, fixed, visible, mounts, store, config, changeable = [] } = spec
  const folders = [...visible.folders, ...visible.gitFolders].sort((a, b) => a.path.length - b.path.length)
  const mounted = (access: string): string[] =>
    mounts.filter((each) => each.access === access).map(({ source }) => realOrSame(source))
  const parentsOf = (some: readonly string[]): string[] => some.flatMap((path) => foldersBetween('/', path))
  const caches = join(store.folder, 'caches')
  const ownReadable = [realOrSame(config.folder), ...mounted('read')]
  const ownWritable = [store.tmp, caches, ...mounted('write')]
  const guards = guardFilters(spec)

  return [
    '(version 1)\n(deny default)\n',
    PROCESS_RULES,
    DEVICE_RULES,
    networkRules(spec, [store.tmp, ...mounted('read'), ...mounted('write')]),

    '; Paths can be followed. Files in home look absent, or tools would fail on settings that they cannot read.\n',
    rule('allow', 'file-read-metadata', [
      IS_FOLDER,
      '(vnode-type SYMLINK)',
      `(require-not ${subpaths([paths.home])})`,
    ]),
    '; The system and the toolchains.\n',
    rule('allow', READ, [
      ...systemFiles(developerFolders),
      ...subpaths([...visible.toolchains.map(realOrSame), paths.native]),
      ...literals(visible.worktreeFiles),
    ]),
    rule('deny', 'file-read-data file-read-xattr', HOMEBREW_DATA),
    rule('allow', `${READ} ${WRITE}`, SHARED_TEMPORARY_FILES),

    '; The allowed folders. Bun, for one, lists each folder above the one that it works in.\n',
    rule('allow', READ, literals(parentsOf(folders.map(({ path }) => path)))),
    rule('allow', READ, subpaths(folders.map(({ path }) => path))),
    ...folders.map(({ path, access }) =>
      rule(access === 'write' ? 'allow' : 'deny', WRITE, subpaths([path])),
    ),

    '; What is protected in them.\n',
    rule('deny', WRITE, guards.readOnly),
    // Git may have to make a changeable file's folder. One that exists must stay in place, with its other files.
    rule('allow', WRITE, [
      ...literals(changeable),
      ...literals(parentsOf(changeable).filter((path) => !lstatOf(path))).map((each) =>
        allOf(IS_FOLDER, each),
      ),
    ]),
    rule('deny', 'file-write-unlink', guards.immovable),
    rule('deny', `file-read-data file-read-xattr ${WRITE}`, guards.hidden),
    rule('deny', `${READ} ${WRITE}`, subpaths([...fixed.own, ...fixed.credentials])),

    "; The client's own folders. Drawbridge opens them from outside, so none may be swapped for a link.\n",
    rule('allow', 'file-read-metadata', literals(parentsOf([...ownReadable, ...ownWritable]))),
    rule('allow', READ, [...literals(parentsOf([store.tmp])), ...subpaths([...ownReadable, ...ownWritable])]),
    rule('allow', WRITE, subpaths(ownWritable)),
    rule('deny', 'file-write-unlink file-write-create', [
      ...literals([store.tmp, caches, ...mounted('write')]),
      allOf(...subpaths([caches]), afterNames(depthOf(caches), ['[^/]+'], '$')),
    ]),
    MARK_RULES,
  ].join('')
}
