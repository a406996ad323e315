// The short names that snapshots give to elements. One lasts as long as its element's document.
import type { Place } from '../../main/features/browser/protocol.ts'

export interface Ref extends NonNullable<Place['element']> {
  frameId: string
  loaderId: string
  backendNodeId: number
}

export class Refs {
  readonly #byName = new Map<string, Ref>()
  readonly #names = new Map<string, string>()
  #count = 0

  name(ref: Ref): string {
    const key = keyOf(ref)
    const name = this.#names.get(key) ?? `e${++this.#count}`
    this.#names.set(key, name)
    this.#byName.set(name, ref)
    return name
  }

  get(name: string): Ref | undefined {
    return this.#byName.get(name)
  }

  describe(name: string): Place['element'] {
    const ref = this.get(name)
    return ref && { url: ref.url, label: ref.label, isSecret: ref.isSecret }
  }

  /** A field stays a password field when "show password" changes its type. */
  wasSecret(element: Pick<Ref, 'loaderId' | 'backendNodeId'>): boolean {
    return this.get(this.#names.get(keyOf(element)) ?? '')?.isSecret ?? false
  }

  keepOnly(loaderIds: ReadonlySet<string>): void {
    for (const [name, ref] of this.#byName) {
      if (loaderIds.has(ref.loaderId)) continue
      this.#byName.delete(name)
      this.#names.delete(keyOf(ref))
    }
  }
}

function keyOf({ loaderId, backendNodeId }: Pick<Ref, 'loaderId' | 'backendNodeId'>): string {
  return `${loaderId} ${backendNodeId}`
}
