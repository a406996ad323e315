// Which of the machine's files a sandbox can see, on any system: the allowed folders, what git needs
// beside them, and the user's toolchains.
import { existsSync, lstatSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Folder } from '../../model/confinement.ts'
import { Failure } from '../../model/failure.ts'
import { mergeHide } from '../hide/hide-patterns.ts'
import { folderOf, isInside, type Paths } from '../host/paths.ts'
import { TOOLCHAIN_HOMES, type Variables } from '../processes/environment.ts'
import { sharedGitFolderOf, worktreeFilesOf } from './git-layout.ts'
import { PACKAGE_CACHES, SYSTEM, TOOLCHAINS } from './known-paths.ts'
import { type FixedPaths, realOrSame } from './places.ts'
import { linkedPrograms } from './toolchains/linked-programs.ts'

export interface VisiblePaths {
  folders: Folder[]
  /** Git folders outside the allowed ones, whose worktree or submodule is allowed. */
  gitFolders: Folder[]
  /** Read-only. */
  worktreeFiles: string[]
  /** By the names that they are used under. No sandbox may change the real ones. */
  toolchains: string[]
  /** Shown only under a layer. */
  packageCaches: string[]
  /** The toolchains and package caches that would be shown if the user had them. */
  absentTools: string[]
  repositories: readonly string[]
}

export interface VisiblePathsOptions {
  paths: Paths
  fixed: FixedPaths
  folders: readonly Folder[]
  /** Every folder of the allowlist or of a task, also those that this sandbox does not get. */
  allowlist: readonly Folder[]
  repositories: readonly string[]
  env: Variables
  needs: readonly string[]
}

const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'share', 'ssl', 'pyvenv.cfg']

/** The folders that a sandbox can be given, each once. One that is gone, or is hidden as a whole, is left out. */
export function usableFolders(folders: readonly Folder[], paths: Paths, fixed: FixedPaths): Folder[] {
  const secret = [...fixed.own, ...fixed.credentials]
  const usable = new Map<string, Folder>()
  for (const { path, access, hide } of folders) {
    if (!existsSync(path) || secret.some((each) => isInside(path, each))) continue
    if (
      access === 'write' &&
      isInside(paths.data, path) &&
      lstatSync(paths.data, { throwIfNoEntry: false })?.isSymbolicLink()
    )
      throw new Failure(
        'unavailable',
        `Drawbridge's data folder is a link, which a command in ${path} could replace. Allow a narrower folder.`,
      )
    const twin = usable.get(path)
    const isReadOnly = isInside(path, paths.app) || twin?.access === 'read'
    usable.set(path, { path, access: isReadOnly ? 'read' : access, hide: mergeHide(twin?.hide ?? [], hide) })
  }
  return [...usable.values()]
}

export function findVisiblePaths(options: VisiblePathsOptions): VisiblePaths {
  const { paths, fixed, folders, allowlist, repositories, env, needs } = options
  const isIn = (path: string, some: readonly Folder[]): boolean =>
    some.some((each) => isInside(path, each.path))
  const isHarmless = (path: string): boolean =>
    !isInside(paths.home, path) && ![...fixed.own, ...fixed.credentials].some((each) => isInside(path, each))

  const gitFolders = folders.flatMap(({ path, access }): Folder[] => {
    const { shared, voucher } = sharedGitFolderOf(path) ?? {}
    if (!shared || !voucher || realOrSame(voucher) !== voucher || !existsSync(join(shared, 'objects')))
      return []
    const [shown, allowed] = [folderOf(shared, folders), folderOf(shared, allowlist)]
    // A folder grant leaves the main worktree read-only, and a commit has to write there all the same.
    if (shown && (shown.access === 'write' || access === 'read' || allowed?.access !== 'write')) return []
    // In an allowed folder an agent can make any folder vouch, and would get it without its hide patterns.
    const isForgeable = isIn(voucher, [...folders, ...allowlist]) && !/\/\.git(\/modules\/.+)?$/.test(shared)
    if (isForgeable || !isHarmless(shared)) return []
    return [{ path: shared, access: allowed?.access === 'read' ? 'read' : access, hide: [] }]
  })
  const worktreeFiles = [
    ...repositories.map((project) => join(project, '.git')),
    ...gitFolders.map(({ path }) => path),
  ]
    .flatMap(worktreeFilesOf)
    .filter((file) => !isIn(file, folders) && realOrSame(file) === file)

  const isAllowed = (path: string): boolean => isIn(path, [...folders, ...allowlist])
  const mayBeShown = (path: string): boolean => {
    const isSystem = SYSTEM.some((each) => isInside(path, each)) && !isInside(path, paths.home)
    if (!path.startsWith('/') || isSystem) return false
    // What lies in an allowed folder may be an agent's link to anywhere.
    const real = realOrSame(path)
    return (
      isHarmless(real) &&
      !['/tmp', '/run', '/var'].includes(real) &&
      !isAllowed(path) &&
      !isAllowed(realOrSame(dirname(path)))
    )
  }
  // Cargo's home holds its token, so only its `bin` and its downloads are shown.
  const homes = Object.entries(env).filter(([name]) => TOOLCHAIN_HOMES.test(name) && name !== 'CARGO_HOME')
  const inCargoHome = env.CARGO_HOME
    ? ['registry', 'git'].map((name) => join(realOrSame(env.CARGO_HOME ?? ''), name))
    : []
  const known = TOOLCHAINS.map((name) => join(paths.home, name)).filter(mayBeShown)
  const caches = [...PACKAGE_CACHES.map((name) => join(paths.home, name)), ...inCargoHome].filter(mayBeShown)
  const others = [
    ...(env.PATH ?? '').split(':').flatMap((entry) => withItsLibraries(join(entry, '.'), paths.home)),
    ...linkedPrograms(env.PATH ?? '', paths.home, isAllowed).flatMap((program) =>
      withWhatItNeeds(program, paths.home),
    ),
    ...homes.map(([, path]) => path),
    ...needs,
  ].filter((path) => existsSync(path) && mayBeShown(path))
  const toolchains = [...new Set([...known.filter((path) => existsSync(path)), ...others])]
  const outermost = toolchains.filter(
    (path) => !toolchains.some((other) => other !== path && isInside(path, other)),
  )
  return {
    folders: [...folders],
    gitFolders,
    worktreeFiles: [...new Set(worktreeFiles)],
    toolchains: outermost,
    packageCaches: caches.filter((path) => existsSync(path)),
    absentTools: [...known, ...caches].filter((path) => !existsSync(path)),
    repositories,
  }
}

/** A program on PATH needs its own libraries, but nothing else that lies beside it. */
function withItsLibraries(entry: string, home: string): string[] {
  const prefix = dirname(entry)
  if (prefix === home || prefix === join(home, '.local') || prefix === '/') return [entry]
  // Go compiles its library from the sources beside it.
  if (basename(entry) === 'bin' && existsSync(join(prefix, 'go.env'))) return [prefix]
  if (basename(entry) === 'shims')
    return [entry, ...['libexec', 'versions', 'version', 'plugins'].map((name) => join(prefix, name))]
  return basename(entry) === 'bin' ? [entry, ...BESIDE_BIN.map((name) => join(prefix, name))] : [entry]
}

/** The same for a program that a link leads to. Its folder may be any of the user's, such as ~/Downloads. */
function withWhatItNeeds(program: string, home: string): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(program)?.[0]
  if (packages) return [packages]
  return basename(dirname(program)) === 'bin' ? withItsLibraries(dirname(program), home) : [program]
}
