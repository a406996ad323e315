// Finds what needs protecting in one folder, not counting its subfolders.
import { type Dirent, lstatSync, type Stats } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { Failure } from '../../model/failure.ts'
import { isInside } from '../host/paths.ts'
import {
  gitFolderNamedIn,
  type HooksPaths,
  namesIn,
  readSmallFile,
  sharedGitFolderOf,
  stampOf,
} from './git-layout.ts'
import { EXECUTES_LATER, GIT_EXECUTES_LATER } from './known-paths.ts'
import { followLinks, type Linked, linkedFrom } from './links.ts'

export interface Guard {
  kind: 'hidden' | 'read-only'
  path: string
  /** The folders between this one and `path` are pinned, or renaming one would free the name. */
  within: string
  /** The git folder that it belongs to, unless that is the `.git` in `within`. */
  gitFolder?: string | undefined
  /** Changes when the file is replaced, which takes its mount away. */
  identity: string
  /** Changes when the file, or a file in the folder, does. Empty if there is nothing in it that would run. */
  content: string
  changedAt: number
  /** When the repository or worktree that it belongs to was made, or 0. */
  repositoryBornAt: number
  /** A link cannot be mounted over. */
  isLink: boolean
}

export interface Findings {
  guards: Guard[]
  /** Other folders whose entries the findings depend on. */
  dependsOn: string[]
}

export interface WantedGuard {
  kind: Guard['kind']
  path: string
  within: string
  gitFolder?: string | undefined
  /** Whatever runs by way of it is wanted already. It may be a link to a folder of which only a part runs. */
  isFollowed?: boolean
}

/** For the entries of one protected folder, and for those on the way to a repository's submodules. */
const MOST_ENTRIES = 20_000

export const FIRST_NAMES = new Set(['.git', ...EXECUTES_LATER.map((name) => name.split('/')[0])])

export function lstatOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

/** Inode numbers are used again at once, so the time of birth is part of it. */
export function identityOf(stats: Stats): string {
  return `${stats.ino} ${stats.birthtimeMs}`
}

/** Nothing in it can be found now, and an agent, which may have locked it for that reason, can unlock it. */
export function isLockedFolder(stats: Stats | undefined): boolean {
  return !!stats?.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o500) !== 0o500
}

type Entry = Pick<Dirent, 'name' | 'isDirectory'>

/** What would execute later in `folder`, whether or not it is there yet, and what its links lead to. */
export function codeIn(folder: string, entries: readonly Entry[], hooksPaths: HooksPaths): WantedGuard[] {
  const paths = withLinked(namedCodeIn(folder, entries, hooksPaths), folder)
  return paths.map((path) => ({ kind: 'read-only', path, within: folder, isFollowed: true }))
}

/** The links among what `codeIn` finds, and their targets. It does not list the folder, which may be large. */
export function linkedCodeIn(folder: string, hooksPaths: HooksPaths): Linked {
  const entries = [...FIRST_NAMES].flatMap((name = ''): Entry[] => {
    const stats = lstatOf(join(folder, name))
    return stats ? [{ name, isDirectory: () => stats.isDirectory() }] : []
  })
  return linkedFrom(namedCodeIn(folder, entries, hooksPaths), folder)
}

export function codeInGitFolder(gitFolder: string, within: string): WantedGuard[] {
  // A folder without HEAD is no repository yet, and its `config` or `hooks` may be anything. The one name
  // that only git uses is wanted all the same, so that the folder is watched.
  const named = lstatOf(join(gitFolder, 'HEAD'))
    ? namedCodeInGitFolder(gitFolder)
    : [join(gitFolder, 'commondir')]
  return withLinked(named, gitFolder).map((path) => ({ kind: 'read-only', path, within, gitFolder }))
}

/**
 * The git folder that the project's `.git` file leads to, if it does not lie in a folder named `.git`. A bare
 * clone with worktrees has such a folder, and so has `git init --separate-git-dir`.
 */
export function separateGitFolderOf(project: string): string | null {
  const named = gitFolderNamedIn(project)
  const folder = named && followLinks(named).target
  if (!folder || /\/\.git(\/|$)/.test(folder)) return null
  // The git folder of a worktree or a submodule lies in its repository's.
  const parents = foldersBetween('/', folder).filter((each) => /\/(worktrees|modules)$/.test(each))
  return parents.map(dirname).find((each) => lstatOf(join(each, 'HEAD'))) ?? folder
}

function withLinked(paths: readonly string[], folder: string): string[] {
  const { links, targets } = linkedFrom(paths, folder)
  return [...new Set([...paths, ...links, ...targets])]
}

function namedCodeIn(folder: string, entries: readonly Entry[], hooksPaths: HooksPaths): string[] {
  const present = new Set(entries.map(({ name }) => name))
  const paths = EXECUTES_LATER.filter((name) => present.has(name.split('/')[0] ?? '')).map((name) =>
    join(folder, name),
  )
  const dotGit = entries.find(({ name }) => name === '.git')
  if (dotGit) paths.push(...hooksPaths.of(folder))
  if (dotGit)
    paths.push(
      ...(dotGit.isDirectory() ? namedCodeInGitFolder(join(folder, '.git')) : [join(folder, '.git')]),
    )
  return paths
}

function namedCodeInGitFolder(folder: string): string[] {
  // Any name will do below a locked folder: `examine` finds the lock on the way to it.
  const below = (parent: string): string[] =>
    (isLockedFolder(lstatOf(parent)) ? ['locked'] : namesIn(parent)).map((name) => join(parent, name))
  // A submodule's name may have slashes, so its git folder may be any number of levels down.
  const submodules: string[] = []
  const worktrees = below(join(folder, 'worktrees'))
  const entries = [folder, ...worktrees].flatMap((each) => below(join(each, 'modules')))
  for (const each of entries) {
    const isGitFolder =
      stampOf(join(each, 'HEAD')) || stampOf(join(each, 'config')) || each.endsWith('/locked')
    if (isGitFolder) submodules.push(each)
    for (const entry of below(isGitFolder ? join(each, 'modules') : each)) entries.push(entry)
    if (entries.length > MOST_ENTRIES) throw tooManyEntries(join(folder, 'modules'))
  }
  return [folder, ...submodules, ...worktrees].flatMap((each) =>
    GIT_EXECUTES_LATER.map((name) => join(each, name)),
  )
}

function tooManyEntries(folder: string): Failure {
  return new Failure(
    'too_large',
    `${folder} has over ${MOST_ENTRIES} entries, which is too many to protect. The user must remove some.`,
  )
}

/** Turns what is wanted into guards for what exists. */
export function examine(wanted: readonly WantedGuard[]): Findings {
  const guards = new Map<string, Guard>()
  const dependsOn = new Set<string>()
  const add = ({ kind, path, within, gitFolder }: WantedGuard): void => {
    const stats = lstatOf(path)
    if (!stats || guards.get(path)?.kind === 'hidden') return
    const isCode = kind === 'read-only' && stats.isDirectory()
    if (isCode) dependsOn.add(path)
    const names = isCode ? namesIn(path).filter((name) => !name.endsWith('.sample')) : []
    if (names.length > MOST_ENTRIES) throw tooManyEntries(path)
    const inside = names.flatMap((name) => lstatOf(join(path, name)) ?? [])
    const submodule = submoduleFolderOf(path)
    if (submodule) dependsOn.add(submodule.folder)
    const isHarmless =
      submodule?.isGuarded || isAsGitMadeIt(path) || (basename(path) === '.git' && !stats.size)
    const files = isCode ? inside : isHarmless ? [] : [stats]
    const repository = isInside(path, join(gitFolder ?? join(within, '.git'), 'worktrees'))
      ? dirname(path)
      : (gitFolder ?? join(within, '.git'))
    guards.set(path, {
      kind,
      path,
      within,
      gitFolder,
      identity: stats.birthtimeMs ? identityOf(stats) : stampOf(path),
      content: files.map(({ ino, ctimeMs }) => `${ino} ${ctimeMs}`).join(),
      changedAt: Math.max(stats.ctimeMs, ...inside.map(({ ctimeMs }) => ctimeMs)),
      repositoryBornAt: lstatOf(repository)?.birthtimeMs ?? 0,
      isLink: stats.isSymbolicLink(),
    })
  }

  for (const each of wanted) {
    for (const folder of foldersBetween(each.within, each.path)) {
      if (!dependsOn.has(folder) && isLockedFolder(lstatOf(folder)))
        add({ ...each, kind: 'hidden', path: folder })
      dependsOn.add(folder)
    }
    // A link's target can lie outside the project, and may not be there yet.
    if (!isInside(each.path, each.within) && !lstatOf(each.path)) dependsOn.add(dirname(each.path))
    add(each)
    const real =
      guards.has(each.path) && each.kind === 'read-only' && !each.isFollowed
        ? followLinks(each.path).target
        : each.path
    if (real !== each.path && !isInside(each.within, real)) add({ ...each, path: real })
  }
  return {
    guards: [...guards.values()],
    dependsOn: [...dependsOn].filter((each) => lstatOf(each)?.isDirectory()),
  }
}

/** The two pointers of a new worktree, while they lead back to its own repository. */
function isAsGitMadeIt(path: string): boolean {
  if (/\/worktrees\/[^/]+\/commondir$/.test(path)) return readSmallFile(path) === '../..\n'
  const shared = basename(path) === '.git' ? sharedGitFolderOf(dirname(path))?.shared : undefined
  return shared !== undefined && basename(shared) === '.git' && isInside(path, dirname(shared))
}

/** The git folder that a submodule's `.git` file names, if it lies among those of a repository above it. */
function submoduleFolderOf(path: string): { folder: string; isGuarded: boolean } | null {
  const folder = basename(path) === '.git' ? gitFolderNamedIn(dirname(path)) : null
  const [, project] = /^(.*?)\/\.git\/(?:worktrees\/[^/]+\/)?modules\/./.exec(folder ?? '') ?? []
  if (!folder || !project || !isInside(path, project) || !lstatOf(folder)?.isDirectory()) return null
  if (followLinks(folder).target !== folder) return null
  // Git writes the pointer first. Without HEAD the folder is no repository yet, and is looked at again.
  const isGuarded =
    !lstatOf(join(folder, 'HEAD')) ||
    namedCodeInGitFolder(join(project, '.git')).includes(join(folder, 'config'))
  return { folder, isGuarded }
}

/** From the top down, and neither end. */
export function foldersBetween(top: string, path: string): string[] {
  const folders: string[] = []
  for (let at = dirname(path); at !== top && isInside(at, top); at = dirname(at)) folders.unshift(at)
  return folders
}
