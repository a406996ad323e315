import { abbreviateHome, isInside } from '../../paths.ts'
import { folderOf } from '../../settings/folders.ts'
import type { CommandAction } from '../action.ts'
import { matchRules, proposeRules, warningFor } from '../command-rules.ts'
import type { Decision, Offer, Policy } from '../decision.ts'
import { type Grant, SHORT_GRANT_MS } from '../grant.ts'
import { allowFolderOffers, entryOf, folderGrantOffer, underFolderGrant } from './folder-grant.ts'

export const UNCONFINED_WARNING = 'Unconfined: this runs outside the sandbox, and can do whatever you can.'

const ONCE: Record<CommandAction['as'], string> = {
  command: 'This command only.',
  job: 'This job only.',
  terminal: 'This terminal, and whatever is typed into it for 15 minutes.',
  run: 'This run until its deadline, and messages to it for 15 minutes.',
}

export function decideCommand(action: CommandAction, policy: Policy, grants: readonly Grant[]): Decision {
  const { command, cwd } = action
  const isInTmp = isInside(cwd, policy.tmp)
  if (!isInTmp && policy.own.some((own) => isInside(cwd, own))) {
    return { verdict: 'deny', rule: `${cwd} is one of Drawbridge's own folders, which no client may use.` }
  }
  if (!action.confined) return decideUnconfined(action, policy)

  const folder = folderOf(cwd, policy.folders)
  if (!folder && !isInTmp) return decideOutside(action, policy)
  const entries = folder ? [entryOf(folder)] : []
  if (!policy.strict) return { verdict: 'allow', rule: 'confined, with Strict off', entries }

  const granted = underFolderGrant(cwd, policy, grants)
  if (granted) return { ...granted, entries }
  const rules = matchRules(command, policy.allowlist.commands)
  if (rules) {
    const used = rules.map((value) => ({ list: 'commands', value }) as const)
    return { verdict: 'allow', rule: `command rule ${quoted(rules)}`, entries: [...entries, ...used] }
  }
  const isRepeatable = action.as === 'command' || action.as === 'job'
  const grant =
    isRepeatable &&
    grants.find(({ scope }) => scope.kind === 'command' && scope.command === command && scope.cwd === cwd)
  if (grant) return { verdict: 'allow', rule: 'grant for this command', grantId: grant.id, entries }

  const offers: Offer[] = [{ choice: 'once', hint: ONCE[action.as] }]
  if (isRepeatable) {
    const scope = { kind: 'command', command, cwd } as const
    offers.push({
      choice: 'minutes',
      grant: { scope, durationMs: SHORT_GRANT_MS },
      hint: 'This exact command, in this folder.',
    })
  }
  if (folder?.access === 'write') offers.push(folderGrantOffer(folder, policy))
  if (isRepeatable) offers.push(...ruleOffers(command, policy))
  return { verdict: 'ask', rule: 'Strict approvals are on, and no rule covers this.', offers }
}

function decideUnconfined(action: CommandAction, policy: Policy): Decision {
  const value = action.command.trim()
  const entries = [{ list: 'unconfinedCommands', value }] as const
  // Only there, since `git push` in another folder is another act.
  const canHaveRule =
    !policy.strict && action.as !== 'terminal' && folderOf(action.cwd, policy.folders) !== undefined
  if (!policy.strict && policy.access === 'full')
    return { verdict: 'allow', rule: 'full access, with Strict off' }
  if (canHaveRule && policy.allowlist.unconfinedCommands.includes(value)) {
    return { verdict: 'allow', rule: `exact rule ${quoted([value])}`, entries }
  }
  const always: Offer = {
    choice: 'always',
    entries,
    hint: 'This exact command, unconfined, in any allowed folder while Strict is off.',
    warning: 'If it runs files that a client can change, this rule is a way out of the sandbox.',
  }
  return {
    verdict: 'ask',
    rule: policy.strict
      ? 'Under Strict approvals, an unconfined command always asks.'
      : 'It asks to run outside the sandbox.',
    warning: UNCONFINED_WARNING,
    offers: [{ choice: 'once', hint: ONCE[action.as] }, ...(canHaveRule ? [always] : [])],
  }
}

function decideOutside({ cwd, as }: CommandAction, policy: Policy): Decision {
  const shown = abbreviateHome(cwd, policy.home)
  if (isInside(policy.home, cwd) || as === 'run') {
    return {
      verdict: 'deny',
      rule: `${shown} is outside the allowed folders. Use a folder that bridge_status lists, or ask the user to allow one.`,
    }
  }
  return {
    verdict: 'ask',
    rule: `${shown} is outside the allowed folders.`,
    offers: [
      { choice: 'once', hint: `This one can also read ${shown}.` },
      ...allowFolderOffers(cwd, 'write', policy),
    ],
  }
}

function ruleOffers(command: string, policy: Policy): Offer[] {
  const rules = proposeRules(command, policy.allowlist.commands)
  if (rules.length === 0) return []
  return [
    {
      choice: 'always',
      entries: rules.map((value) => ({ list: 'commands', value })),
      hint: `Confined commands that start with ${quoted(rules)}, for every client.`,
      warning: rules.map(warningFor).find((warning) => warning !== null),
    },
  ]
}

function quoted(rules: readonly string[]): string {
  return rules.map((rule) => `"${rule}"`).join(', ')
}
