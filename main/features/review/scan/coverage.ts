// What a pass leaves out.
import { constants } from 'node:fs'
import { basename, join, relative } from 'node:path'
import { isHiddenBy } from '../../../core/hide/hide-patterns.ts'
import { isInside } from '../../../core/host/paths.ts'
import type { Folder } from '../../../model/confinement.ts'
import type { Platform } from '../../../model/platform.ts'
import type { Limits } from '../limits.ts'
import { type Listed, type ListingAddon, listAll } from './listing.ts'
import type { Rules } from './rules.ts'

/** Where they are ignored, these folders hold only what a tool can fetch or build again. */
const BULKY = /^(node_modules|\.?venv|__pycache__|target|\.next|\.cache|\.(pytest|mypy|ruff)_cache|\.tox)$/
/** The mark by which a cache asks not to be backed up. */
const CACHE_TAG = 'CACHEDIR.TAG'

/** What is never read: Drawbridge's own files, credential stores, and what the allowlist hides. */
export interface Privacy {
  platform: Platform
  paths: readonly string[]
  folders: readonly Folder[]
}

export function isFolder({ mode }: Pick<Listed, 'mode'>): boolean {
  return (mode & constants.S_IFMT) === constants.S_IFDIR
}

/** Gives the test of whether a path is kept from clients. */
export function privateTestOf({
  platform,
  paths,
  folders,
}: Privacy): (path: string, isAFolder: boolean) => boolean {
  const closed = new Set(paths)
  const hiding = folders.filter(({ hide }) => hide.length > 0)
  return (path, isAFolder) => {
    const hides = (folder: Folder): boolean =>
      isInside(path, folder.path) && isHiddenBy(folder.hide, relative(folder.path, path), platform, isAFolder)
    return closed.has(path) || hiding.some(hides)
  }
}

/** Gives the test of why a path is not this project's to read, if it is not. */
export function exclusionsOf(
  privacy: Privacy,
): (path: string, item: Listed) => 'name' | 'private' | 'project' | null {
  const isPrivate = privateTestOf(privacy)
  const projects = new Set(privacy.folders.filter(({ access }) => access === 'write').map(({ path }) => path))
  return (path, item) => {
    if (!item.isNameUtf8) return 'name'
    if (isPrivate(path, isFolder(item))) return 'private'
    return projects.has(path) ? 'project' : null
  }
}

/** A folder that holds `*` in a .gitignore of its own counts as ignored, as a tool's cache often does. */
export function isIgnoredFolder(path: string, outer: Rules): boolean {
  return outer.ignores(path, true) || outer.within(path).ignores(join(path, '.gitignore'), false)
}

/** Whether an ignored folder is a cache, or is too large to keep. It reads no more than the limit. */
export function isBulk(addon: ListingAddon, path: string, limits: Limits): boolean {
  if (BULKY.test(basename(path))) return true
  const folders = [path]
  let [count, bytes] = [0, 0]
  for (const folder of folders) {
    for (const item of listAll(addon, folder)) {
      // A repository is covered wherever it is, and its history does not count.
      if (item.name === '.git') return false
      if (item.name === CACHE_TAG && folder === path) return true
      if (isFolder(item)) folders.push(join(folder, item.name))
      else if (item.size <= limits.ignoredFileBytes) bytes += item.size
      if (++count > limits.ignoredEntries || bytes > limits.ignoredBytes) return true
    }
  }
  return false
}
