// The one decision. It is pure: the same plan, policy and grants always give the same answer.

import type { Action } from '../../model/action.ts'
import type { Confinement } from '../../model/confinement.ts'
import type { Allow, Decision, Policy } from '../../model/decision.ts'
import type { Grant } from '../../model/grant.ts'
import { isInside } from '../host/paths.ts'
import { folderOf } from '../settings/folders.ts'
import { decideApp } from './rules/app.ts'
import { decideCommand } from './rules/command.ts'
import { decideFiles } from './rules/files.ts'
import { decideServerTool } from './rules/server-tool.ts'
import { decideSite } from './rules/site.ts'
import { decideTyping } from './rules/typing.ts'

/** @param grants The client's own live grants. */
export function decide(action: Action, policy: Policy, grants: readonly Grant[]): Decision {
  switch (action.kind) {
    case 'own':
      return { verdict: 'allow', rule: "the client's own" }
    case 'files':
      return decideFiles(action, policy, grants)
    case 'command':
      return decideCommand(action, policy, grants)
    case 'typing':
      return decideTyping(action, policy, grants)
    case 'server-tool':
      return decideServerTool(action, policy, grants)
    case 'site':
      return decideSite(action, policy, grants)
    case 'app':
      return decideApp(action, policy, grants)
  }
}

/** The sandbox in which an allowed action's processes run. */
export function confinementFor(action: Action, policy: Policy, { writesOnly }: Allow): Confinement {
  const folders = policy.folders.map((folder) =>
    writesOnly === undefined || isInside(folder.path, writesOnly)
      ? folder
      : { ...folder, access: 'read' as const },
  )
  if (action.kind === 'command' && !folderOf(action.cwd, folders) && !isInside(action.cwd, policy.tmp)) {
    folders.push({ path: action.cwd, access: 'read', hide: [] })
  }
  return { folders, network: policy.network }
}
