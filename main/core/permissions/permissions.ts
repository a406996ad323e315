// Every kind of permission, and the one decision. The compiler refuses this table while a kind is missing.

import type { Action, PermissionKinds } from '../../model/action.ts'
import type { Confinement } from '../../model/confinement.ts'
import type { Allow, Decision, Policy } from '../../model/decision.ts'
import type { Grant, GrantScope } from '../../model/grant.ts'
import { APP_IN_TASK_MINUTES, type TaskLine } from '../../model/task.ts'
import { narrowTo } from '../hide/narrow-to.ts'
import { abbreviateHome, folderOf, isInside } from '../host/paths.ts'
import { appPermission } from './app.ts'
import { commandPermission } from './command.ts'
import { connectionPermission } from './connection.ts'
import { credentialPermission } from './credential.ts'
import { filesPermission } from './files.ts'
import { gitPermission } from './git.ts'
import type { Permission } from './permission.ts'
import { serverToolPermission } from './server-tool.ts'
import { sitePermission } from './site.ts'
import { taskPermission } from './task.ts'
import { typingPermission } from './typing.ts'

const PERMISSIONS: { [Kind in keyof PermissionKinds]: Permission<Kind> } = {
  own: { decide: () => ({ verdict: 'allow', rule: "the client's own" }), describeGrant: {} },
  files: filesPermission,
  command: commandPermission,
  connection: connectionPermission,
  credential: credentialPermission,
  typing: typingPermission,
  'server-tool': serverToolPermission,
  site: sitePermission,
  app: appPermission,
  git: gitPermission,
  task: taskPermission,
}

const GRANT_WORDING: Record<GrantScope['kind'], (scope: GrantScope) => string> = Object.assign(
  {},
  ...Object.values(PERMISSIONS).map(({ describeGrant }) => describeGrant),
)

/** The same action, policy and grants always give the same answer. `grants` are the client's own live grants. */
export function decide<Kind extends keyof PermissionKinds>(
  action: PermissionKinds[Kind]['action'] & { kind: Kind },
  policy: Policy,
  grants: readonly Grant[],
): Decision {
  return PERMISSIONS[action.kind as Kind].decide(action, policy, grants)
}

export function mayPhoneAllow<Kind extends keyof PermissionKinds>(
  action: PermissionKinds[Kind]['action'] & { kind: Kind },
  policy: Policy,
): boolean {
  return PERMISSIONS[action.kind as Kind].mayPhoneAllow?.(action, policy) ?? false
}

export function describeScope(scope: GrantScope): string {
  return GRANT_WORDING[scope.kind](scope)
}

/** A line of a task in words, for its card and its client. */
export function describeLine({ scope }: TaskLine, home: string): string {
  if (scope.kind === 'folder') return describeScope({ ...scope, path: abbreviateHome(scope.path, home) })
  const limit = scope.kind === 'app' ? `, for ${APP_IN_TASK_MINUTES} minutes from its first use` : ''
  return describeScope(scope) + limit
}

/** The sandbox in which an allowed action's processes run. */
export function confinementFor(action: Action, policy: Policy, { writesOnly }: Allow): Confinement {
  // A grant for one repository makes that repository a writable folder of its own, inside a read-only one.
  const [granted] = writesOnly === undefined ? [] : narrowTo(writesOnly, policy.folders)
  const isListed = policy.folders.some(({ path }) => path === writesOnly)
  const folders = [...policy.folders, ...(granted && !isListed ? [granted] : [])].map((folder) =>
    writesOnly === undefined || isInside(folder.path, writesOnly)
      ? folder
      : { ...folder, access: 'read' as const },
  )
  if (action.kind === 'command' && !folderOf(action.cwd, folders) && !isInside(action.cwd, policy.tmp)) {
    folders.push({ path: action.cwd, access: 'read', hide: [] })
  }
  return { folders, network: policy.network ? policy.connections : 'off' }
}
