// What each path is to an agent, and where an owner's own /tmp and caches really are.
import { realpathSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { isInside, type Paths } from '../paths.ts'
import type { Folder, Nature, Places } from './confinement.ts'
import { HooksPaths } from './git-layout.ts'
import { isHiddenBy } from './hide-patterns.ts'
import {
  CREDENTIALS,
  EXECUTES_LATER,
  GIT_EXECUTES_LATER,
  HOME_EXECUTES_LATER,
  SYSTEM_CREDENTIALS,
  TOOLCHAINS,
} from './known-paths.ts'
import { openStore, removeStore } from './stores.ts'

const anyOf = (names: readonly string[]): string => names.join('|').replaceAll('.', '\\.')
// Without regard to case, since macOS finds .GIT/config when git asks for .git/config.
const NAMED_TO_EXECUTE = new RegExp(
  `/(${anyOf(EXECUTES_LATER)}|\\.git/((modules/.+|worktrees/[^/]+)/)?(${anyOf(GIT_EXECUTES_LATER)}))(/|$)|/\\.git$`,
  'i',
)
const RESOLVE_LINKS_EVERY_MS = 2000

export interface FixedPaths {
  own: string[]
  credentials: string[]
  executesLater: string[]
}

/** Each by its name and by its real path, since dotfiles are often links into a repository. */
export function fixedPaths({ home, data, settings, profile, cache, app }: Paths): FixedPaths {
  const inHome = (names: readonly string[]): string[] => names.map((name) => join(home, name))
  const withReal = (paths: string[]): string[] => [...new Set([...paths, ...paths.map(realOrSame)])]
  return {
    own: withReal([data, settings, profile, cache]),
    credentials: withReal([...inHome(CREDENTIALS), ...SYSTEM_CREDENTIALS]),
    executesLater: withReal([app, ...inHome([...HOME_EXECUTES_LATER, ...EXECUTES_LATER, ...TOOLCHAINS])]),
  }
}

export function realOrSame(path: string): string {
  try {
    return realpathSync.native(path)
  } catch {
    return path
  }
}

/** The folder in the machine's /tmp through which `path` is reached, if any. */
export function entranceInTmp(path: string): string | null {
  return /^\/tmp\/[^/]+/.exec(path)?.[0] ?? null
}

export function createPlaces(paths: Paths): Places {
  const hooksPaths = new HooksPaths(paths.home)
  const made = new Map<string, string>()
  let fixed: { paths: FixedPaths; at: number } | null = null

  function natureOf(path: string, folders: readonly Folder[]): Nature {
    if (!fixed || performance.now() - fixed.at > RESOLVE_LINKS_EVERY_MS)
      fixed = { paths: fixedPaths(paths), at: performance.now() }
    const { own, credentials, executesLater } = fixed.paths
    const holds = (folder: string): boolean => isInside(path, folder)
    const holders = folders.filter((folder) => holds(folder.path))

    const isInTmp = [...made.values()].some(holds)
    if (own.some(holds) && !isInTmp) return 'own'
    if (credentials.some(holds)) return holders.length > 0 ? 'hidden' : 'credentials'
    if (holders.some((folder) => isHiddenBy(folder.hide, relative(folder.path, path)))) return 'hidden'
    if (isInTmp) return 'plain'
    // A folder that was allowed by name inside one of these, such as ~/.config/nvim, is meant to be written.
    const isOverruled = (guarded: string): boolean =>
      guarded !== paths.app && holders.some((folder) => isInside(folder.path, guarded))
    if (NAMED_TO_EXECUTE.test(path) || executesLater.some((each) => holds(each) && !isOverruled(each)))
      return 'executes-later'
    for (
      let above = dirname(path);
      holders.some((folder) => isInside(above, folder.path));
      above = dirname(above)
    ) {
      if (hooksPaths.of(above).some(holds)) return 'executes-later'
      if (above === '/') break
    }
    return 'plain'
  }

  function tmpOf(owner: string): string {
    let tmp = made.get(owner)
    if (!tmp) {
      tmp = openStore(paths, owner).tmp
      made.set(owner, tmp)
    }
    return tmp
  }

  function hostPathOf(path: string, owner: string, folders: readonly Folder[]): string {
    if (process.platform !== 'linux' || !isInside(path, '/tmp')) return path
    const entrance = entranceInTmp(path)
    const isShown = (shown: string): boolean =>
      shown === '/tmp' || (!!entrance && entranceInTmp(shown) === entrance)
    if (isShown(paths.home) || folders.some((folder) => isShown(folder.path))) return path
    return tmpOf(owner) + path.slice('/tmp'.length)
  }

  function forget(owner: string): Promise<void> {
    made.delete(owner)
    return removeStore(openStore(paths, owner).folder)
  }

  return { natureOf, hostPathOf, tmpOf, forget }
}
