// Everything that the child should be listening on, so that a new child can be told again.
import { rmSync } from 'node:fs'
import { Failure } from '../../model/failure.ts'
import type { Address, HttpAddress, Send, Sent } from './messages.ts'

export interface Listener<Service> {
  address: Address
  service: Service
  /** Hears how each later attempt to listen went, with null for success. */
  onRestart?(error: string | null): void
}

export class Listeners<Service> {
  readonly #send: Send
  readonly #listeners = new Map<number, Listener<Service>>()
  readonly #starting = new Map<number, (error?: string) => void>()
  #lastId = 0

  constructor(send: Send) {
    this.#send = send
  }

  /** Resolves to the listener's id. */
  async add(listener: Listener<Service>): Promise<number> {
    const id = ++this.#lastId
    const { promise, resolve } = Promise.withResolvers<string | undefined>()
    this.#listeners.set(id, listener)
    this.#starting.set(id, resolve)
    this.#send({ type: 'listen', listener: id, address: listener.address })
    const error = await promise
    if (error === undefined) return id
    this.#listeners.delete(id)
    throw new Failure('unavailable', error)
  }

  serviceOf(id: number): Service | undefined {
    return this.#listeners.get(id)?.service
  }

  readdress(id: number, address: HttpAddress): void {
    const listener = this.#listeners.get(id)
    if (!listener) return
    listener.address = address
    this.#send({ type: 'readdress', listener: id, address })
  }

  onListening({ listener, port, error }: Sent<'listening'>): void {
    const address = this.#listeners.get(listener)?.address
    // A port that the system chose is asked for by number after a restart.
    if (address?.protocol === 'http' && port) address.port = port
    const settle = this.#starting.get(listener)
    this.#starting.delete(listener)
    if (settle) settle(error)
    else this.#listeners.get(listener)?.onRestart?.(error ?? null)
  }

  repeat(): void {
    for (const [listener, { address }] of this.#listeners) this.#send({ type: 'listen', listener, address })
  }

  removeAll(): void {
    for (const id of this.#listeners.keys()) this.remove(id)
  }

  remove(id: number): void {
    const address = this.#listeners.get(id)?.address
    if (!address) return
    this.#listeners.delete(id)
    this.#send({ type: 'unlisten', listener: id })
    if (address.protocol === 'http') return
    try {
      rmSync(address.path)
    } catch {
      // Its folder may have gone first, and a socket that nobody listens on is harmless.
    }
  }
}
