// Fetching, pushing and signing as the user. Strict changes nothing here: without a rule or a grant, each asks.
// Git over SSH and signing are actions of this kind. Git over HTTPS uses a credential, whose rule calls these.
import type { Allow, Ask, Decision, Offer, Policy } from '../../model/decision.ts'
import { matchesRepository, parseGitRule, type RepositoryRight } from '../../model/git-rule.ts'
import { type Grant, SHORT_GRANT_MS } from '../../model/grant.ts'
import type { PushUse } from '../../model/push.ts'
import type { Permission } from './permission.ts'

/** A repository is spelled by `repositoryName`. A digest stands for all that is sent or signed. */
export type GitUse =
  /** `isForPush`: the reading that a push needs, from which the client gets only the list of refs. */
  | { kind: 'fetch'; repository: string; isForPush?: boolean }
  /** A push with any concern, such as that it forces, always asks. */
  | PushUse
  /** A commit or tag does not say which repository it is for, so the right to sign names none. */
  | { kind: 'sign'; digest: string }

export interface GitAction {
  kind: 'git'
  use: GitUse
}

/** `repositories` covers git's own protocol, over SSH or with whichever credential is for the host. */
export type GitScope =
  | {
      kind: 'repositories'
      repositories: readonly string[]
      right: RepositoryRight
      /** Narrows `fetch` to the reading that a push needs. */
      onlyForPush?: true
    }
  | { kind: 'signing' }

declare module '../../model/action.ts' {
  interface PermissionKinds {
    git: { action: GitAction; scope: GitScope }
  }
}

/** One fetch can be several connections, so "Allow once" has to outlast the first. */
const ONE_FETCH_MS = 60_000

const ONCE_FOR_PUSH =
  'Listing this repository’s branches and tags for a push, for one minute. The push itself asks next.'

const WORDS = {
  fetch: {
    rule: 'No rule or grant covers fetching from this repository.',
    once: 'Fetches from this repository that start within a minute.',
    more: 'Fetches from this repository',
  },
  push: {
    rule: 'No rule or grant covers pushing to this repository.',
    once: 'This push only.',
    more: 'Pushes to this repository that add tags, or add commits to other branches than the default',
  },
  sign: {
    rule: 'No rule or grant covers signing in your name.',
    once: 'This signature only.',
    more: 'Signing commits and tags in your name, in any repository',
  },
}

export const gitPermission: Permission<'git'> = {
  decide: decideGit,
  mayPhoneAllow: ({ use }, { connections }) => connections !== 'off' && isPartOfMildPush(use),
  describeGrant: {
    repositories: ({ repositories, right, onlyForPush }) => {
      const verb = right === 'push' ? 'Fetch from and push to' : 'Fetch from'
      return `${onlyForPush ? 'Prepare a push to' : verb} ${repositories.join(', ')}`
    },
    signing: () => 'Sign commits and tags in your name',
  },
}

export function decideGit({ use }: GitAction, policy: Policy, grants: readonly Grant[]): Decision {
  if (use.kind === 'push' && use.concerns.length > 0) {
    const offers: Offer[] = [{ choice: 'once', hint: WORDS.push.once }]
    return { verdict: 'ask', rule: 'Such a push always asks.', warning: use.concerns.join(' '), offers }
  }
  // The broker connects from outside the sandbox, so a rule for every client would be a way out for one
  // that has no network. A run has connections although its `shell_exec` has none, so the rules hold for it.
  const takesRules = policy.connections !== 'off' || use.kind === 'sign'
  return (takesRules ? underRule(use, policy) : undefined) ?? underGrant(use, grants) ?? ask(use, takesRules)
}

/** For the request that starts a run, since the run then acts under these rules without asking. */
export function gitRuleRows({ allowlist }: Policy): [string, string][] {
  return allowlist.git.length > 0 ? [['Git', `Your allowlist has ${allowlist.git.join(', ')}.`]] : []
}

/** Whether it is the reading with which every push starts, or a push that only adds commits. */
export function isPartOfMildPush(use: GitUse): boolean {
  return use.kind === 'fetch' ? use.isForPush === true : use.kind === 'push' && onlyAddsCommits(use)
}

/** Whether the push does nothing but add commits to branches other than the default. */
function onlyAddsCommits({ concerns, contents: { updates, updateCount } }: PushUse): boolean {
  return (
    concerns.length === 0 &&
    updates.length === updateCount &&
    updates.every(({ ref, effect }) => ref.startsWith('refs/heads/') && ['creates', 'adds'].includes(effect))
  )
}

function underRule(use: GitUse, policy: Policy): Allow | undefined {
  const value = policy.allowlist.git.find((typed) => {
    const rule = parseGitRule(typed)
    if ('problem' in rule) return false
    return rule.right === 'sign' ? use.kind === 'sign' : covers(rule.right, [rule.repository], use)
  })
  return value
    ? { verdict: 'allow', rule: `git rule "${value}"`, entries: [{ list: 'git', value }] }
    : undefined
}

function underGrant(use: GitUse, grants: readonly Grant[]): Allow | undefined {
  const isForPush = use.kind === 'fetch' && use.isForPush
  const grant = grants.find(({ scope }) =>
    scope.kind === 'repositories'
      ? covers(scope.right, scope.repositories, use) && (!scope.onlyForPush || isForPush)
      : scope.kind === 'signing' && use.kind === 'sign',
  )
  const subject = use.kind === 'sign' ? 'signing' : use.repository
  return grant && { verdict: 'allow', rule: `grant for ${subject}`, grantId: grant.id }
}

function covers(right: RepositoryRight, patterns: readonly string[], use: GitUse): boolean {
  if (use.kind !== 'fetch' && use.kind !== right) return false
  return patterns.some((pattern) => matchesRepository(pattern, use.repository))
}

/** A phone can give this for a push, so it must not then let the client download the repository. */
function oneFetch({ repository, isForPush }: Extract<GitUse, { kind: 'fetch' }>): Offer {
  const scope: GitScope = { kind: 'repositories', repositories: [repository], right: 'fetch' }
  if (isForPush) scope.onlyForPush = true
  const hint = isForPush ? ONCE_FOR_PUSH : WORDS.fetch.once
  return { choice: 'once', grant: { scope, durationMs: ONE_FETCH_MS }, hint }
}

function ask(use: GitUse, takesRules: boolean): Ask {
  const words = WORDS[use.kind]
  const offers: Offer[] = [{ choice: 'once', hint: words.once }]
  const asked: Ask = { verdict: 'ask', rule: words.rule, offers }
  if (!takesRules) asked.warning = 'This client has no network of its own, and this would reach a server.'
  // The client chose the path, and a star in it must not turn an answer about one repository into one about many.
  if (use.kind !== 'sign' && use.repository.includes('*')) return asked

  const scope: GitScope =
    use.kind === 'sign'
      ? { kind: 'signing' }
      : { kind: 'repositories', repositories: [use.repository], right: use.kind }
  if (use.kind === 'fetch') offers[0] = oneFetch(use)
  offers.push({ choice: 'minutes', grant: { scope, durationMs: SHORT_GRANT_MS }, hint: `${words.more}.` })
  const value = use.kind === 'sign' ? 'sign' : `${use.kind} ${use.repository}`
  const rule = parseGitRule(value)
  const readsBack = use.kind === 'sign' || ('repository' in rule && rule.repository === use.repository)
  if (takesRules && readsBack)
    offers.push({
      choice: 'always',
      entries: [{ list: 'git', value }],
      hint: `${words.more}, for every client.`,
    })
  return asked
}
