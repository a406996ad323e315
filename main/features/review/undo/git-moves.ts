// Keeps an undo from moving back a repository, or a part of one, of which there is no copy. Without a copy, the
// timeline cannot tell whether a client has put a hook or a setting into it.
import { basename, dirname, join } from 'node:path'
import { lstatOf } from '../../../core/confinement/guards.ts'
import { isGitFolder, OBJECT_FOLDERS } from '../git/state.ts'
import { foldersAbove } from '../store/entry.ts'
import type { Objects } from '../store/objects.ts'
import type { PlannedUndo } from './plan.ts'
import type { Move } from './reversal.ts'

/** By either of these names, git takes the folder that holds it for a repository. */
const REPOSITORY_SIGNS = ['.git', 'HEAD']

/** What would have moved stays where it is, so nothing is lost. */
export function withoutGitMoves(
  objects: Objects,
  folder: string,
  { plan, problems }: PlannedUndo,
): PlannedUndo {
  const isGits = (path: string): boolean =>
    basename(path) === '.git' || isGitFolder(objects, objects.find(plan.target, path))
  // Git runs nothing among its objects, and a pack is often too large for a copy.
  const isObjectFolder = (path: string): boolean =>
    OBJECT_FOLDERS.includes(basename(path)) && isGits(dirname(path))
  const holds = (path: string): boolean => !!(objects.find(plan.target, path) ?? lstatOf(join(folder, path)))
  const reachesGit = ({ from, to }: Move): boolean => {
    const nearest = [to, ...foldersAbove(to)].find((path) => isObjectFolder(path) || isGits(path))
    return nearest ? isGits(nearest) : REPOSITORY_SIGNS.some((name) => holds(`${from}/${name}`))
  }

  const staying = new Map(
    plan.moves
      .filter(reachesGit)
      .map(({ from, to }) => [
        to,
        `${join(folder, to)}: A client may have put a hook or a setting for git into it, so it stays at ${from}. Read it, and then move it back yourself.`,
      ]),
  )
  const moves = plan.moves.filter(({ to }) => !staying.has(to))
  const undoes = plan.undoes.filter(([, , path]) => !staying.has(path))
  return { plan: { ...plan, moves, undoes }, problems: new Map([...problems, ...staying]) }
}
