// One sandbox's look-ups of names that have been allowed. The system's resolver blocks a thread for each, so a
// sandbox gets only a few at a time, and slow names hold up no other.
import { lookup } from 'node:dns/promises'
import { expected } from '../../../lib/diagnostics.ts'
import { normalHost } from '../addresses.ts'
import { MOST_ADDRESSES } from '../constants.ts'

const LANES = 4

export class Lookups {
  readonly #running = new Map<string, Promise<string[]>>()

  async addressesOf(name: string): Promise<string[]> {
    while (!this.#running.has(name) && this.#running.size >= LANES)
      await Promise.race(this.#running.values()).catch(expected('Its own caller hears of it'))
    const running = this.#running.get(name) ?? this.#lookUp(name).finally(() => this.#running.delete(name))
    this.#running.set(name, running)
    return running
  }

  async #lookUp(name: string): Promise<string[]> {
    const found = await lookup(name, { all: true, order: 'ipv4first' })
    return [...new Set(found.flatMap(({ address }) => normalHost(address) ?? []))].slice(0, MOST_ADDRESSES)
  }
}
