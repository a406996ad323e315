// Which of the user's folders get a layer in a Linux sandbox.
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { isInside } from '../../host/paths.ts'
import type { SandboxSpec } from '../backend.ts'
import type { Layout } from '../layout-linux.ts'
import { realOrSame } from '../places.ts'
import type { Layer } from './layers.ts'

export function chooseLayers({ paths, fixed, visible, config }: SandboxSpec, layout: Layout): Layer[] {
  const { entries } = layout
  const isShownAsToolchain = (path: string): boolean =>
    entries.some(({ kind, target }) => kind === 'toolchain' && target === path)
  const isInReadOnlyFolder = (path: string): boolean => {
    const entry = layout.over(path)
    return entry?.kind === 'folder' && entry.access === 'read' && realOrSame(path) === path
  }
  const candidates = [
    // What the settings name, such as the folder of the user's own hooks, is no tool's to change.
    ...visible.toolchains.filter((path) => isShownAsToolchain(path) && !config.needs.includes(path)),
    ...visible.packageCaches.filter((path) => layout.over(path)?.kind === 'store'),
    // Git LFS writes there even for `git status`.
    ...visible.repositories.map((path) => join(path, '.git/lfs')).filter(isInReadOnlyFolder),
    ...visible.gitFolders.map(({ path }) => join(path, 'lfs')).filter(isInReadOnlyFolder),
  ]
  // A credential store inside a layer could not be hidden if the user made it later.
  const barred = [...fixed.credentials, ...fixed.own, paths.app]
  return [...new Set(candidates)]
    .map((target) => ({ source: realOrSame(target), target }))
    .filter(({ source, target }) => {
      const overlapsBarred = barred.some((each) => [source, target].some((path) => isInside(each, path)))
      const wouldCover = entries.some((entry) => entry.target !== target && isInside(entry.target, target))
      return isUsersFolder(source) && !overlapsBarred && !isInside(source, paths.app) && !wouldCover
    })
}

/** Another account's folder is read-only outside the sandbox too. */
function isUsersFolder(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false })
  return stats?.isDirectory() === true && stats.uid === process.getuid?.()
}
