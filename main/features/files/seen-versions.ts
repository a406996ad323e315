// Which version of each file a client last saw, so that its write cannot bury a later save.
import { LRUCache } from 'lru-cache'
import type { Change } from './changes/change.ts'

const MAX_SIGHTINGS = 20_000

/** The hash of a file's content. For one too large to hash on every read, its stamp. */
export type Version = string

export class SeenVersions {
  readonly #versions = new LRUCache<string, Version>({ maxSize: MAX_SIGHTINGS, sizeCalculation: () => 1 })

  of(clientId: string, path: string): Version | undefined {
    return this.#versions.peek(`${clientId}\0${path}`)
  }

  note(clientId: string, path: string, version: Version): void {
    this.#versions.set(`${clientId}\0${path}`, version)
  }

  forget(clientId: string, path: string): void {
    this.#versions.delete(`${clientId}\0${path}`)
  }

  /** A client knows what its own change made of a file, if it knew the file just before. */
  follow(clientId: string, { steps }: Change, stamps: ReadonlyMap<string, string>): void {
    for (const step of steps) {
      const seen = this.of(clientId, step.path)
      if (step.op === 'move') {
        this.forget(clientId, step.path)
        if (seen) this.note(clientId, step.to, seen)
        else this.forget(clientId, step.to)
      } else if (step.op === 'put' && seen) {
        if (step.after?.kind !== 'file' || step.before?.kind !== 'file') this.forget(clientId, step.path)
        else if (seen === step.before.content.hash || seen === stamps.get(step.path)) {
          this.note(clientId, step.path, step.after.content.hash)
        }
      }
    }
  }
}
