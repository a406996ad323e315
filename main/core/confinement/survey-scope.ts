// Decides, by names alone, which folders a survey enters and what it wants guarded in each.

import type { Dirent } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Hide } from '../../model/confinement.ts'
import type { Platform } from '../../model/platform.ts'
import { isHiddenBy, listsOf } from '../hide/hide-patterns.ts'
import { isInside } from '../host/paths.ts'
import type { HooksPaths } from './git-layout.ts'
import { codeIn, codeInGitFolder, separateGitFolderOf, type WantedGuard } from './guards.ts'

const KERNEL_FOLDERS = new Set(['/proc', '/sys', '/dev', '/run'])
/** What tools fill with thousands of folders. These are searched last, so they get the watches that are left. */
const BULKY = /(^|\/)(node_modules|\.git|\.?venv|__pycache__|target|\.next|\.cache|\.local|Library)(\/|$)/
/** Packages ship editor settings and hooks by mistake, and npm or pip could not replace a package with a mount in it. */
const IN_PACKAGES = /(^|\/)(node_modules|site-packages)(\/|$)/
const IN_GIT_FOLDER = /(^|\/)\.git(\/|$)/
/** A pattern such as `logs/` or `secret*` is not meant for the reflog or a branch, and would break git. */
const GIT_NEEDS = /(^|\/)\.git\/(objects|refs|logs|modules|worktrees|lfs|config|index|HEAD|packed-refs)(\/|$)/

export interface ScopeOptions {
  platform: Platform
  root: string
  hide: Hide
  /** Whether to look for files that execute later, and how: `git` is for a git folder on its own. */
  code: 'project' | 'git' | 'none'
  /** Paths below the root that are guarded by name. */
  fixed: readonly WantedGuard[]
  hooksPaths: HooksPaths
}

export class SurveyScope {
  readonly hasPatterns: boolean
  readonly #options: ScopeOptions
  readonly #patternsForGit: Hide
  readonly #notEntered: Set<string>

  constructor(options: ScopeOptions) {
    this.#options = options
    this.hasPatterns = options.hide.length > 0
    this.#patternsForGit = listsOf(options.hide)
      .map((list) => ({ ...list, patterns: list.patterns.filter((pattern) => pattern.includes('.git/')) }))
      .filter(({ patterns }) => patterns.length > 0)
    // A read-only folder holds nothing more to protect, but may hold something to hide.
    const covered = options.fixed.filter(({ kind }) => kind === 'hidden' || !this.hasPatterns)
    this.#notEntered = new Set([...KERNEL_FOLDERS, ...covered.map(({ path }) => path)])
  }

  isBulky(folder: string): boolean {
    return BULKY.test(this.#fromRoot(folder))
  }

  hides(path: string, isFolder: boolean): boolean {
    if (!this.hasPatterns) return false
    const inner = this.#fromRoot(path)
    const hide = GIT_NEEDS.test(inner) ? this.#patternsForGit : this.#options.hide
    return isHiddenBy(hide, inner, this.#options.platform, isFolder)
  }

  /** @param folder One that is not hidden. */
  enters(folder: string): boolean {
    if (this.#notEntered.has(folder)) return false
    const inner = this.#fromRoot(folder)
    if (this.hasPatterns) return this.#patternsForGit.length > 0 || !GIT_NEEDS.test(inner)
    return this.#options.code === 'project' && !IN_PACKAGES.test(inner) && !IN_GIT_FOLDER.test(inner)
  }

  /** What is guarded for any reason but a hide pattern. */
  wantedIn(folder: string, entries: readonly Dirent[]): WantedGuard[] {
    const { root, code, fixed, hooksPaths } = this.#options
    if (code === 'git') return codeInGitFolder(root, root)
    const inner = this.#fromRoot(folder)
    const isExempt = IN_PACKAGES.test(inner) && !entries.some(({ name }) => name === '.git')
    const holdsCode = code === 'project' && entries.length > 0 && !isExempt
    // A link can lead out of its project, and the folders on the way to its target must be pinned too.
    const found = (holdsCode ? codeIn(folder, entries, hooksPaths) : []).map((each) =>
      isInside(each.path, folder) ? each : { ...each, within: root },
    )
    const hasGitFile = holdsCode && entries.some((entry) => entry.name === '.git' && !entry.isDirectory())
    return [...(folder === root ? fixed : []), ...found, ...(hasGitFile ? this.#separateCodeOf(folder) : [])]
  }

  #separateCodeOf(project: string): WantedGuard[] {
    const { root } = this.#options
    const gitFolder = separateGitFolderOf(project)
    if (!gitFolder || !isInside(gitFolder, root)) return []
    return codeInGitFolder(gitFolder, gitFolder === root ? root : dirname(gitFolder))
  }

  #fromRoot(path: string): string {
    return path.slice(join(this.#options.root, '/').length)
  }
}
