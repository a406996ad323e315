// Decides the connections of a server whose entry lists its hosts. The list was approved with the server, and a
// server acts for no single client, so nothing is asked.
import type { Needs } from '../../../core/needs.ts'
import type { ConnectionPolicy } from '../../../core/network/network.ts'
import { matchHost, spellTarget } from '../../../model/host-pattern.ts'
import type { Origin } from '../declarations/declaration.ts'
import type { ServerLog } from './log.ts'

/** The list never changes while the server runs, so this only bounds how long a name keeps its addresses. */
const REUSE_MS = 30_000
const MOST_RECORDED_REFUSALS = 100

export function policyOfHosts(hosts: readonly string[]): ConnectionPolicy {
  return (attempt) => {
    const matches = hosts.map((pattern) => matchHost(pattern, attempt))
    // Whoever owns a name below a wildcard can point it at this machine.
    const isLocal = attempt.resolved !== null && attempt.resolved.kind !== 'public'
    if (matches.includes('exact') || (matches.includes('wildcard') && !isLocal))
      return { isAllowed: true, reuseMs: REUSE_MS }
    return { isAllowed: false, reason: `The server's "network" does not list ${spellTarget(attempt)}.` }
  }
}

/** Holds until the returned function is called. Each refused host is recorded once. */
export function limitToHosts(
  { network, audit }: Needs<'network' | 'audit'>,
  { id, name }: Origin,
  hosts: readonly string[],
  log: ServerLog,
): () => void {
  const recorded = new Set<string>()
  const endPolicy = network.setPolicyOf(id, policyOfHosts(hosts))
  const endListening = network.failed.on((failure) => {
    if (failure.owner !== id) return
    log.add(`Drawbridge: ${failure.reason}\n`)
    const target = spellTarget(failure)
    if (failure.cause !== 'refused' || recorded.has(target) || recorded.size >= MOST_RECORDED_REFUSALS) return
    recorded.add(target)
    audit.note({
      kind: 'refusal',
      summary: `Refused to connect the server ${name} to ${target}`,
      decision: 'deny',
      decidedBy: 'its list of hosts',
      outcome: 'denied',
      detail: { server: id },
    })
  })
  return () => {
    endPolicy()
    endListening()
  }
}
