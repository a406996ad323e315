// Screenshots of one app. Without a compositor a window has no pixels but the screen's, so whatever is
// not the app's is left out: what covers it, what shows through its shape, and what it has not repainted.
import { setTimeout as sleep } from 'node:timers/promises'
import type { Picture, Target } from '../backend.ts'
import { Canvas, intersect } from './canvas.ts'
import { ask, type Connection, unlessGone } from './connection.ts'
import { assertOwned, InputRefused } from './guards.ts'
import { areaOf, belongsTo, type Layer, layersOf, type Rectangle } from './windows.ts'

const Z_PIXMAP = 2
const ALL_PLANES = 0xffff_ffff
const REPAINT_MS = 150
const PATIENCE_MS = 2000

export class WindowCapture {
  readonly #x: Connection
  /** What other apps showed over a window just before it was last raised. */
  readonly #covers = new Map<number, Canvas>()

  constructor(x: Connection) {
    this.#x = x
  }

  async noteCover(target: Target): Promise<void> {
    const x = this.#x
    const area = intersect(await areaOf(x, target.id), await areaOf(x, x.root))
    const layers = await layersOf(x)
    const index = layers.findIndex(({ window }) => window === target.id)
    const covered = []
    // A window that is minimized will come up over whatever is there.
    for (const { frame, window } of layers.slice(index + 1)) {
      const over = await unlessGone(areaOf(x, frame))
      const part = area && over && intersect(over, area)
      if (part && !(await belongsTo(x, window, target))) covered.push(part)
    }
    // The indicator alone must not replace the record of what the app may still have to paint over.
    if (!area || covered.length === 0 || layers.slice(index + 1).every(({ isPopup }) => isPopup)) return
    const cover = new Canvas(area)
    const image = await this.#imageOf(x.root, area, area)
    for (const part of covered) cover.draw(image, area, part)
    this.#covers.set(target.id, cover)
  }

  async capture(target: Target): Promise<Picture> {
    const giveUpAt = performance.now() + PATIENCE_MS
    for (;;) {
      await sleep(REPAINT_MS)
      const canvas = await this.#x.exclusively(() => this.#compose(target))
      const cover = this.#covers.get(target.id)
      const hasLeftovers = cover !== undefined && canvas.eraseLeftovers(cover)
      if (hasLeftovers && performance.now() < giveUpAt) continue
      if (!hasLeftovers) this.#covers.delete(target.id)
      const { width, height } = canvas.area
      return { png: canvas.toPng(), width, height, isMasked: canvas.hasBlanks }
    }
  }

  async #compose(target: Target): Promise<Canvas> {
    const x = this.#x
    await assertOwned(x, target)
    const all = await layersOf(x)
    const index = all.findIndex(({ window }) => window === target.id)
    if (index < 0) throw new InputRefused('The window is not on the screen.')
    const layers = await Promise.all(
      all.slice(index).map(async (layer) => ({
        ...layer,
        outer: await areaOf(x, layer.frame),
        isOwn: await belongsTo(x, layer.window, target),
      })),
    )

    // It grows for a menu that hangs over the edge, but keeps its origin, from which clicks count.
    const screen = await areaOf(x, x.root)
    const window = await areaOf(x, target.id)
    const parts = [
      window,
      ...layers.filter(({ isOwn, isPopup }) => isOwn && isPopup).map(({ outer }) => outer),
    ]
    const right = Math.min(screen.width, Math.max(...parts.map((part) => part.x + part.width)))
    const bottom = Math.min(screen.height, Math.max(...parts.map((part) => part.y + part.height)))
    if (!intersect(window, screen)) throw new InputRefused('The window is not on the screen.')
    const canvas = new Canvas({
      x: window.x,
      y: window.y,
      width: right - window.x,
      height: bottom - window.y,
    })

    for (const layer of layers) {
      const { x: left, y: top, width, height, border } = layer.outer
      canvas.erase({
        x: left - border,
        y: top - border,
        width: width + 2 * border,
        height: height + 2 * border,
      })
      if (layer.isOwn) await this.#draw(canvas, layer, screen)
    }
    return canvas
  }

  async #draw(canvas: Canvas, { window, frame }: Layer, screen: Rectangle): Promise<void> {
    const x = this.#x
    const { shape } = x.extensions
    const area = await areaOf(x, window)
    const visible = [canvas.area, screen, await areaOf(x, frame)].reduce<Rectangle | null>(
      (part, bound) => part && intersect(part, bound),
      area,
    )
    if (!visible) return
    const image = await this.#imageOf(window, area, visible)
    const { rectangles } = await ask<{ rectangles: [number, number, number, number][] }>((done) =>
      shape.GetRectangles(window, shape.Kind.Bounding, done),
    )
    for (const [left, top, width, height] of rectangles)
      canvas.draw(image, visible, { x: area.x + left, y: area.y + top, width, height })
  }

  async #imageOf(window: number, area: Rectangle, { x, y, width, height }: Rectangle): Promise<Buffer> {
    const origin = window === this.#x.root ? { x: 0, y: 0 } : area
    const { depth, data } = await ask<{ depth: number; data: Buffer }>((done) =>
      this.#x.client.GetImage(Z_PIXMAP, window, x - origin.x, y - origin.y, width, height, ALL_PLANES, done),
    )
    if (depth !== 24 && depth !== 32)
      throw new InputRefused(`A display of ${depth} bits a pixel is not supported.`)
    return data
  }
}
