// HTTP clients come and go with every request, so they count as connected for a while after one.
import type { Clients } from '../../core/clients/clients.ts'
import type { Bearer } from '../../model/bridge.ts'

const LINGERS_MS = 60_000

interface Visit {
  bearer: Bearer
  disconnect(): void
}

export class TokenPresence {
  readonly #clients: Pick<Clients, 'connect'>
  readonly #visits = new Set<Visit>()

  constructor(clients: Pick<Clients, 'connect'>) {
    this.#clients = clients
  }

  /** Call the returned function when the request has ended. */
  begin(bearer: Bearer): () => void {
    const visit = { bearer, disconnect: this.#clients.connect(bearer.clientId) }
    this.#visits.add(visit)
    return () => setTimeout(() => this.#end(visit), LINGERS_MS).unref()
  }

  /** These bearers cannot come back, so they stop counting at once. */
  end(matches: (bearer: Bearer) => boolean): void {
    for (const visit of this.#visits) if (matches(visit.bearer)) this.#end(visit)
  }

  #end(visit: Visit): void {
    if (this.#visits.delete(visit)) visit.disconnect()
  }
}
