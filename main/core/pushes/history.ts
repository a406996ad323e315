// Follows commits to their parents. Every id was computed from its object, so the sender cannot fake a parent.
import { type GitObject, type GitObjects, linksOf, type ObjectFormat } from '../../lib/git/objects.ts'

/** Over all the walks of one push, so that many branches on one long history cannot keep the process busy. */
const MOST_STEPS = 1_000_000

export interface Walk {
  /** The objects that were passed, nearest first. */
  passed: Map<string, GitObject>
  /** The ids that were reached, and whose objects are not at hand. */
  edge: Set<string>
}

export class History {
  readonly #format: ObjectFormat
  readonly #entries = new Map<string, { object: GitObject; links?: string[] }>()
  #stepsLeft = MOST_STEPS

  constructor(format: ObjectFormat) {
    this.#format = format
  }

  add(objects: GitObjects): void {
    for (const [id, object] of objects) this.#entries.set(id, { object })
  }

  /** An id for which `isEnd` holds is put on the edge, and not followed. */
  walk(starts: readonly string[], isEnd: (id: string, object: GitObject) => boolean = () => false): Walk {
    const walk: Walk = { passed: new Map(), edge: new Set() }
    const reached = new Set(starts)
    for (const id of reached) {
      const entry = this.#entries.get(id)
      if (!entry || isEnd(id, entry.object) || this.#stepsLeft <= 0) {
        walk.edge.add(id)
        continue
      }
      entry.links ??= linksOf(entry.object, this.#format)
      this.#stepsLeft -= 1 + entry.links.length
      walk.passed.set(id, entry.object)
      for (const link of entry.links) reached.add(link)
    }
    return walk
  }

  has(id: string): boolean {
    return this.#entries.has(id)
  }
}
