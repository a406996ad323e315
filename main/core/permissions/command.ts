import { digest } from '../../lib/digest.ts'
import type { Decision, Offer, Policy } from '../../model/decision.ts'
import { type Grant, type GrantScope, SHORT_GRANT_MS } from '../../model/grant.ts'
import { abbreviateHome, folderOf, isInside } from '../host/paths.ts'
import { matchRules, needsExactRule, proposeRules, warningFor } from './command-rules.ts'
import { exactRulesFor } from './exact-rules.ts'
import { allowFolderOffers, entryOf, folderGrantOffers, underFolderGrant } from './folder-grant.ts'
import type { Permission } from './permission.ts'

export interface CommandAction {
  kind: 'command'
  as: 'command' | 'job' | 'terminal' | 'run'
  command: string
  /** A real path. */
  cwd: string
  /** The repository that `cwd` is in, if that is less than its allowed folder. */
  repository?: string
  confined: boolean
  stdin?: string
  /** Files that execute later, which this confined command asks to change. */
  protectedFiles?: readonly string[]
}

/** This exact command in this folder. `input` is the digest of its standard input, if it has any. */
type CommandScope = {
  kind: 'command'
  command: string
  cwd: string
  input: string | null
  network: boolean
  byHost?: true
}

declare module '../../model/action.ts' {
  interface PermissionKinds {
    command: { action: CommandAction; scope: CommandScope }
  }
}

export const commandPermission: Permission<'command'> = {
  decide: decideCommand,
  // A terminal or a run goes on to do what its request does not show.
  mayPhoneAllow: ({ as, confined, protectedFiles, cwd }, { folders, tmp }) =>
    (as === 'command' || as === 'job') &&
    confined &&
    !protectedFiles &&
    (folderOf(cwd, folders) !== undefined || isInside(cwd, tmp)),
  describeGrant: {
    command: ({ command, cwd, input, network }) =>
      `Run ${command} in ${cwd}${input ? ', with the same input' : ''}${network ? '' : ', without the network'}`,
  },
}

export const UNCONFINED_WARNING = 'Unconfined: this runs outside the sandbox, and can do whatever you can.'

const ONCE: Record<CommandAction['as'], string> = {
  command: 'This command only.',
  job: 'This job only.',
  terminal: 'This terminal, and whatever is typed into it for 15 minutes.',
  run: 'This run until its deadline, and messages to it for 15 minutes.',
}

function decideCommand(action: CommandAction, policy: Policy, grants: readonly Grant[]): Decision {
  const { command, cwd } = action
  const isInTmp = isInside(cwd, policy.tmp)
  if (!isInTmp && policy.own.some((own) => isInside(cwd, own))) {
    return { verdict: 'deny', rule: `${cwd} is one of Drawbridge's own folders, which no client may use.` }
  }
  if (!action.confined) return decideUnconfined(action, policy)

  const folder = folderOf(cwd, policy.folders)
  if (action.protectedFiles) return decideProtected(folder !== undefined || isInTmp)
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
  const scope = scopeOf(action, policy)
  if (isRepeatable) {
    const value = exactRulesFor(action, policy.home).find((rule) =>
      policy.allowlist.exactCommands.includes(rule),
    )
    if (value) {
      const rule = `exact rule ${quoted([value])}`
      return { verdict: 'allow', rule, entries: [...entries, { list: 'exactCommands', value }] }
    }
    const grant = grants.find((grant) => covers(grant.scope, scope))
    if (grant) return { verdict: 'allow', rule: 'grant for this command', grantId: grant.id, entries }
  }

  const offers: Offer[] = [{ choice: 'once', hint: ONCE[action.as] }]
  if (isRepeatable) {
    offers.push({
      choice: 'minutes',
      grant: { scope, durationMs: SHORT_GRANT_MS },
      hint: `This exact command${action.stdin ? ' with this input' : ''}, in this folder.`,
    })
  }
  if (folder?.access === 'write') offers.push(...folderGrantOffers(folder, action.repository, policy))
  if (isRepeatable) offers.push(...ruleOffers(action, policy))
  return { verdict: 'ask', rule: 'Strict approvals are on, and no rule covers this.', offers }
}

/** All that the request for a command shows. */
function scopeOf({ command, cwd, stdin }: CommandAction, { network, connections }: Policy): CommandScope {
  const input = stdin ? digest(stdin) : null
  return { kind: 'command', command, cwd, input, network, ...(connections === 'hosts' && { byHost: true }) }
}

function covers(granted: GrantScope, wanted: CommandScope): boolean {
  return (
    granted.kind === 'command' &&
    granted.command === wanted.command &&
    granted.cwd === wanted.cwd &&
    granted.input === wanted.input &&
    (!wanted.network || (granted.network && (!granted.byHost || wanted.byHost === true)))
  )
}

/** No rule or grant covers this, and none is offered, because the same command can write other content next time. */
function decideProtected(isInAllowedFolder: boolean): Decision {
  if (!isInAllowedFolder)
    return { verdict: 'deny', rule: 'A command with protected_files needs a cwd in an allowed folder.' }
  return {
    verdict: 'ask',
    rule: 'It asks to change files that execute later.',
    warning:
      'This command can write anything to these files, and what they hold later runs as you, outside the sandbox.',
    offers: [{ choice: 'once', hint: 'This command only. It stays confined.' }],
  }
}

function decideUnconfined(action: CommandAction, policy: Policy): Decision {
  const value = action.command.trim()
  const entries = [{ list: 'unconfinedCommands', value }] as const
  // Only there, since `git push` in another folder is another act.
  // A rule cannot hold the standard input, which is the whole program for `python3 -`.
  const canHaveRule =
    !policy.strict &&
    action.as !== 'terminal' &&
    !action.stdin &&
    folderOf(action.cwd, policy.folders) !== undefined
  if (!policy.strict && policy.access === 'full')
    return { verdict: 'allow', rule: 'full access, with Strict off' }
  if (canHaveRule && policy.allowlist.unconfinedCommands.includes(value)) {
    return { verdict: 'allow', rule: `exact rule ${quoted([value])}`, entries }
  }
  const always: Offer = {
    choice: 'always',
    entries,
    hint: 'An exact rule: this command, unconfined, in any allowed folder, for every client while Strict is off.',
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
      rule: `${shown} is outside the allowed folders. Use a folder that bridge_status lists, or ask for one with request_access.`,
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

function ruleOffers(action: CommandAction, policy: Policy): Offer[] {
  const { command, cwd, stdin } = action
  // No rule can hold the input that the request shows.
  if (stdin) return []
  const rules = proposeRules(command, policy.allowlist.commands)
  if (rules.length === 0) return []
  if (needsExactRule(command, policy.allowlist.commands)) {
    const [value] = exactRulesFor(action, policy.home)
    if (!value || isInside(cwd, policy.tmp)) return []
    const hint = 'An exact rule: only this command, only in this folder, for every client.'
    return [{ choice: 'always', entries: [{ list: 'exactCommands', value }], hint }]
  }
  return [
    {
      choice: 'always',
      entries: rules.map((value) => ({ list: 'commands', value })),
      hint: `A prefix rule: confined commands that start with ${quoted(rules)}, with any further arguments or input, in any allowed folder, for every client.`,
      warning: rules.map(warningFor).find((warning) => warning !== null),
    },
  ]
}

function quoted(rules: readonly string[]): string {
  return rules.map((rule) => `"${rule}"`).join(', ')
}
