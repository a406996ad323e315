// The use of a credential in one HTTP request. Strict changes nothing here: without a rule or a grant, it asks.
import {
  type ClientCredential,
  credentialNamed,
  includesRight,
  patternCovering,
  type Right,
} from '../../model/credential.ts'
import type { Allow, Ask, Decision, Offer, Policy } from '../../model/decision.ts'
import { type Grant, SHORT_GRANT_MS } from '../../model/grant.ts'
import { decideGit, type GitUse, isPartOfMildPush } from './git.ts'
import type { Permission } from './permission.ts'

export type CredentialUse =
  /** GET or HEAD. It names no path, so that the many downloads of one install make one request. */
  | { kind: 'read' }
  | Exclude<GitUse, { kind: 'sign' }>
  /** Every other method. `digest` stands for the query and the body. */
  | { kind: 'write'; method: string; path: string; digest: string }

export interface CredentialAction {
  kind: 'credential'
  name: string
  host: string
  port: number
  use: CredentialUse
}

type CredentialScope = {
  kind: 'credential'
  name: string
  right: Right
  /** Narrows `write` to these methods and paths, and leaves pushing out. */
  writes?: readonly string[]
}

declare module '../../model/action.ts' {
  interface PermissionKinds {
    credential: { action: CredentialAction; scope: CredentialScope }
  }
}

const ONE_REQUEST: Offer = { choice: 'once', hint: 'This request only.' }
export const API_WARNING =
  'Writing through an API can do all that this credential can, such as merge, change settings or add a key. The rules about branches do not apply to it.'

export const credentialPermission: Permission<'credential'> = {
  decide: decideCredential,
  mayPhoneAllow: ({ use }) => (use.kind === 'fetch' || use.kind === 'push') && isPartOfMildPush(use),
  describeGrant: {
    credential: ({ name, right, writes }) => {
      const writing = writes ? `Read and send ${writes.join(', ')}` : 'Read, push and write through the API'
      return `${{ read: 'Read', push: 'Read and push', write: writing }[right]} with the credential ${name}`
    },
  },
}

export function decideCredential(
  action: CredentialAction,
  policy: Policy,
  grants: readonly Grant[],
): Decision {
  const { name, host, use } = action
  const credential = credentialNamed(policy.credentials, name)
  if (!credential || !patternCovering(credential, action))
    return { verdict: 'deny', rule: `There is no credential ${name} for ${host}.` }
  const asGit = (git: GitUse): Decision => decideGit({ kind: 'git', use: git }, policy, grants)
  if (use.kind === 'push' && use.concerns.length > 0) return asGit(use)
  if (use.kind === 'write' && use.method === 'DELETE')
    return { verdict: 'ask', rule: 'Deleting always asks.', warning: API_WARNING, offers: [ONE_REQUEST] }
  if (covers(credential.allow, credential.writes, use))
    return { verdict: 'allow', rule: `credential rule "${name}: ${credential.allow}"` }
  const granted = underGrant(action, grants)
  if (granted) return granted
  if (use.kind === 'write') return askToWrite(name, use)
  return use.kind === 'read' ? askToRead(name, credential) : asGit(use)
}

function covers(
  right: Right | undefined,
  writes: readonly string[] | undefined,
  use: CredentialUse,
): boolean {
  if (use.kind !== 'write') return includesRight(right, use.kind === 'push' ? 'push' : 'read')
  return right === 'write' && (writes?.some((pattern) => matchesWrite(pattern, use)) ?? true)
}

function underGrant({ name, use }: CredentialAction, grants: readonly Grant[]): Allow | undefined {
  const grant = grants.find(({ scope }) => {
    if (scope.kind !== 'credential' || scope.name !== name) return false
    return covers(scope.right, scope.writes, use) && !(use.kind === 'push' && scope.writes)
  })
  return grant && { verdict: 'allow', rule: `grant for the credential ${name}`, grantId: grant.id }
}

/** In a pattern's path, `*` is any one segment, and `**` at the end is one or more. */
export function matchesWrite(pattern: string, { method, path }: { method: string; path: string }): boolean {
  const [wantedMethod, wantedPath = ''] = pattern.split(' ')
  const wanted = wantedPath.split('/')
  const given = withoutStars(path).split('/')
  const isOpenEnded = wanted.at(-1) === '**'
  // Some servers decode %2F before they route, and one segment would then be several.
  const isOneSegment = (segment = ''): boolean => segment !== '' && !/%(25)*2f/i.test(segment)
  return (
    (wantedMethod === '*' || wantedMethod === method) &&
    (isOpenEnded ? given.length >= wanted.length : given.length === wanted.length) &&
    wanted.every((segment, index) => {
      if (isOpenEnded && index === wanted.length - 1) return given[index] !== ''
      return segment === '*' ? isOneSegment(given[index]) : segment === given[index]
    })
  )
}

/** A star is legal in a path, and must not turn the grant for that one path into one for many. */
function withoutStars(path: string): string {
  return path.replaceAll('*', '%2A')
}

function forMinutes(scope: CredentialScope, hint: string): Offer {
  return { choice: 'minutes', grant: { scope, durationMs: SHORT_GRANT_MS }, hint }
}

function askToWrite(name: string, { method, path }: { method: string; path: string }): Ask {
  const pattern = `${method} ${withoutStars(path)}`
  const hint = `Reading with ${name}, and ${pattern} with any content.`
  return {
    verdict: 'ask',
    rule: 'No rule or grant covers this write through the API.',
    warning: API_WARNING,
    offers: [ONE_REQUEST, forMinutes({ kind: 'credential', name, right: 'write', writes: [pattern] }, hint)],
  }
}

function askToRead(name: string, { isLent }: ClientCredential): Ask {
  const offers = [
    ONE_REQUEST,
    forMinutes({ kind: 'credential', name, right: 'read' }, `Reading all that ${name} can read.`),
  ]
  if (!isLent)
    offers.push({
      choice: 'always',
      entries: [],
      setting: { path: ['credentials', name, 'allow'], value: 'read' },
      hint: `Reading all that ${name} can read, for every client.`,
    })
  return { verdict: 'ask', rule: 'No rule or grant covers reading with this credential.', offers }
}
