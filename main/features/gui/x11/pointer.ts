import { type Input, REFUSALS, type Target } from '../backend.ts'
import { ask, type Connection } from './connection.ts'
import { assertOwned, InputRefused, isInApp } from './guards.ts'
import { areaOf, lineageAt, pointerOf } from './windows.ts'

const BUTTONS = { left: 1, middle: 2, right: 3 }
const WHEEL = { up: 4, down: 5, left: 6, right: 7 }

/** Clicks or scrolls. The server must be grabbed. */
export async function point(
  x: Connection,
  target: Target,
  input: Extract<Input, { kind: 'click' | 'scroll' }>,
): Promise<void> {
  const { xtest } = x.extensions
  await assertOwned(x, target)
  const area = await areaOf(x, target.id)
  const [left, top] = [area.x + input.at[0], area.y + input.at[1]]
  if (!(await isInApp(x, await lineageAt(x, left, top), target))) throw new InputRefused(REFUSALS.pointerLeft)

  xtest.FakeInput(xtest.MotionNotify, 0, 0, x.root, left, top)
  // The pointer stops at the edge of the screen, where another window may be.
  const { rootX, rootY } = await pointerOf(x)
  if (rootX !== left || rootY !== top) throw new InputRefused(REFUSALS.pointerLeft)

  const repeated = (button: number, times: number): number[] => Array(Math.abs(times)).fill(button)
  const presses =
    input.kind === 'click'
      ? repeated(BUTTONS[input.button], input.count)
      : [
          ...repeated(input.down > 0 ? WHEEL.down : WHEEL.up, input.down),
          ...repeated(input.right > 0 ? WHEEL.right : WHEEL.left, input.right),
        ]
  // A left-handed user's buttons are swapped.
  const mapping = await ask<number[]>((done) => x.client.GetPointerMapping(done))
  for (const button of presses) {
    for (const type of [xtest.ButtonPress, xtest.ButtonRelease])
      xtest.FakeInput(type, mapping.indexOf(button) + 1 || button, 0, 0, 0, 0)
  }
}
