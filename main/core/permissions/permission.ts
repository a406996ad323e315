import type { PermissionKinds } from '../../model/action.ts'
import type { Decision, Policy } from '../../model/decision.ts'
import type { Grant } from '../../model/grant.ts'

/** What a kind of permission brings. server-tool.ts is the smallest example. */
export interface Permission<Kind extends keyof PermissionKinds> {
  /** The rule, with the words and offers of its request. It is pure, and gets the client's own live grants. */
  decide(action: PermissionKinds[Kind]['action'], policy: Policy, grants: readonly Grant[]): Decision
  /**
   * Whether a paired phone may answer its request with "Allow once". A kind that leaves this out can be
   * allowed only at the desk. Whoever ends TLS could swap two such requests, so say yes only to mild ones.
   */
  mayPhoneAllow?(action: PermissionKinds[Kind]['action'], policy: Policy): boolean
  /** What each of its grants allows, in words, for the window, the audit log and the client. */
  describeGrant: { [Scope in PermissionKinds[Kind]['scope'] as Scope['kind']]: (scope: Scope) => string }
}
