// A connection out of a sandbox. A name is decided twice: before it is looked up, and then with its addresses.
import type { Allow, Ask, Decision, Offer, Policy } from '../../model/decision.ts'
import { FOLDER_GRANT_MS, type Grant, SHORT_GRANT_MS } from '../../model/grant.ts'
import { isAddress, matchHost, spellPattern, spellTarget, USUAL_PORTS } from '../../model/host-pattern.ts'
import { REGISTRIES } from '../../model/registries.ts'
import type { Permission } from './permission.ts'

export interface ConnectionAction {
  kind: 'connection'
  host: string
  port: number
  /** The label of the command that connects, or null if that cannot be told. */
  command: string | null
  /** Null while a name has not been looked up. `forbidden` is a link-local address or Drawbridge's own port. */
  resolved: { addresses: readonly string[]; kind: 'public' | 'private' | 'machine' | 'forbidden' } | null
  /** The pattern by which a credential names this host, if the proxy will decide each request on the connection. */
  credentialHost?: string
}

export type HostsScope = {
  kind: 'hosts'
  patterns: readonly string[]
  /** The private or loopback addresses that its request showed. Its names may lead to no others. */
  addresses?: readonly string[]
  /** Its task's card said that it can lead to this machine or a private network, at any address. */
  mayBeLocal?: true
  /** Set by "Allow once": only this command may connect, and the grant ends with it. */
  command?: string | null
  /** It was given with the folder grant for this path, and ends with that. */
  folder?: string
}

declare module '../../model/action.ts' {
  interface PermissionKinds {
    connection: { action: ConnectionAction; scope: HostsScope }
  }
}

/** How long "Allow once" lasts where the command is unknown, so that its end cannot be seen. */
const UNKNOWN_COMMAND_MS = 60_000

export const connectionPermission: Permission<'connection'> = {
  decide: decideConnection,
  // A name that has not been looked up asks again if it then leads to a private address.
  mayPhoneAllow: ({ host, resolved }) => (resolved ? resolved.kind === 'public' : !isAddress(host)),
  describeGrant: {
    hosts: ({ patterns, addresses, command }) =>
      `Connect to ${patterns.join(', ')}${addresses ? ` at ${addresses.join(', ')}` : ''}${command ? `, from ${command}` : ''}`,
  },
}

export function decideConnection(
  action: ConnectionAction,
  policy: Policy,
  grants: readonly Grant[],
): Decision {
  if (action.resolved?.kind === 'forbidden')
    return { verdict: 'deny', rule: "No client may reach a link-local address or Drawbridge's own port." }
  if (policy.ownHosts?.some((pattern) => matchHost(pattern, action)))
    return { verdict: 'deny', rule: "No sandbox may reach Drawbridge's own public address." }
  if (policy.connections === 'off') return { verdict: 'deny', rule: 'The network is off for this client.' }
  const allowed = byRule(action, policy) ?? byGrant(action, grants)
  if (allowed) return allowed
  if (policy.connections === 'open') return { verdict: 'allow', rule: 'an open network' }
  if (!isLocal(action) && !policy.strict) return { verdict: 'allow', rule: 'a public host, with Strict off' }
  return ask(action)
}

function isLocal({ resolved }: ConnectionAction): boolean {
  return resolved !== null && resolved.kind !== 'public'
}

/** Whoever owns a name below a wildcard can point it at this machine, so only an exact name may lead here. */
function byRule(action: ConnectionAction, { allowlist }: Policy): Allow | undefined {
  const covers = (pattern: string): boolean => {
    const match = matchHost(pattern, action)
    return match === 'exact' || (match === 'wildcard' && !isLocal(action))
  }
  const value = allowlist.hosts.find(covers)
  if (value) return { verdict: 'allow', rule: `host rule "${value}"`, entries: [{ list: 'hosts', value }] }
  if (action.credentialHost !== undefined && covers(action.credentialHost))
    return { verdict: 'allow', rule: "a credential's host, where each request is decided" }
  return undefined
}

function byGrant(action: ConnectionAction, grants: readonly Grant[]): Allow | undefined {
  const needsAddresses = isLocal(action) && !isAddress(action.host)
  for (const { id, scope } of grants) {
    if (scope.kind !== 'hosts' || (scope.command !== undefined && scope.command !== action.command)) continue
    const wereShown = action.resolved?.addresses.every((one) => scope.addresses?.includes(one))
    if (needsAddresses && !wereShown && !scope.mayBeLocal) continue
    const pattern = scope.patterns.find((each) => matchHost(each, action))
    if (pattern) return { verdict: 'allow', rule: `grant for ${pattern}`, grantId: id }
  }
  return undefined
}

/** What an answer covers. A local service is allowed by its port, and a registry with its other hosts. */
export function patternsAsked(action: ConnectionAction): readonly string[] {
  if (isLocal(action) || !USUAL_PORTS.includes(action.port)) return [spellTarget(action)]
  const registry = Object.values(REGISTRIES).find((hosts) => hosts.includes(action.host))
  return registry ?? [spellPattern({ name: action.host, isWildcard: false, port: null })]
}

function ask(action: ConnectionAction): Ask {
  const { host, command, resolved } = action
  const patterns = patternsAsked(action)
  const named = patterns.join(', ')
  const addresses = isLocal(action) && !isAddress(host) ? resolved?.addresses : undefined
  const scope: HostsScope = { kind: 'hosts', patterns, ...(addresses && { addresses }) }
  const offers: Offer[] = [
    {
      choice: 'once',
      grant: {
        scope: { ...scope, command },
        durationMs: command === null ? UNKNOWN_COMMAND_MS : FOLDER_GRANT_MS,
      },
      hint: command === null ? `${named}, for one minute.` : `${named}, until this command ends.`,
    },
    {
      choice: 'minutes',
      grant: { scope, durationMs: SHORT_GRANT_MS },
      hint: `${named}, for all commands of this client.`,
    },
    {
      choice: 'always',
      entries: patterns.map((value) => ({ list: 'hosts', value })),
      hint: `Adds ${named} to the allowlist, for every client${isAddress(host) ? '' : ' and wherever the name leads'}.`,
    },
  ]
  if (!isLocal(action)) {
    const warning = /(^|\.)xn--/.test(host)
      ? 'This name has letters outside ASCII, which can make it look like another.'
      : undefined
    const ports = USUAL_PORTS.includes(action.port) ? ' An answer covers ports 80, 443 and 22.' : ''
    const rule = `Strict approvals are on, and no rule covers this host.${ports}`
    return { verdict: 'ask', rule, warning, offers }
  }
  const place = resolved?.kind === 'machine' ? 'this machine' : 'your private network'
  return {
    verdict: 'ask',
    rule: `This is a service on ${place}, and such services often need no password.`,
    warning: addresses && `The name ${host} leads to ${addresses.join(', ')}, on ${place}.`,
    offers,
  }
}
