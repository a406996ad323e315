import { relative } from 'node:path'
import type { Folder } from '../../model/confinement.ts'
import { folderOf, isInside } from '../host/paths.ts'
import { hideBelow } from './hide-patterns.ts'

/** `path` as a folder of its own, which hides what the folders above it hide, and then the folders below it. */
export function narrowTo(path: string, folders: readonly Folder[]): Folder[] {
  const holder = folderOf(path, folders)
  if (!holder) return []
  const hide = folders
    .filter((folder) => isInside(path, folder.path))
    .flatMap((folder) => hideBelow(folder.hide, relative(folder.path, path)))
  const below = folders.filter((folder) => folder.path !== path && isInside(folder.path, path))
  return [{ path, access: holder.access, hide }, ...below]
}
