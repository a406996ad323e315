// What a sandbox must show beside its folders, so that a server or an agent finds its own code.
import { basename, dirname, join, resolve } from 'node:path'
import type { Folder, Places } from '../../model/confinement.ts'
import { SYSTEM, TOOLCHAINS } from '../confinement/known-paths.ts'
import { fixedPaths, realOrSame } from '../confinement/places.ts'
import type { Paths } from '../host/paths.ts'
import { folderOf, isInside } from '../host/paths.ts'
import type { LiveSettings } from '../settings/live-settings.ts'
import { firstLineOf, isFile, statOf } from './files.ts'
import { SCRIPT_ENDINGS } from './known-programs.ts'
import { foldersUpFrom } from './packages.ts'
import type { Reference } from './references.ts'

const PROJECT_MARKS = ['package.json', 'pyproject.toml', 'requirements.txt', 'Gemfile', 'deno.json', 'go.mod']

export interface OwnCodeContext {
  paths: Paths
  settings: LiveSettings
  places: Places
}

export class OwnCode {
  readonly #core: OwnCodeContext
  readonly #own: readonly string[]
  readonly #everywhere: readonly string[]
  readonly #mayShow: (folder: string) => boolean
  readonly #folders = new Set<string>()
  readonly #files = new Set<string>()

  /** @param own The folders that the sandbox has anyway. */
  constructor(
    core: OwnCodeContext,
    own: readonly Folder[],
    mayShow: (folder: string) => boolean = () => true,
  ) {
    this.#mayShow = mayShow
    this.#core = core
    this.#own = own.map(({ path }) => path)
    this.#everywhere = [...SYSTEM, ...TOOLCHAINS.map((name) => join(core.paths.home, name))]
  }

  get folders(): string[] {
    return [...this.#folders].filter((folder) => !this.#isCovered(folder))
  }

  /** Those that are shown without their folder. */
  get files(): string[] {
    return [...this.#files].filter((file) => !this.#isCovered(file))
  }

  isSecret(path: string): boolean {
    const { places, settings } = this.#core
    const real = realOrSame(path)
    return (
      /^\/(proc|sys|dev)\//.test(real) || places.natureToReader(real, settings.guardedFolders) !== 'plain'
    )
  }

  /**
   * Shows a file, and for code the project and the packages around it.
   * @param isReviewed Whether the user reads the outcome first. If not, no link that an agent could have made counts.
   */
  add({ path, real, isCode }: Reference, isReviewed = false): void {
    if (this.isSecret(real)) return
    for (const file of new Set([resolve(path), real])) {
      if (isInAny(file, this.#everywhere) || !isFile(file)) continue
      const { project, modules } = isCode ? surroundingsOf(file) : { project: undefined, modules: [] }
      // Also for a script in its own folder, whose packages may be hoisted above that, or behind a link.
      for (const named of modules) {
        const folder = realOrSame(named)
        const mayBePlanted =
          folder !== named && folderOf(named, this.#core.settings.guardedFolders)?.access === 'write'
        // A link of that name could otherwise bring in any folder.
        if (basename(folder) === 'node_modules' && (isReviewed || !mayBePlanted)) this.addFolder(folder)
      }
      if (!this.#isShown(file) && !(project && this.addFolder(project))) this.#files.add(file)
    }
  }

  /** False if it holds too much to be shown. */
  addFolder(folder: string): boolean {
    if (this.#isShown(folder)) return true
    if (realOrSame(folder) !== folder || this.#isTooWide(folder) || this.isSecret(folder)) return false
    this.#folders.add(folder)
    return true
  }

  #isShown(path: string): boolean {
    return isInAny(path, [...this.#everywhere, ...this.#own])
  }

  #isCovered(path: string): boolean {
    return [...this.#folders].some((folder) => folder !== path && isInside(path, folder))
  }

  #isTooWide(folder: string): boolean {
    const { own, credentials } = fixedPaths(this.#core.paths)
    return (
      folder === '/tmp' ||
      !this.#mayShow(folder) ||
      [...own, ...credentials].some((path) => isInside(path, folder)) ||
      this.#core.settings.guardedFolders.some(({ path }) => path !== folder && isInside(path, folder))
    )
  }
}

function isInAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isInside(path, folder))
}

/** Where a program's own imports and libraries are. */
function surroundingsOf(file: string): { project: string | undefined; modules: string[] } {
  const above = foldersUpFrom(dirname(file))
  const has = (folder: string, name: string): boolean => statOf(join(folder, name)) !== undefined
  const prefix = basename(dirname(file)) === 'bin' && has(dirname(file), '../lib') ? above[1] : undefined
  const installed = above.findLast((folder) => basename(folder) === 'node_modules') ?? prefix
  // A compiled program imports nothing from the project that it happens to lie in.
  if (firstLineOf(file).includes('\0') && !SCRIPT_ENDINGS.test(file))
    return { project: installed, modules: [] }
  const project = installed ?? above.find((folder) => PROJECT_MARKS.some((mark) => has(folder, mark)))
  const modules = prefix ? [] : above.filter((folder) => has(folder, 'node_modules'))
  return { project, modules: modules.map((folder) => join(folder, 'node_modules')) }
}
