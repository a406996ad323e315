// Where a command would run, and whether confined.
import { realpath } from 'node:fs/promises'
import { isAbsolute, join, relative, resolve } from 'node:path'
import type { Places } from '../../model/confinement.ts'
import type { Policy } from '../../model/decision.ts'
import { errnoOf, Failure, toFailure } from '../../model/failure.ts'
import { repositoryField } from '../files/project.ts'
import type { PlanContext } from '../gate/tool.ts'
import { expandHome, isInside } from '../host/paths.ts'
import type { CommandAction } from '../permissions/command.ts'
import { startingFolder } from '../settings/folders.ts'

export interface CommandPlan extends CommandAction {
  /** `cwd` as the command sees it, where that differs. */
  cwdInside?: string
}

export async function planCommand(
  as: CommandAction['as'],
  input: { command: string; cwd?: string; unconfined?: boolean },
  { client, policy }: PlanContext,
  places: Places,
): Promise<CommandPlan> {
  const confined = !input.unconfined && policy.access !== 'full'
  const plan = { kind: 'command', as, command: input.command, confined } as const
  if (!input.cwd) return { ...plan, cwd: defaultFolder(policy) }

  const expanded = expandHome(input.cwd, policy.home)
  const named = isAbsolute(expanded) ? resolve(expanded) : resolve(defaultFolder(policy), expanded)
  const cwd = await realFolder(confined ? places.hostPathOf(named, client.id, policy.folders) : named, named)
  if (confined && isInside(cwd, policy.tmp)) {
    return { ...plan, cwd, cwdInside: join(places.tmpInside(policy.tmp), relative(policy.tmp, cwd)) }
  }
  return { ...plan, cwd, ...repositoryField(cwd, policy.folders) }
}

async function realFolder(path: string, named: string): Promise<string> {
  try {
    // With the slash, the same call also refuses a file.
    return await realpath(`${path}/`)
  } catch (error) {
    const errno = errnoOf(error) ?? 'unknown error'
    const cause =
      { ENOENT: 'does not exist', ENOTDIR: 'is not a folder' }[errno] ?? `cannot be entered (${errno})`
    throw new Failure(toFailure(error).code, `The working folder ${named} ${cause}. Give another cwd.`)
  }
}

function defaultFolder({ folders }: Policy): string {
  const folder = startingFolder(folders)
  if (folder) return folder.path
  throw new Failure(
    'invalid_input',
    'No folder is allowed yet, so there is no default working folder. Ask for one with request_access, or give an absolute cwd.',
  )
}
