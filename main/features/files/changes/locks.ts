import { isInside } from '../../../core/host/paths.ts'

/** Work on the same path, or on a folder and something in it, takes turns in order of arrival. */
export class Locks {
  readonly #held = new Set<{ paths: readonly string[]; released: Promise<void> }>()

  async hold<T>(paths: readonly string[], work: () => Promise<T>): Promise<T> {
    const earlier = [...this.#held].filter((other) =>
      other.paths.some((theirs) => paths.some((ours) => isInside(ours, theirs) || isInside(theirs, ours))),
    )
    const { promise: released, resolve: release } = Promise.withResolvers<void>()
    const lock = { paths, released }
    this.#held.add(lock)
    try {
      for (const other of earlier) await other.released
      return await work()
    } finally {
      this.#held.delete(lock)
      release()
    }
  }
}
