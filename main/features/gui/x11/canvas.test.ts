import { PNG } from 'pngjs'
import { expect, test } from 'vitest'
import { Canvas } from './canvas.ts'

const AREA = { x: 10, y: 20, width: 64, height: 32 }
const painted = (colourAt) => {
  const canvas = new Canvas(AREA)
  const pixels = Uint32Array.from({ length: 64 * 32 }, (_, index) => colourAt(index % 64))
  canvas.draw(Buffer.from(pixels.buffer), AREA, AREA)
  return canvas
}
const colourAt = (canvas, x) => PNG.sync.read(Buffer.from(canvas.toPng())).data.readUIntBE(x * 4, 3)

test("another app's pixels that the app has not painted over are erased", () => {
  const cover = painted((x) => x)
  const now = painted((x) => (x < 32 ? 0x112233 : x))
  expect(now.eraseLeftovers(cover)).toBe(true)
  expect([colourAt(now, 0), colourAt(now, 40)]).toEqual([0x112233, 0x808080])
})

test('a plain colour that both apps have is kept', () => {
  const now = painted(() => 0xffffff)
  expect(now.eraseLeftovers(painted(() => 0xffffff))).toBe(false)
  expect(now.hasBlanks).toBe(false)
})
