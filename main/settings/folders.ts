// From the allowlist's folders as typed to the real folders that they name.
import { realpathSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Folder } from '../confinement/confinement.ts'
import { expandHome, isInside } from '../paths.ts'
import type { Allowlist } from './schema.ts'

export interface ResolvedFolders {
  folders: Folder[]
  /** By the path as typed: the real path, or why the entry is not in force. */
  entries: Map<string, { real: string } | { problem: string }>
}

export function resolveFolders(listed: Allowlist['folders'], home: string): ResolvedFolders {
  const found = listed.map((entry) => {
    const typed = resolve(expandHome(entry.path, home))
    return { ...entry, typed, real: realFolder(typed) }
  })
  const byPath = new Map<string, Folder>()
  const entries: ResolvedFolders['entries'] = new Map()
  for (const { path, access, hide, typed, real } of found) {
    // An agent could have put that link there, to turn the entry into one for any folder.
    const leavesWritableFolder = found.some(
      (outer) =>
        outer.access === 'write' &&
        outer.real &&
        outer.typed !== typed &&
        real &&
        [outer.typed, outer.real].some((at) => isInside(typed, at)) &&
        !isInside(real, outer.real),
    )
    if (!real) entries.set(path, { problem: 'This folder does not exist.' })
    else if (leavesWritableFolder)
      entries.set(path, { problem: `This is a link that clients could redirect. Allow ${real} instead.` })
    else {
      const twin = byPath.get(real)
      byPath.set(real, {
        path: real,
        access: twin?.access === 'write' ? 'write' : access,
        hide: [...(twin?.hide ?? []), ...hide, ...fromWholePaths(hide, [typed, real], home)],
      })
      entries.set(path, { real })
    }
  }
  return { folders: [...byPath.values()], entries }
}

/** Patterns start at their folder, so one that spells the folder out would hide nothing, and nobody would know. */
function fromWholePaths(patterns: readonly string[], roots: readonly string[], home: string): string[] {
  return patterns.flatMap((pattern) => {
    const path = expandHome(pattern, home).replace(/\/+$/, '')
    const root = roots.find((each) => path.startsWith(`${each}/`))
    return root ? path.slice(root.length) : []
  })
}

export function realFolder(path: string): string | null {
  try {
    return statSync(path).isDirectory() ? realpathSync.native(path) : null
  } catch {
    return null
  }
}

/** Where commands and relative paths start. */
export function startingFolder(folders: readonly Folder[]): Folder | undefined {
  return folders.find(({ access }) => access === 'write') ?? folders[0]
}

/** The innermost folder that holds the path: its access is the one that counts. */
export function folderOf(path: string, folders: readonly Folder[]): Folder | undefined {
  let innermost: Folder | undefined
  for (const folder of folders) {
    if (isInside(path, folder.path) && folder.path.length > (innermost?.path.length ?? 0)) innermost = folder
  }
  return innermost
}
