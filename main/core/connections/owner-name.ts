import type { Clients } from '../clients/clients.ts'
import type { Target } from '../network/network.ts'

/** Starts the id under which a child server owns its processes and connections. */
export const SERVER_ID_PREFIX = 'server_'

/** Whose connection it is, for the user. A child server is no client, and its one command is labelled with its name. */
export function ownerNameOf({ owner, command }: Target, clients: Clients): string {
  if (owner.startsWith(SERVER_ID_PREFIX)) return command ?? 'a child server'
  return clients.get(owner)?.name ?? owner
}
