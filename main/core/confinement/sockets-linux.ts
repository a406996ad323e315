// A read-only mount does not keep anyone from connecting to a socket, and behind each is a program outside.
import { readFileSync } from 'node:fs'
import { identityOf, lstatOf } from './guards.ts'
import { realOrSame } from './places.ts'

export class Sockets {
  #known = new Map<string, string>()

  /** The paths of the machine's sockets that were not bound at the last call. */
  takeNew(): string[] {
    const before = this.#known
    const paths = readFileSync('/proc/net/unix', 'utf8').match(/(?<= )\/.*$/gm) ?? []
    this.#known = new Map()
    for (const path of [...new Set(paths)].map(realOrSame)) {
      const stats = lstatOf(path)
      if (stats?.isSocket()) this.#known.set(path, identityOf(stats))
    }
    return [...this.#known].flatMap(([path, identity]) => (before.get(path) === identity ? [] : path))
  }
}
