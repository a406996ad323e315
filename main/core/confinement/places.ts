// What each path is to an agent, and where an owner's own /tmp and caches really are.
import { realpathSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import type { Folder, Nature, Places } from '../../model/confinement.ts'
import { isHiddenBy } from '../hide/hide-patterns.ts'
import { isInside, type Paths } from '../host/paths.ts'
import { realFolder } from '../settings/folders.ts'
import { HooksPaths } from './git-layout.ts'
import {
  CREDENTIALS,
  EXECUTES_LATER,
  GIT_EXECUTES_LATER,
  HOME_EXECUTES_LATER,
  SYSTEM_CREDENTIALS,
  TOOLCHAINS,
} from './known-paths.ts'
import { followLinks } from './links.ts'
import { foldNames, foldPath, withoutDataVolume } from './spelling.ts'
import { discardStore, openStore } from './stores.ts'

const anyOf = (names: readonly string[]): string => names.join('|').replaceAll('.', '\\.')
// Without regard to case, since macOS finds .GIT/config when git asks for .git/config.
const NAMED_TO_EXECUTE = new RegExp(
  `/(${anyOf(EXECUTES_LATER)}|\\.git/(worktrees/[^/]+/)?(modules/.+/)?(${anyOf(GIT_EXECUTES_LATER)}))(/|$)|/\\.git$`,
  'i',
)
const RESOLVE_LINKS_EVERY_MS = 2000

export interface FixedPaths {
  own: string[]
  credentials: string[]
  executesLater: string[]
}

/** Electron loads libraries from beside itself. */
function programPaths(app: string): string[] {
  return [app, process.versions.electron ? dirname(process.execPath) : process.execPath]
}

/** Each by its name and by its real path, since dotfiles are often links into a repository. */
export function fixedPaths({ home, data, settings, profile, cache, app }: Paths): FixedPaths {
  const inHome = (names: readonly string[]): string[] => names.map((name) => join(home, name))
  const withReal = (paths: string[]): string[] => [...new Set([...paths, ...paths.map(realOrSame)])]
  return {
    own: withReal([data, settings, profile, cache]),
    credentials: withReal([...inHome(CREDENTIALS), ...SYSTEM_CREDENTIALS]),
    executesLater: withReal([
      ...programPaths(app),
      ...inHome([...HOME_EXECUTES_LATER, ...EXECUTES_LATER, ...TOOLCHAINS]),
      // A link's target may not be there yet.
      ...inHome([...HOME_EXECUTES_LATER, ...EXECUTES_LATER]).map((path) => followLinks(path).target),
    ]),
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

const namesOf = (path: string): string[] => path.split('/').filter(Boolean)

/** The path, then each folder above it. */
function lineageOf(path: string): string[] {
  const lineage = [path]
  for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1))
    lineage.push(path.slice(0, end))
  return path === '/' ? lineage : [...lineage, '/']
}

export function createPlaces(paths: Paths): Places {
  const hooksPaths = new HooksPaths(paths.home)
  const tmpByOwner = new Map<string, string>()
  const fold = (path: string): string => foldPath(path, paths.platform)
  const onVolume = (path: string): string => withoutDataVolume(path, paths.platform)
  /** By folded path. */
  let fixed = new Map<string, Nature>()
  let resolvedAt = Number.NEGATIVE_INFINITY

  function resolveFixed(): void {
    const { own, credentials, executesLater } = fixedPaths(paths)
    const as = (nature: Nature, all: string[]): [string, Nature][] => all.map((path) => [fold(path), nature])
    fixed = new Map([
      ...as('executes-later', executesLater),
      ...as('credentials', credentials),
      ...as('own', own),
    ])
    resolvedAt = performance.now()
  }

  // The file tools ask this for every entry of a listing or a search, so it seldom looks at the disk.
  function natureToReader(path: string, folders: readonly Folder[], ownTmp?: string): Nature {
    if (performance.now() - resolvedAt > RESOLVE_LINKS_EVERY_MS) resolveFixed()
    const lineage = lineageOf(fold(path))
    const natures = lineage.map((each) => fixed.get(each))
    const holders = folders.filter((folder) => lineage.includes(fold(folder.path)))

    if (natures.includes('own') && !(ownTmp && isInside(path, ownTmp))) return 'own'
    if (natures.includes('credentials')) return holders.length > 0 ? 'hidden' : 'credentials'
    const hides = ({ path: root, hide }: Folder): boolean => {
      if (hide.length === 0) return false
      const typed = namesOf(onVolume(path))
        .slice(namesOf(onVolume(root)).length)
        .join('/')
      const spellings = [...new Set([typed, foldNames(typed, paths.platform)])]
      const [asFolder, asFile] = [true, false].map((isFolder) =>
        spellings.some((each) => isHiddenBy(hide, each, paths.platform, isFolder)),
      )
      return Boolean(asFolder !== asFile && realFolder(path) === path ? asFolder : asFile)
    }
    return holders.some(hides) ? 'hidden' : 'plain'
  }

  function natureOf(path: string, folders: readonly Folder[], ownTmp?: string): Nature {
    const toReader = natureToReader(path, folders, ownTmp)
    if (toReader !== 'plain' || (ownTmp && isInside(path, ownTmp))) return toReader
    const folded = fold(path)
    const lineage = lineageOf(folded)
    const holders = folders.filter((folder) => lineage.includes(fold(folder.path)))

    // A folder that was allowed by name inside one of these, such as ~/.config/nvim, is meant to be written.
    const isOverruled = (guarded: string): boolean =>
      guarded !== fold(paths.app) &&
      holders.some((folder) => isInside(path, folder.path) && isInside(fold(folder.path), guarded))
    const isFixed = lineage.some((each) => fixed.has(each) && !isOverruled(each))
    if (isFixed || NAMED_TO_EXECUTE.test(folded)) return 'executes-later'
    const projects = lineageOf(path).slice(
      1,
      Math.max(0, ...holders.map((folder) => lineage.indexOf(fold(folder.path)) + 1)),
    )
    const isHook = projects.some((project) =>
      hooksPaths.of(project).some((each) => lineage.includes(fold(each))),
    )
    return isHook ? 'executes-later' : 'plain'
  }

  function tmpOf(owner: string): string {
    const tmp = tmpByOwner.get(owner) ?? openStore(paths, owner).tmp
    tmpByOwner.set(owner, tmp)
    return tmp
  }

  function hostPathOf(path: string, owner: string, folders: readonly Folder[]): string {
    if (paths.platform !== 'linux' || !isInside(path, '/tmp')) return path
    const entrance = entranceInTmp(path)
    const isShown = (shown: string): boolean =>
      shown === '/tmp' || (!!entrance && entranceInTmp(shown) === entrance)
    if (isShown(paths.home) || folders.some((folder) => isShown(folder.path))) return path
    return tmpOf(owner) + path.slice('/tmp'.length)
  }

  function spelledAsAllowed(path: string, folders: readonly Folder[]): string {
    if (paths.platform !== 'darwin') return path
    const [innermost] = folders
      .filter((folder) => folder.path !== '/' && isInside(onVolume(path), onVolume(folder.path)))
      .sort((a, b) => onVolume(b.path).length - onVolume(a.path).length)
    return innermost ? join(innermost.path, relative(onVolume(innermost.path), onVolume(path))) : path
  }

  const tmpInside = (ownTmp: string): string => (paths.platform === 'linux' ? '/tmp' : ownTmp)

  function forget(owner: string): Promise<void> {
    tmpByOwner.delete(owner)
    return discardStore(paths, owner)
  }

  const isOfApp = (path: string): boolean =>
    programPaths(paths.app).some((each) => isInside(fold(path), fold(realOrSame(each))))

  return { natureOf, natureToReader, isOfApp, hostPathOf, spelledAsAllowed, tmpOf, tmpInside, forget }
}
