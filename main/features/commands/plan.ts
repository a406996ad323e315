import { z } from 'zod'
import type { PlanContext, RunContext } from '../../core/gate/tool.ts'
import { abbreviateHome } from '../../core/host/paths.ts'
import type { CommandPlan } from '../../core/programs/command-plan.ts'
import { newId } from '../../lib/ids.ts'
import type { Block } from '../../model/request.ts'
import type { TaskLaunch } from './task.ts'

const MAX_COMMAND_CHARS = 256 * 1024
const NETWORK_WORDS = {
  open: 'Reaches the internet and local services',
  hosts: 'Each host is decided',
  off: 'Off, local services included',
}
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

export function launchOf(plan: CommandPlan, { client, confinement }: RunContext): TaskLaunch {
  if (!plan.confined) return { client, plan, confinement: null }
  if (!plan.protectedFiles) return { client, plan, confinement }
  const changeable = { id: newId('change'), files: plan.protectedFiles }
  return { client, plan, confinement: { ...confinement, changeable } }
}

/** Follows "NAME wants to". */
export function summarize(plan: CommandPlan, { policy }: PlanContext): string {
  const verb = { command: 'run', job: 'start', terminal: 'open', run: 'start' }[plan.as]
  const what = `${plan.confined ? 'a' : 'an unconfined'} ${plan.as}`
  const changes = plan.protectedFiles ? ' that changes protected files' : ''
  return `${verb} ${what}${changes} in ${abbreviateHome(plan.cwdInside ?? plan.cwd, policy.home)}`
}

export function previewCommand(plan: CommandPlan, { policy }: PlanContext): Block[] {
  const blocks: Block[] = [{ kind: 'code', label: 'Command', text: plan.command }]
  if (plan.stdin) blocks.push({ kind: 'code', label: 'Standard input', text: plan.stdin })
  const confinedNetwork = policy.network ? policy.connections : 'off'
  if (plan.protectedFiles) {
    const text = plan.protectedFiles.map((file) => abbreviateHome(file, policy.home)).join('\n')
    blocks.push({ kind: 'code', label: 'Protected files that it may change', text })
  }
  blocks.push({
    kind: 'facts',
    rows: [
      ['Folder', abbreviateHome(plan.cwd, policy.home)],
      ['Confinement', plan.confined ? 'Confined to the allowed folders' : 'Unconfined: no sandbox'],
      ['Network', NETWORK_WORDS[plan.confined ? confinedNetwork : 'open']],
    ],
  })
  if (plan.as === 'terminal') {
    blocks.push({ kind: 'warning', text: 'Allowing a terminal covers whatever is typed into it.' })
  }
  return blocks
}
