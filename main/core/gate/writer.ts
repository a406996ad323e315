// Whether a call writes in the user's folders, and where.
import { isDeepStrictEqual } from 'node:util'
import type { Allow, Policy } from '../../model/decision.ts'
import type { Clients } from '../clients/clients.ts'
import { confinementFor } from '../permissions/permissions.ts'
import type { Writer } from '../processes/writers.ts'
import type { Planned } from './planned.ts'
import type { Policies } from './policies.ts'

export function writerOf({ client, plan, policy, summary }: Planned, allow: Allow): Writer | null {
  const owner = client.id
  if (plan.kind === 'files') {
    const paths = writable(plan.touches)
    return paths.length > 0 ? { owner, kind: 'edit', title: summary, paths } : null
  }
  if (plan.kind === 'server-tool') return { owner, kind: 'server', title: summary, paths: null }
  // A run is a client of its own, and is named as a writer when its process starts.
  if (plan.kind !== 'command' || plan.as === 'run') return null
  const paths = plan.confined ? writable(confinementFor(plan, policy, allow).folders) : null
  return { owner, kind: plan.as === 'command' ? 'command' : 'job', title: plan.command, paths }
}

/** Whether the client's access, network and folders are still those under which the call was decided. */
export function hasSameReach(
  planned: Planned,
  { clients, policies }: { clients: Clients; policies: Policies },
): boolean {
  const client = clients.get(planned.client.id)
  if (!client) return false
  const [before, now] = [planned.policy, policies.of(client)]
  const levelsOf = ({ access, network, connections }: Policy): unknown => [access, network, connections]
  return isDeepStrictEqual(levelsOf(before), levelsOf(now)) && isDeepStrictEqual(before.folders, now.folders)
}

function writable(places: readonly { path: string; access: 'read' | 'write' }[]): string[] {
  return places.filter(({ access }) => access === 'write').map(({ path }) => path)
}
