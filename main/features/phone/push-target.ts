// Where a push message may go. The phone chose the address, so it must not lead Drawbridge to this machine or
// into the user's network. The one exception is a push service that the user runs and has named as such.
// allowlist.hosts does not count, since it names dev servers and databases for the sake of sandboxes.
import { classifyAddress } from '../../lib/addresses.ts'
import { type HostAndPort, matchHost, spellTarget } from '../../model/host-pattern.ts'

export function targetOf(endpoint: URL): HostAndPort {
  return { host: endpoint.hostname.replace(/^\[|\]$/g, ''), port: Number(endpoint.port || 443) }
}

/** Why a message may not go to these addresses of the target, or null if it may. */
export function objectionTo(
  target: HostAndPort,
  addresses: readonly string[],
  ownServices: readonly string[],
): string | null {
  const kinds = addresses.map((address) => classifyAddress(address))
  if (kinds.length === 0) return 'its name has no address'
  if (kinds.some((kind) => kind === 'metadata' || kind === 'special')) return 'its address is a reserved one'
  if (kinds.every((kind) => kind === 'public')) return null
  if (ownServices.some((pattern) => matchHost(pattern, target) === 'exact')) return null
  return `it is on this machine or a private network, and http.ownPushServices does not name ${spellTarget(target)}`
}
