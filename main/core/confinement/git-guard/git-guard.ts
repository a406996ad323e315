// Puts the program in native/git in the place of `git` in a sandbox, and tells it which paths are hidden.
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { newId } from '../../../lib/ids.ts'
import type { Mount } from '../../../model/confinement.ts'
import { isInside, type Paths } from '../../host/paths.ts'
import type { Variables } from '../../processes/environment.ts'
import { lstatOf } from '../guards.ts'
import { realOrSame } from '../places.ts'
import type { Measure } from '../protection.ts'

// native/git/platform-linux.c has the same paths.
const GUARD_INSIDE = '/run/sandbox/git-guard'
const SYSTEM_GIT_INSIDE = '/run/sandbox/system-git/git'
const HIDDEN_LIST_INSIDE = '/run/sandbox/hidden-paths'
const IGNORE_FILE_INSIDE = '/run/sandbox/ignored-paths'
const SYSTEM_GIT = '/usr/bin/git'

const listsFolder = (paths: Paths): string => join(paths.cache, 'hidden-paths')

/** Removes the lists that an earlier start has left. */
export function clearHiddenLists(paths: Paths): void {
  rmSync(listsFolder(paths), { recursive: true, force: true })
}

export class GitGuard {
  readonly mounts: Mount[]
  /** Added to every command's environment. */
  readonly env: Record<string, string> = {}
  readonly #list: string
  readonly #hidden = new Set<string>()
  readonly #ignoreFile: string
  readonly #ignoreFileInside: string
  readonly #ignored = new Set<string>()

  constructor(
    paths: Paths,
    { PATH = '' }: Variables,
    changeable: readonly string[],
    usersIgnorePatterns: string,
  ) {
    this.#list = join(listsFolder(paths), newId('list'))
    mkdirSync(listsFolder(paths), { recursive: true, mode: 0o700 })
    writeFileSync(this.#list, '', { mode: 0o600 })
    this.#ignoreFile = `${this.#list}.ignore`
    this.#ignoreFileInside = paths.platform === 'darwin' ? this.#ignoreFile : IGNORE_FILE_INSIDE
    writeFileSync(this.#ignoreFile, `${usersIgnorePatterns}\n`, { mode: 0o600 })
    const guard = join(paths.native, 'git')
    const shown = (source: string, target = source): Mount => ({ source, target, access: 'read' })
    // macOS cannot show a file at another path.
    if (paths.platform === 'darwin') {
      this.mounts = [shown(this.#list), shown(this.#ignoreFile)]
      this.env = { PATH: `${realOrSame(guard)}:${PATH}`, DRAWBRIDGE_HIDDEN_PATHS: this.#list }
      if (changeable.length > 0) this.env.DRAWBRIDGE_CHANGEABLE = `\n${changeable.join('\n')}\n`
      return
    }

    this.mounts = [
      shown(guard, GUARD_INSIDE),
      shown(this.#list, HIDDEN_LIST_INSIDE),
      shown(this.#ignoreFile, IGNORE_FILE_INSIDE),
    ]
    // Covering it also reaches a program that sets its own PATH, or calls git by its full path.
    const coversSystemGit = !!lstatOf(SYSTEM_GIT)?.isFile()
    if (coversSystemGit)
      this.mounts.push(shown(SYSTEM_GIT, SYSTEM_GIT_INSIDE), shown(join(guard, 'git'), SYSTEM_GIT))
    const usersGit = PATH.split(':')
      .map((folder) => join(folder, 'git'))
      .find(lstatOf)
    if (usersGit && !(coversSystemGit && realOrSame(usersGit) === SYSTEM_GIT))
      this.env = { PATH: `${GUARD_INSIDE}:${PATH}` }
  }

  /** Gives the hidden paths that are new. The list only grows, so a git that is reading it never finds it empty. */
  addHidden(measures: readonly Measure[]): string[] {
    const paths = measures.filter(({ kind }) => kind === 'hidden').map(({ path }) => path)
    const added = [...new Set(paths)].filter((path) => !this.#hidden.has(path))
    if (added.length > 0) appendFileSync(this.#list, added.map((path) => `${path}\0`).join(''))
    for (const path of added) this.#hidden.add(path)
    return added
  }

  /**
   * Makes git ignore the hidden paths, on which `git add -A` would fail, and husky's generated folder, which is a
   * private copy that `git clean` and `git stash -u` could not remove.
   */
  addIgnored(repositories: readonly string[], measures: readonly Measure[]): void {
    const patterns = measures
      .flatMap(({ kind, path }) => (kind === 'hidden' ? path : path.endsWith('/.husky') ? `${path}/_` : []))
      .flatMap((path) =>
        repositories.filter((root) => isInside(path, root)).map((root) => relative(root, path)),
      )
      .map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}\n`)
    const added = [...new Set(patterns)].filter((pattern) => !this.#ignored.has(pattern))
    if (added.length > 0) appendFileSync(this.#ignoreFile, added.join(''))
    for (const pattern of added) this.#ignored.add(pattern)
  }

  /** They override a repository's own `core.excludesFile`, so a sandbox gets them only if it has a use for them. */
  ignoreVariables(hasHidePatterns: boolean): Record<string, string> {
    if (!hasHidePatterns && this.#ignored.size === 0) return {}
    return {
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: 'core.excludesFile',
      GIT_CONFIG_VALUE_0: this.#ignoreFileInside,
    }
  }

  close(): void {
    for (const file of [this.#list, this.#ignoreFile]) rmSync(file, { force: true })
  }
}
