// A set of listeners, one for each wanted port, which follows as the wanted ports change.
import type { Server } from 'node:net'

export class PortListeners {
  readonly #listen: (port: number) => Promise<Server[]>
  readonly #most: number
  readonly #ports = new Map<number, { opened: Promise<void>; servers: Server[] }>()

  constructor(most: number, listen: (port: number) => Promise<Server[]>) {
    this.#most = most
    this.#listen = listen
  }

  /** Whether it listens there, or is about to. */
  has(port: number): boolean {
    return this.#ports.has(port)
  }

  isListening(port: number): boolean {
    return !!this.#ports.get(port)?.servers.length
  }

  /** A port that cannot be had is tried again at the next call. */
  async follow(wanted: readonly number[]): Promise<void> {
    // The lowest ports are kept, since the high ones are mostly those that the system hands out to tests.
    const kept = new Set(wanted.toSorted((a, b) => a - b).slice(0, this.#most))
    for (const [port, { servers }] of this.#ports) {
      if (kept.has(port)) continue
      this.#ports.delete(port)
      for (const server of servers) server.close()
    }
    await Promise.all([...kept].map((port) => this.#ports.get(port)?.opened ?? this.#open(port)))
  }

  #open(port: number): Promise<void> {
    const servers: Server[] = []
    const isWanted = (): boolean => this.#ports.get(port)?.servers === servers
    const opened = this.#listen(port).then(
      (made) => {
        if (isWanted()) servers.push(...made)
        else for (const server of made) server.close()
      },
      () => void (isWanted() && this.#ports.delete(port)),
    )
    this.#ports.set(port, { opened, servers })
    return opened
  }
}
