// The request for an unconfined command names the code that the command would run, since a client can plant code
// while it is confined and then ask for something as plain as `git push`.
import { lstatSync } from 'node:fs'
import { basename, dirname, join, relative } from 'node:path'
import { realOrSame } from '../../core/confinement/places.ts'
import type { PlanContext, Tool } from '../../core/gate/tool.ts'
import { abbreviateHome, folderOf, isInside } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import type { CommandAction } from '../../core/permissions/command.ts'
import { impliedCode } from '../../core/programs/implied-code.ts'
import type { Reference } from '../../core/programs/references.ts'
import type { Block, ListItem } from '../../model/request.ts'

type Parts = Needs<'processes' | 'writePeriods'>

const LONGEST_SCRIPT = 2000
const CHANGED_AT = new Intl.DateTimeFormat(undefined, { dateStyle: 'short', timeStyle: 'medium' })

export function withImpliedCode(tool: Tool, core: Parts): Tool {
  return {
    ...tool,
    async preview(plan, context) {
      const blocks = (await tool.preview?.(plan, context)) ?? []
      if (plan.kind !== 'command' || plan.confined) return blocks
      return [...blocks, ...(await describeImpliedCode(plan, context, core))]
    },
  }
}

async function describeImpliedCode(
  { command, cwd }: CommandAction,
  context: PlanContext,
  core: Parts,
): Promise<Block[]> {
  const { folders, tmp, home } = context.policy
  const isInProject = (real: string): boolean =>
    folderOf(real, folders) !== undefined || isInside(real, tmp) || isInside(real, cwd)
  const env = await core.processes.environment()
  const { references, hooks, installs, isWhole } = impliedCode(command, { cwd, env }, home, isInProject)

  const items = references.flatMap((reference): ListItem[] => {
    const { path, real, script, isCode } = reference
    const warning = changeOf(reference, context, core)
    const shown = isInside(path, cwd) ? relative(cwd, path) : abbreviateHome(path, home)
    // The system's own programs, and data that no client has touched, would bury the rest.
    if (!script && !hooks.has(path) && !warning && !(isCode && isInProject(real))) return []
    const text = script
      ? `Script "${script.name}" of ${shown}: ${shortened(script.text)}`
      : `${hooks.has(path) ? 'Git hook' : 'File'} ${shown}`
    return [{ text, ...(warning && { warning }) }]
  })
  const flaggedFirst = items.toSorted((a, b) => Number(!a.warning) - Number(!b.warning))
  const warnings = [
    installs && 'It can also run the install scripts of packages, which are not listed.',
    !isWhole && 'It refers to too many files to follow, so it can run code that is not listed.',
  ]
  return [
    ...(items.length > 0
      ? [{ kind: 'list', label: 'It can run, among others', items: flaggedFirst } as const]
      : []),
    ...warnings.flatMap((text): Block[] => (text ? [{ kind: 'warning', text }] : [])),
  ]
}

/** The time is part of the text, so a file that changes again while the request waits makes the call fail. */
function changeOf({ path, real }: Reference, { client, policy }: PlanContext, core: Parts): string | null {
  // A link that leads to an old file may itself be new.
  for (const file of new Set([real, join(realOrSame(dirname(path)), basename(path))])) {
    const time = lstatSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0
    const owners = isInside(file, policy.tmp) ? [client.id] : core.writePeriods.ownersAt(file, time)
    if (owners.length === 0) continue
    const who = owners.includes(client.id) ? client.name : 'A client or server'
    return `${who} may have changed it, ${CHANGED_AT.format(time)}`
  }
  return null
}

function shortened(text: string): string {
  const rest = text.length - LONGEST_SCRIPT
  return rest > 0 ? `${text.slice(0, LONGEST_SCRIPT)}… (${rest} more characters)` : text
}
