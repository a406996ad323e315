import type { Decision, Policy } from '../decision.ts'
import type { Grant } from '../grant.ts'

export interface SiteAction {
  kind: 'site'
  url: string
}

export function decideSite(_action: SiteAction, _policy: Policy, _grants: readonly Grant[]): Decision {
  return { verdict: 'deny', rule: 'No rule allows this.' }
}
