// Which part of an allowed folder can be granted on its own.
import { existsSync } from 'node:fs'
import { join, relative } from 'node:path'
import type { Folder } from '../../model/confinement.ts'
import { folderOf } from '../host/paths.ts'

/** Editors' settings, hooks and packages. Their guards go by a folder above, which a grant would leave out. */
const NO_PROJECT = /^(\..*|node_modules|site-packages)$/i

/**
 * The narrowest folder around `path` that a sandbox can guard as a whole: the outermost repository within the
 * allowed folder, since a repository's hooks can lie anywhere in it. Null outside the writable folders.
 */
export function projectAround(
  path: string,
  folders: readonly Folder[],
): { path: string; isRepository: boolean } | null {
  const allowed = folderOf(path, folders)
  if (allowed?.access !== 'write') return null
  let reached = allowed.path
  for (const name of relative(allowed.path, path).split('/')) {
    if (existsSync(join(reached, '.git')) || NO_PROJECT.test(name)) break
    reached = join(reached, name)
  }
  return { path: reached, isRepository: existsSync(join(reached, '.git')) }
}

/** For a plan: the repository that holds `path`, if that is less than its allowed folder. */
export function repositoryField(path: string, folders: readonly Folder[]): { repository?: string } {
  const project = projectAround(path, folders)
  const isNarrower = project?.isRepository && !folders.some((folder) => folder.path === project.path)
  return isNarrower ? { repository: project.path } : {}
}
