// Takes the protection off the files that the user has let one command change, and keeps it on all the others.
import { dirname, join } from 'node:path'
import { isInside } from '../host/paths.ts'
import { namesIn } from './git-layout.ts'
import { foldersBetween, type Guard, lstatOf, type WantedGuard } from './guards.ts'

/** Whether the guard would keep one of these files from being changed. A hidden file stays hidden. */
export function blocksAny({ kind, path }: WantedGuard, changeable: readonly string[]): boolean {
  return kind === 'read-only' && changeable.some((file) => isInside(file, path))
}

/** A guard's `content` without the changeable files, since a change that the user allowed is no cause for alarm. */
export function unapprovedContentOf(guard: Guard, changeable: readonly string[]): string {
  if (!blocksAny(guard, changeable)) return guard.content
  return remainderOf(guard, changeable)
    .map(({ path }) => lstatOf(path))
    .map((stats) => `${stats?.ino} ${stats?.ctimeMs}`)
    .join()
}

/**
 * What stays read-only of a guard. Git replaces a file by removing it, which takes a writable folder. So where
 * a protected folder holds a changeable file, its other entries are protected one by one.
 */
export function remainderOf(guard: Guard, changeable: readonly string[]): WantedGuard[] {
  if (!blocksAny(guard, changeable)) return [guard]
  const opened = changeable
    .filter((file) => isInside(file, guard.path))
    .flatMap((file) => foldersBetween(dirname(guard.path), file))
  return [...new Set(opened)]
    .flatMap((folder) => namesIn(folder).map((name) => join(folder, name)))
    .filter((path) => !opened.includes(path) && !changeable.includes(path))
    .map((path) => ({ kind: 'read-only', path, within: guard.within }))
}
