// Checks the protected files that a confined command asks to change.
import { resolve } from 'node:path'
import { z } from 'zod'
import { lstatOf } from '../../core/confinement/guards.ts'
import type { PlanContext } from '../../core/gate/tool.ts'
import { expandHome, folderOf } from '../../core/host/paths.ts'
import type { CommandPlan } from '../../core/programs/command-plan.ts'
import type { Places } from '../../model/confinement.ts'
import { Failure } from '../../model/failure.ts'

const MOST_FILES = 200

export const protectedFilesField = z.array(z.string()).optional()

/** The full paths, sorted. None for an unconfined command, from which nothing is protected. */
export function planProtectedFiles(
  names: readonly string[],
  { cwd, confined }: CommandPlan,
  { policy }: PlanContext,
  places: Places,
): Pick<CommandPlan, 'protectedFiles'> {
  if (!confined || names.length === 0) return {}
  if (names.length > MOST_FILES)
    throw new Failure(
      'too_large',
      `protected_files takes at most ${MOST_FILES} paths. Ask the user to run the command.`,
    )
  const files = names.map((name) => resolve(cwd, expandHome(name, policy.home)))
  for (const file of files) {
    if (/\p{Cc}/u.test(file))
      throw new Failure('invalid_input', 'A path in protected_files holds a control character.')
    const refusal = (why: string): Failure => new Failure('denied', `No command may change ${file}: ${why}.`)
    const folder = folderOf(file, policy.folders)
    if (folder?.access !== 'write') throw refusal('it is not in a folder that is allowed for writing')
    if (places.natureToReader(file, policy.folders) !== 'plain') throw refusal('it is hidden')
    if (/\/\.git(\/|$)/i.test(file))
      throw refusal("it is one of git's own files. Changes to git's config and hooks need no request")
    if (places.isOfApp(file)) throw refusal('it is a part of Drawbridge')
    if (lstatOf(file)?.isDirectory()) throw refusal('it is a folder, so name the files in it')
  }
  return { protectedFiles: [...new Set(files)].sort() }
}
