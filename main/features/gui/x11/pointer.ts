import { setTimeout as sleep } from 'node:timers/promises'
import { type Input, type Point, REFUSALS, type Target } from '../backend.ts'
import { ask, type Connection } from './connection.ts'
import { assertOwned, guarded, InputRefused, isInApp } from './guards.ts'
import { areaOf, lineageAt, pointerOf, type Rectangle } from './windows.ts'

const BUTTONS = { left: 1, middle: 2, right: 3 }
const WHEEL = { up: 4, down: 5, left: 6, right: 7 }
const DRAG_MOVES = 10
/** For the app to see each move, and so to begin the drag and find its place. */
const MOVE_PAUSE_MS = 30

/** Clicks or scrolls. The server must be grabbed. */
export async function point(
  x: Connection,
  target: Target,
  input: Extract<Input, { kind: 'click' | 'scroll' }>,
): Promise<void> {
  const { xtest } = x.extensions
  await assertOwned(x, target)
  await moveWithin(x, target, onScreen(await areaOf(x, target.id), input.at))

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

/** Presses and releases only in the app. The server is free in between, since the app must follow the pointer. */
export async function drag(
  x: Connection,
  target: Target,
  input: Extract<Input, { kind: 'drag' }>,
): Promise<void> {
  const { xtest } = x.extensions
  const area = await areaOf(x, target.id)
  const [from, to] = [onScreen(area, input.at), onScreen(area, input.to)]
  const mapping = await ask<number[]>((done) => x.client.GetPointerMapping(done))
  const button = (type: number): unknown =>
    xtest.FakeInput(type, mapping.indexOf(BUTTONS.left) + 1 || BUTTONS.left, 0, 0, 0, 0)
  await guarded(x, target, async () => {
    await assertOwned(x, target)
    await moveWithin(x, target, to)
    await moveWithin(x, target, from)
    button(xtest.ButtonPress)
  })
  try {
    for (let move = 1; move <= DRAG_MOVES; move++) {
      const along = (axis: 0 | 1): number =>
        Math.round(from[axis] + ((to[axis] - from[axis]) * move) / DRAG_MOVES)
      await sleep(MOVE_PAUSE_MS)
      moveTo(x, [along(0), along(1)])
    }
    await sleep(3 * MOVE_PAUSE_MS)
  } finally {
    await x.exclusively(async () => {
      try {
        await moveWithin(x, target, to)
      } catch (error) {
        // Another window has come in the way, and would get what is dragged. It goes back to where it was.
        moveTo(x, from)
        throw error
      } finally {
        button(xtest.ButtonRelease)
      }
    })
  }
}

function onScreen(area: Rectangle, [left, top]: Point): Point {
  return [area.x + left, area.y + top]
}

function moveTo({ extensions: { xtest }, root }: Connection, [left, top]: Point): void {
  xtest.FakeInput(xtest.MotionNotify, 0, 0, root, left, top)
}

async function moveWithin(x: Connection, target: Target, [left, top]: Point): Promise<void> {
  if (!(await isInApp(x, await lineageAt(x, left, top), target))) throw new InputRefused(REFUSALS.pointerLeft)
  moveTo(x, [left, top])
  // The pointer stops at the edge of the screen, where another window may be.
  const { rootX, rootY } = await pointerOf(x)
  if (rootX !== left || rootY !== top) throw new InputRefused(REFUSALS.pointerLeft)
}
