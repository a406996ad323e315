const EMPTY = Buffer.alloc(0)

/** The last `limit` bytes of a stream. It starts small, and allocates nothing once it is full. */
export class Tail {
  readonly #limit: number
  #buffer = EMPTY
  #end = 0

  constructor(limit: number) {
    this.#limit = limit
  }

  /** A view that the next `append` may overwrite. */
  get bytes(): Buffer {
    return this.#buffer.subarray(Math.max(0, this.#end - this.#limit), this.#end)
  }

  append(all: Uint8Array): void {
    const added = all.subarray(-this.#limit)
    if (this.#end + added.length > this.#buffer.length) {
      const kept = Math.min(this.#end, this.#limit - added.length)
      const size = 2 * (kept + added.length)
      const target = size > this.#buffer.length ? Buffer.allocUnsafe(size) : this.#buffer
      this.#buffer.copy(target, 0, this.#end - kept, this.#end)
      this.#buffer = target
      this.#end = kept
    }
    this.#buffer.set(added, this.#end)
    this.#end += added.length
  }
}
