// The files that an agent's command runs, and what a run's sandbox must show of them.
import { existsSync } from 'node:fs'
import { basename, dirname, isAbsolute, join } from 'node:path'
import type { Folder, Mount } from '../../model/confinement.ts'
import { realOrSame } from '../confinement/places.ts'
import { folderOf, isInside } from '../host/paths.ts'
import { CommandFileFinder } from './follow.ts'
import { OwnCode, type OwnCodeContext } from './own-code.ts'
import { type Reference, References } from './references.ts'

/** Through links, shebangs and wrapper scripts, as far as no agent could have chosen them. */
export function filesOfProgram(
  argv: readonly string[],
  env: Readonly<Record<string, string>>,
  allowed: readonly Folder[],
): Reference[] {
  const found = new References(() => true)
  try {
    new CommandFileFinder(found).command(argv, { cwd: '/', env })
  } catch {
    // Nothing is pinned here, so a wrapper that is too involved only leaves the rest out of sight.
  }
  const all = found.list()
  // An agent could turn a file in a writable folder into a link to any other, or have it name any other.
  const isWritable = ({ path, real }: Reference): boolean =>
    [path, realOrSame(dirname(path)), real].some((each) => folderOf(each, allowed)?.access === 'write')
  const first = all.findIndex(isWritable)
  return all.filter(
    (file, index) => first < 0 || index < first || (argv.includes(file.path) && !isWritable(file)),
  )
}

/** @param standIns The run's own folders under home, which must not give way to the user's. */
export function mountsOfProgram(
  files: readonly Reference[],
  standIns: readonly Mount[],
  core: OwnCodeContext,
): Mount[] {
  const mayShow = (folder: string): boolean => {
    const allowed = folderOf(folder, core.settings.guardedFolders)
    // The project around a script may be an allowed folder that this run was not given.
    if (allowed && (allowed.access === 'write' || basename(folder) !== 'node_modules')) return false
    return !standIns.some(({ target }) => isInside(target, folder))
  }
  const code = new OwnCode(core, [], mayShow)
  for (const file of files) code.add(file)
  return [...code.folders, ...code.files].map((target) => ({
    source: realOrSame(target),
    target,
    access: 'read',
  }))
}

/** A link may lead through a folder that the sandbox does not show. A venv's Python is known by its link alone. */
export function asSeenInside(word: string): string {
  return isAbsolute(word) && !existsSync(join(word, '../../pyvenv.cfg')) ? realOrSame(word) : word
}
