import type { PermissionKinds } from '../../model/action.ts'
import type { Decision, Policy } from '../../model/decision.ts'
import type { Grant } from '../../model/grant.ts'

/** What a kind of permission brings. server-tool.ts is the smallest example. */
export interface Permission<Kind extends keyof PermissionKinds> {
  /** The rule, with the words and offers of its request. It is pure, and gets the client's own live grants. */
  decide(action: PermissionKinds[Kind]['action'], policy: Policy, grants: readonly Grant[]): Decision
  /** What each of its grants allows, in words, for the window, the audit log and the client. */
  describeGrant: { [Scope in PermissionKinds[Kind]['scope'] as Scope['kind']]: (scope: Scope) => string }
}
