// Works out which files a patch means. Git writes paths from the repository's root, wherever it is run.
import { dirname, join, relative } from 'node:path'
import { lstatOf } from '../../../core/confinement/guards.ts'
import { type ClientFileView, pathInput } from '../../../core/files/client-file-view.ts'
import { isInside } from '../../../core/host/paths.ts'
import type { Touch } from '../../../core/permissions/files.ts'
import { TimeSlicer } from '../../../lib/disk/bytes.ts'
import { Failure } from '../../../model/failure.ts'
import type { FilePatch } from '../text/hunks.ts'

export interface Target {
  from: Touch | null
  to: Touch | null
}

type Naming = (file: FilePatch) => string | null

/** Ways to take two names that are no rename: `x.orig` and `x`, `x` and `x.new`, `old/x` and `new/x`. */
const NAMINGS: Naming[] = [
  ({ to }) => to,
  ({ from }) => from,
  ({ from, to }) => (withoutFirst(from) === withoutFirst(to) ? withoutFirst(to) : to),
]

function withoutFirst(name: string | null): string | null {
  return name?.slice(name.indexOf('/') + 1) ?? null
}

function repositoryOf(folder: string, fileView: ClientFileView): string | undefined {
  for (let above = folder; above !== '/'; above = dirname(above)) {
    if (lstatOf(join(fileView.onHost(above), '.git'))) return above
  }
  return undefined
}

async function targetsFrom(
  base: string,
  naming: Naming,
  files: readonly FilePatch[],
  fileView: ClientFileView,
): Promise<Target[]> {
  const touch = (name: string | null, access: Touch['access'], follow: boolean): Touch | null => {
    if (name === null) return null
    if (!pathInput.safeParse(name).success)
      throw new Failure('invalid_input', 'The patch has a file name that is empty, too long or holds a NUL.')
    return fileView.touch(fileView.spell(name, base), access, follow)
  }
  const targetOf = (file: FilePatch): Target => {
    if (file.from && file.to && file.from !== file.to && !file.relation) {
      const only = touch(naming(file), 'write', true)
      return { from: only, to: only }
    }
    // Deleting or renaming a symlink must not take away the file that it points to.
    const stays = file.from === file.to || file.relation === 'copy'
    return {
      from: touch(file.from, file.relation === 'copy' ? 'read' : 'write', stays),
      to: touch(file.to, 'write', true),
    }
  }
  const pace = new TimeSlicer()
  return Array.fromAsync(files, (file) => pace.step().then(() => targetOf(file)))
}

export async function targetsOf(
  files: readonly FilePatch[],
  cwd: string,
  fileView: ClientFileView,
): Promise<Target[]> {
  const plain = await targetsFrom(cwd, ({ to }) => to, files, fileView)
  // Only what the client may look at unasked can steer the choice.
  const isOpen = (targets: Target[]): boolean =>
    targets.every(({ from, to }) => [from, to].every((touch) => !touch || fileView.isOpen(touch)))
  const fits = (targets: Target[]): boolean =>
    isOpen(targets) && targets.every(({ from }) => !from || lstatOf(from.path))
  if (!isOpen(plain)) return plain

  const root = repositoryOf(cwd, fileView) ?? cwd
  if (files.every(({ from }) => from === null)) {
    const isFromRoot = root !== cwd && files.every(({ to }) => isInside(`/${to}`, `/${relative(root, cwd)}`))
    return isFromRoot ? targetsFrom(root, ({ to }) => to, files, fileView) : plain
  }
  if (fits(plain)) return plain
  for (const base of new Set([cwd, root])) {
    for (const naming of NAMINGS) {
      const targets = await targetsFrom(base, naming, files, fileView)
      if (fits(targets)) return targets
    }
  }
  return plain
}
