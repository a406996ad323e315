// Where a push message may go. The phone chose the address, so it must not lead Drawbridge into the user's
// own network unless the user has named that host, as for a push service that they run themselves.
import type { AddressKind } from '../../lib/addresses.ts'
import { type HostAndPort, matchHost, spellTarget } from '../../model/host-pattern.ts'

/** Why a message may not go to these addresses of the target, or null if it may. */
export function objectionTo(
  target: HostAndPort,
  kinds: readonly AddressKind[],
  allowedHosts: readonly string[],
): string | null {
  if (kinds.length === 0) return 'its name has no address'
  if (kinds.some((kind) => kind === 'metadata' || kind === 'special')) return 'its address is a reserved one'
  if (kinds.every((kind) => kind === 'public')) return null
  if (allowedHosts.some((pattern) => matchHost(pattern, target) === 'exact')) return null
  return `it is on this machine or a private network, and allowlist.hosts does not name ${spellTarget(target)}`
}
