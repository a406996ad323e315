// Gives a run a git worktree and a branch of its own, inside the folder that it was started in.
import { join } from 'node:path'
import { capture } from '../../core/processes/capture.ts'
import type { Processes } from '../../core/processes/processes.ts'
import type { Folder } from '../../model/confinement.ts'
import { Failure } from '../../model/failure.ts'

const PLACE = '.worktrees'
const SCRIPT = `set -e
git rev-parse --verify HEAD >/dev/null
mkdir -p ${PLACE}
[ -e ${PLACE}/.gitignore ] || echo '/*' >${PLACE}/.gitignore
git worktree add --quiet -b "$1" "$2"`

/** @param folders What the run's starter may reach. Git is confined to it, since a checkout runs hooks and filters. */
export async function addWorktree(
  processes: Processes,
  { id, cwd, folders }: { id: string; cwd: string; folders: readonly Folder[] },
): Promise<{ folder: string; branch: string }> {
  const [folder, branch] = [join(cwd, PLACE, id), `drawbridge/${id}`]
  const owner = `${id} worktree`
  const { exit, stderr } = await capture(
    (order) =>
      processes.spawn({ ...order, owner, confinement: { folders, network: 'off', privateTmp: true } }),
    ['/bin/sh', '-c', SCRIPT, 'sh', branch, folder],
    { cwd },
  ).finally(() => processes.stopOwner(owner))
  if (exit.code === 0) return { folder, branch }
  throw new Failure(
    'conflict',
    `A worktree needs a writable git repository with a commit in ${cwd}. Git said: ${stderr.trim().slice(-500)}`,
  )
}
