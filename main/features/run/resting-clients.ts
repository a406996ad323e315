// Most of a run's start is the building of its sandbox. So the client of a run that has ended rests for a while,
// with no process and no grant, and the next run of the same program in the same folder takes it over.
import { LRUCache } from 'lru-cache'
import type { Needs } from '../../core/needs.ts'
import { logged } from '../../lib/diagnostics.ts'
import type { TypedCommand } from '../../model/covered-agent.ts'
import type { RunClient } from './run-client.ts'

const REST_MS = 2 * 60_000
const MOST_RESTING = 8

export class RestingClients {
  readonly #core: Needs<'clients' | 'grants' | 'requests'>
  readonly #resting = new LRUCache<string, RunClient>({
    max: MOST_RESTING,
    ttl: REST_MS,
    ttlAutopurge: true,
    dispose(identity, _key, reason) {
      if (reason !== 'delete') identity.remove().catch(logged("Removing a run's client"))
    },
  })

  constructor(core: Needs<'clients' | 'grants' | 'requests'>) {
    this.#core = core
  }

  take(command: TypedCommand): RunClient | undefined {
    const identity = this.#resting.get(keyOf(command))
    // The user may have forgotten it on the Clients page.
    if (!identity || !this.#core.clients.get(identity.client.id)) return undefined
    this.#resting.delete(keyOf(command))
    return identity
  }

  put(command: TypedCommand, identity: RunClient): void {
    const { id } = identity.client
    this.#core.grants.revokeAll('the end of the run', ({ clientId }) => clientId === id)
    this.#core.requests.endAll('its run ended', ({ client }) => client?.id === id)
    this.#resting.set(keyOf(command), identity)
  }
}

function keyOf({ executable, folder }: TypedCommand): string {
  return `${executable}\0${folder}`
}
