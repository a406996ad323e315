// Which of the files that a survey guards are held, and in which format.
import { basename, dirname, join, relative } from 'node:path'
import type { Guard } from '../guards.ts'
import { configFormat, worktreeConfigFormat } from './config-format.ts'
import { commonFolderFormat, type HeldFile, hooksFormat } from './file-formats.ts'
import type { Format } from './formats.ts'
import type { Values } from './git-config.ts'

export type Item = Values | HeldFile

/** Husky generates its hooks in this folder, which git does not track. */
const HUSKY_HOOKS = '.husky/_'
const IN_GIT_FOLDER = /^(worktrees\/[^/]+\/)?(modules\/.+\/)?(config|config\.worktree|commondir|hooks)$/

const FORMATS: Record<string, Format<Item>> = {
  config: configFormat,
  'config.worktree': worktreeConfigFormat,
  commondir: commonFolderFormat,
}

/** A file or folder of a repository whose changes are held. */
export interface Part {
  path: string
  gitFolder: string
  /** The folder under which the window shows its changes. Submodules share their top repository's. */
  project: string
  /** The folders between this one and `path` are pinned. */
  within: string
}

export function formatOf(path: string): Format<Item> {
  return FORMATS[basename(path)] ?? hooksFormat
}

/** Git refuses an empty `commondir`, so there is no harmless real file for a copy to cover. */
export function canHaveCopy(path: string): boolean {
  return basename(path) !== 'commondir'
}

export function isHuskyHooks(path: string): boolean {
  return path.endsWith(`/${HUSKY_HOOKS}`)
}

export function partGuardedBy({ kind, path, within, gitFolder }: Guard): Part | null {
  if (kind !== 'read-only') return null
  const top = gitFolder ?? join(within, '.git')
  const project = top.replace(/\/\.git(\/.*)?$/, '')
  if (IN_GIT_FOLDER.test(relative(top, path))) return { path, gitFolder: dirname(path), project, within }
  const husky = join(within, HUSKY_HOOKS)
  return path === husky || path === dirname(husky) ? { path: husky, gitFolder: top, project, within } : null
}
