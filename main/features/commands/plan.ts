// Turns a call's arguments into the exact command that the gate decides on, and shows it to the user.
import { realpath } from 'node:fs/promises'
import { isAbsolute, join, relative, resolve } from 'node:path'
import { z } from 'zod'
import type { PlanContext, RunContext } from '../../core/gate/tool.ts'
import { abbreviateHome, expandHome, isInside } from '../../core/host/paths.ts'
import { startingFolder } from '../../core/settings/folders.ts'
import type { CommandAction } from '../../model/action.ts'
import type { Places } from '../../model/confinement.ts'
import type { Policy } from '../../model/decision.ts'
import { errnoOf, Failure, toFailure } from '../../model/failure.ts'
import type { Block } from '../../model/request.ts'
import type { Launch } from './task.ts'

const MAX_COMMAND_CHARS = 256 * 1024
const withoutNul = (text: string): boolean => !text.includes('\0')

export const commandField = z
  .string()
  .refine((text) => text.trim() !== '', 'must not be empty')
  .refine(withoutNul, 'must not hold a NUL character')
  .refine((text) => text.length <= MAX_COMMAND_CHARS, `must be at most ${MAX_COMMAND_CHARS} characters`)

export const placeFields = {
  cwd: z.string().refine(withoutNul, 'must not hold a NUL character').optional(),
  unconfined: z.boolean().optional(),
}

export const timeoutField = z.number().min(0).optional()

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
  return { ...plan, cwd }
}

export function launchOf(plan: CommandPlan, { client, confinement }: RunContext): Launch {
  return { client, plan, confinement: plan.confined ? confinement : null }
}

/** Follows "NAME wants to". */
export function summarize(plan: CommandPlan, { policy }: PlanContext): string {
  const verb = { command: 'run', job: 'start', terminal: 'open', run: 'start' }[plan.as]
  const what = `${plan.confined ? 'a' : 'an unconfined'} ${plan.as}`
  return `${verb} ${what} in ${abbreviateHome(plan.cwdInside ?? plan.cwd, policy.home)}`
}

export function previewCommand(plan: CommandPlan, { policy }: PlanContext): Block[] {
  const blocks: Block[] = [{ kind: 'code', label: 'Command', text: plan.command }]
  if (plan.stdin) blocks.push({ kind: 'code', label: 'Standard input', text: plan.stdin })
  const reachesNetwork = policy.network || !plan.confined
  blocks.push({
    kind: 'facts',
    rows: [
      ['Folder', abbreviateHome(plan.cwd, policy.home)],
      ['Confinement', plan.confined ? 'Confined to the allowed folders' : 'Unconfined: no sandbox'],
      [
        'Network',
        reachesNetwork ? 'Reaches the internet and local services' : 'Off, local services included',
      ],
    ],
  })
  if (plan.as === 'terminal') {
    blocks.push({ kind: 'warning', text: 'Allowing a terminal covers whatever is typed into it.' })
  }
  return blocks
}

function defaultFolder({ folders }: Policy): string {
  const folder = startingFolder(folders)
  if (folder) return folder.path
  throw new Failure(
    'invalid_input',
    'No folder is allowed yet, so there is no default working folder. Ask the user to allow one in Drawbridge, or give an absolute cwd.',
  )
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
