// Pixels for a part of the screen. All that has not been drawn is grey.
import { PNG } from 'pngjs'
import type { Rectangle } from './windows.ts'

/** An X11 pixel has no bits up here once its padding is cleared, so no app can draw this. */
const BLANK = 0xff80_8080
const TILE = 32

export function intersect(a: Rectangle, b: Rectangle): Rectangle | null {
  const [x, y] = [Math.max(a.x, b.x), Math.max(a.y, b.y)]
  const width = Math.min(a.x + a.width, b.x + b.width) - x
  const height = Math.min(a.y + a.height, b.y + b.height) - y
  return width > 0 && height > 0 ? { x, y, width, height } : null
}

export class Canvas {
  readonly area: Rectangle
  readonly #pixels: Uint32Array

  constructor(area: Rectangle) {
    this.area = area
    this.#pixels = new Uint32Array(area.width * area.height).fill(BLANK)
  }

  get hasBlanks(): boolean {
    return this.#pixels.includes(BLANK)
  }

  /** Copies `part` of an image of `from`, which has 32 bits a pixel. */
  draw(image: Buffer, from: Rectangle, part: Rectangle): void {
    const inside = intersect(part, from)
    if (!inside) return
    for (const [index, row] of this.#rows(inside).entries()) {
      const start = (inside.y + index - from.y) * from.width + inside.x - from.x
      for (let x = 0; x < row.length; x++) row[x] = image.readUInt32LE((start + x) * 4) & 0xff_ffff
    }
  }

  erase(part: Rectangle): void {
    for (const row of this.#rows(part)) row.fill(BLANK)
  }

  /** Erases the tiles that still show what `earlier` showed, and says whether there were any. */
  eraseLeftovers(earlier: Canvas): boolean {
    const shared = intersect(this.area, earlier.area)
    if (!shared) return false
    let hasAny = false
    for (let y = shared.y; y < shared.y + shared.height; y += TILE) {
      for (let x = shared.x; x < shared.x + shared.width; x += TILE) {
        const tile = intersect({ x, y, width: TILE, height: TILE }, shared)
        if (!tile || !isLeftover(earlier.#rows(tile), this.#rows(tile))) continue
        this.erase(tile)
        hasAny = true
      }
    }
    return hasAny
  }

  toPng(): Uint8Array {
    const png = new PNG({ width: this.area.width, height: this.area.height })
    this.#pixels.forEach((pixel, index) => {
      png.data.writeUInt32BE(((pixel << 8) | 0xff) >>> 0, index * 4)
    })
    return PNG.sync.write(png, { colorType: 2, filterType: 1, deflateLevel: 6, deflateStrategy: 0 })
  }

  #rows(part: Rectangle): Uint32Array[] {
    const { area } = this
    const inside = intersect(part, area)
    if (!inside) return []
    return Array.from({ length: inside.height }, (_, index) => {
      const start = (inside.y + index - area.y) * area.width + inside.x - area.x
      return this.#pixels.subarray(start, start + inside.width)
    })
  }
}

/** A tile of one colour tells nothing, and is often the same in two apps. */
function isLeftover(before: readonly Uint32Array[], now: readonly Uint32Array[]): boolean {
  let colour: number | undefined
  let hasDetail = false
  for (const [y, row] of before.entries()) {
    for (let x = 0; x < row.length; x++) {
      const pixel = row[x]
      if (pixel === BLANK) continue
      if (pixel !== now[y]?.[x]) return false
      colour ??= pixel
      hasDetail ||= pixel !== colour
    }
  }
  return hasDetail
}
