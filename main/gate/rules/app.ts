import type { Decision, Policy } from '../decision.ts'
import type { Grant } from '../grant.ts'

export interface AppAction {
  kind: 'app'
  executable: string
}

export function decideApp(_action: AppAction, _policy: Policy, _grants: readonly Grant[]): Decision {
  return { verdict: 'deny', rule: 'No rule allows this.' }
}
