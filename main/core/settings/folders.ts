// From the allowlist's folders as typed to the real folders that they name.
import { realpathSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Folder } from '../../model/confinement.ts'
import type { Allowlist } from '../../model/settings.ts'
import { mergeHide } from '../hide/hide-patterns.ts'
import { expandHome, isInside } from '../host/paths.ts'
import type { ReleasedHide } from './released-hide.ts'

export interface ResolvedFolders {
  folders: Folder[]
  /** By the path as typed: the real path, with the patterns that keep their first reading, or why the entry is not in force. */
  entries: Map<string, { real: string; released: string[] } | { problem: string }>
}

/** @param taskFolders Where clients could write beside the allowlist, by real path. */
export function resolveFolders(
  listed: Allowlist['folders'],
  home: string,
  releasedHide: ReleasedHide = [],
  taskFolders: readonly string[] = [],
): ResolvedFolders {
  const found = listed.map((entry) => {
    const typed = resolve(expandHome(entry.path, home))
    return { ...entry, typed, real: realFolder(typed) }
  })
  const writable = [
    ...found.filter(({ access }) => access === 'write'),
    ...taskFolders.map((path) => ({ typed: path, real: path })),
  ]
  const byPath = new Map<string, Folder>()
  const entries: ResolvedFolders['entries'] = new Map()
  for (const { path, access, hide, typed, real } of found) {
    // An agent could have put that link there, to turn the entry into one for any folder.
    const leavesWritableFolder = writable.some(
      (outer) =>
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
      const spelled = (pattern: string): string[] => spellingsOf(pattern, [typed, real], home)
      const released = releasedHide
        .filter((each) => realFolder(resolve(expandHome(each.path, home))) === real)
        .flatMap(({ patterns }) => patterns)
        .filter((pattern) => found.some((each) => each.real === real && each.hide.includes(pattern)))
      byPath.set(real, {
        path: real,
        access: twin?.access === 'write' ? 'write' : access,
        hide: mergeHide(twin?.hide ?? [], [
          ...hide.flatMap(spelled),
          ...(released.length > 0 && !twin
            ? [{ patterns: released.flatMap(spelled), isReleased: true }]
            : []),
        ]),
      })
      entries.set(path, { real, released })
    }
  }
  return { folders: [...byPath.values()], entries }
}

/**
 * A hide pattern, and what else it must have meant. To git, a pattern that starts with `./` or with the
 * folder's whole path matches nothing, so the user would believe in a protection that is not there.
 * @param roots The folder as typed, and its real path.
 */
export function spellingsOf(pattern: string, roots: readonly string[], home: string): string[] {
  const sign = pattern.startsWith('!') ? '!' : ''
  // Settings are trimmed, which takes the space from a final `\ `.
  const body = pattern.slice(sign.length).replace(/(?<!\\)(\\\\)*\\$/, '$& ')
  const path = expandHome(body, home)
  const root = ['.', ...roots].find((each) => path.startsWith(`${each}/`))
  const rest = root === undefined ? [] : [path === `${root}/` ? '/*' : path.slice(root.length)]
  return [body, ...rest].map((each) => sign + each)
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
