import type { Decision, Policy } from '../../model/decision.ts'
import { type Grant, SHORT_GRANT_MS } from '../../model/grant.ts'
import type { Permission } from './permission.ts'

export interface ServerToolAction {
  kind: 'server-tool'
  /** `<server>__<tool>`, or a method in the tool's place, as in `<server>__resources/read`. */
  tool: string
  /** `<server>__<tool>@<digest>`: the rule that allows the tool only as it is defined now. */
  boundRule?: string
  /** What a grant or a rule for a method allows. */
  covers?: string
  /** Why it asks even with Strict off. */
  asksBecause?: string
}

declare module '../../model/action.ts' {
  interface PermissionKinds {
    'server-tool': { action: ServerToolAction; scope: { kind: 'server-tool'; tool: string } }
  }
}

export const serverToolPermission: Permission<'server-tool'> = {
  decide: decideServerTool,
  describeGrant: { 'server-tool': ({ tool }) => `Use ${tool}` },
}

function decideServerTool(action: ServerToolAction, policy: Policy, grants: readonly Grant[]): Decision {
  const { tool, covers = 'This tool, with any arguments', asksBecause } = action
  const entries = [{ list: 'serverTools', value: tool }] as const
  const value = policy.allowlist.serverTools.find((rule) => rule === tool || rule === action.boundRule)
  if (value)
    return { verdict: 'allow', rule: `tool rule "${value}"`, entries: [{ list: 'serverTools', value }] }
  if (!policy.strict && !asksBecause) return { verdict: 'allow', rule: "a server's tool, with Strict off" }
  const grant = grants.find(({ scope }) => scope.kind === 'server-tool' && scope.tool === tool)
  if (grant) return { verdict: 'allow', rule: `grant for ${tool}`, grantId: grant.id }
  return {
    verdict: 'ask',
    rule: asksBecause ?? 'Strict approvals are on, and no rule covers this tool.',
    offers: [
      { choice: 'once', hint: 'This call only.' },
      {
        choice: 'minutes',
        grant: { scope: { kind: 'server-tool', tool }, durationMs: SHORT_GRANT_MS },
        hint: `${covers}.`,
      },
      { choice: 'always', entries, hint: `${covers}, for every client.` },
    ],
  }
}
