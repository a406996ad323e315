// Seeded choices. Each user of chance has dice of its own, so one's timing does not move another's throws.
import { createHash } from 'node:crypto'

export class Dice {
  #name: string
  #throws = 0

  constructor(...name: (string | number)[]) {
    this.#name = name.join(' ')
  }

  /** A whole number from `least` to `most`. */
  between(least: number, most: number) {
    const bits = createHash('sha256')
      .update(`${this.#name} ${this.#throws++}`)
      .digest()
      .readUInt32LE()
    return least + (bits % (most - least + 1))
  }

  pick<T>(list: readonly T[]): T {
    return list[this.between(0, list.length - 1)]
  }

  shuffle<T>(list: readonly T[]): T[] {
    const rest = [...list]
    return list.map(() => rest.splice(this.between(0, rest.length - 1), 1)[0])
  }
}
