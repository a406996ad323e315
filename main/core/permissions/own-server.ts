// A page of the client's own dev server, in the separate browser. That browser has no sign-ins and no more
// network than the client's commands, so it is allowed whenever a confined command would be, and never asks.
import type { Allow, Decision, Policy } from '../../model/decision.ts'
import type { Grant } from '../../model/grant.ts'
import { underFolderGrant } from './folder-grant.ts'
import { matches } from './site-pattern.ts'

/** `*.localhost` includes `localhost` itself. */
const LOOPBACK = ['*.localhost', '127.0.0.1', '[::1]']

export function patternsOfPorts(ports: readonly number[]): string[] {
  return ports.flatMap((port) =>
    ['http', 'https'].flatMap((scheme) => LOOPBACK.map((host) => `${scheme}://${host}:${port}/*`)),
  )
}

export function isOwnServer(url: string, ports: readonly number[]): boolean {
  return patternsOfPorts(ports).some((pattern) => matches(pattern, url))
}

export function allowSeparateBrowser(policy: Policy, grants: readonly Grant[]): Allow | undefined {
  // Only the proxy can tell a client's own ports from the machine's, and hold a page to the client's hosts.
  if (policy.connections !== 'hosts') return undefined
  if (!policy.strict) return { verdict: 'allow', rule: 'its own server, with Strict off' }
  return grants
    .map(({ scope }) => (scope.kind === 'folder' ? underFolderGrant(scope.path, policy, grants) : undefined))
    .find(Boolean)
}

export function decideOwnServer(
  url: string | null,
  ports: readonly number[],
  policy: Policy,
  grants: readonly Grant[],
): Decision {
  if (url === null || !isOwnServer(url, ports)) {
    const rule =
      'The separate browser shows only localhost ports on which a job of yours listens now. Use browser_open for another site.'
    return { verdict: 'deny', rule }
  }
  const rule = 'The separate browser needs a folder grant. Ask for your folder with request_access.'
  return allowSeparateBrowser(policy, grants) ?? { verdict: 'deny', rule }
}
