import type { Allow, Ask, Decision, Offer, Policy } from '../../model/decision.ts'
import { type Grant, SHORT_GRANT_MS } from '../../model/grant.ts'
import { decideOwnServer } from './own-server.ts'
import type { Permission } from './permission.ts'
import { contains, matches, normalPattern, webAddress } from './site-pattern.ts'

export interface SiteAction {
  kind: 'site'
  /** The address that is acted on. Null when the client only asks for patterns. */
  url: string | null
  /** The patterns that the client names, in their normal spelling. */
  patterns: readonly string[]
  /** Whether the address is one of Drawbridge's own pages. */
  isOwn?: boolean
  /** Whether a page went there by itself, and its tab is paused. */
  hasLeft?: boolean
  /** Set for the separate browser, which has no sign-ins: the ports that the client's own sandboxes listen on. */
  ownPorts?: readonly number[]
}

type SitesScope = { kind: 'sites'; patterns: readonly string[] }

declare module '../../model/action.ts' {
  interface PermissionKinds {
    site: { action: SiteAction; scope: SitesScope }
  }
}

export const sitePermission: Permission<'site'> = {
  decide: decideSite,
  describeGrant: { sites: ({ patterns }) => `Use your browser on ${patterns.join(', ')}` },
}

/** A pattern that a client may use now, with what allows it. */
export interface HeldSite {
  pattern: string
  allow: Allow
}

export function heldSites(policy: Policy, grants: readonly Grant[]): HeldSite[] {
  // The browser is a way onto the network, so the allowlist gives nothing to a client that has none.
  // Nor does it to a run, whose request names no site.
  const listed = policy.strict || !policy.network ? [] : policy.allowlist.sites
  return [
    ...listed.map((value): HeldSite => {
      const rule = `site rule "${value}", with Strict off`
      return { pattern: value, allow: { verdict: 'allow', rule, entries: [{ list: 'sites', value }] } }
    }),
    ...grants.flatMap(({ id, scope }) =>
      (scope.kind === 'sites' ? scope.patterns : []).map(
        (pattern): HeldSite => ({
          pattern,
          allow: { verdict: 'allow', rule: `grant for ${pattern}`, grantId: id },
        }),
      ),
    ),
  ]
}

/** What a request for this action names: its patterns, and its address's site if they leave that out. */
export function patternsAsked({ url, patterns }: SiteAction): string[] {
  if (url === null || patterns.some((pattern) => matches(pattern, url))) return [...patterns]
  return [`${new URL(url).origin}/*`, ...patterns]
}

export function decideSite(action: SiteAction, policy: Policy, grants: readonly Grant[]): Decision {
  const { url, patterns, isOwn } = action
  if (isOwn)
    return { verdict: 'deny', rule: "That is one of Drawbridge's own pages, which no client may use." }
  if (url !== null && !isSite(url)) {
    const rule = 'The browser tools use only http and https addresses, with no user name before the host.'
    return { verdict: 'deny', rule }
  }
  if (action.ownPorts) return decideOwnServer(url, action.ownPorts, policy, grants)
  const held = heldSites(policy, grants)
  const covers = [
    ...(url === null ? [] : [held.find(({ pattern }) => matches(pattern, url))]),
    ...patterns.map((wanted) => held.find(({ pattern }) => contains(pattern, wanted))),
  ]
  return covers[0] && covers.every(Boolean) ? covers[0].allow : ask(action, policy)
}

/** A star is legal in a URL's host, and must not turn the request for that one site into one for many. */
function isSite(url: string): boolean {
  const origin = webAddress(url)?.origin
  return origin !== undefined && !origin.includes('*') && normalPattern(origin) !== null
}

function ask(action: SiteAction, policy: Policy): Ask {
  const { strict, network } = policy
  const patterns = patternsAsked(action)
  const named = patterns.join(', ')
  const minutes: Offer = {
    choice: 'minutes',
    grant: { scope: { kind: 'sites', patterns }, durationMs: SHORT_GRANT_MS },
    hint: `It can read and act as you on ${named}, also in tabs that you have open there.`,
  }
  const once: Offer = { choice: 'once', hint: `This call only, on ${named}.` }
  const always: Offer = {
    choice: 'always',
    entries: patterns.map((value) => ({ list: 'sites', value })),
    hint: `Adds ${named} to the allowlist, for every client while Strict is off.`,
  }
  const why =
    strict || !network ? 'Your signed-in browser needs a grant.' : 'This site is not on the allowlist.'
  return {
    verdict: 'ask',
    rule: action.hasLeft
      ? 'The page is leaving the granted sites, so its tab is paused. To sign in yourself, switch to that tab.'
      : why,
    warning: warningAboutSites(patterns, policy),
    offers: strict ? [minutes] : [once, minutes, ...(network ? [always] : [])],
  }
}

export function warningAboutSites(patterns: readonly string[], { connections }: Policy): string | undefined {
  const warnings = [
    connections === 'off' &&
      'This client has no network of its own. Through your browser, it could send out what it has read.',
    connections === 'hosts' && "What it sends through your browser is outside this client's rules for hosts.",
    patterns.some((pattern) => pattern.includes('://*.')) &&
      'A pattern with *. covers every site below that name, whoever runs it.',
  ].filter(Boolean)
  return warnings.join(' ') || undefined
}
