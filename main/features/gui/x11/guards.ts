// The checks that stand before every input.
import { REFUSALS, type Target } from '../backend.ts'
import { ask, type Connection } from './connection.ts'
import { belongsTo, focusLineage, layersOf, pidOf, pointerOf } from './windows.ts'

const ALREADY_GRABBED = 1
const BUTTONS = 0x1f00

/** Thrown for a Refusal. */
export class InputRefused extends Error {}
/** A Stop that may pass. */
export class DesktopBusy extends InputRefused {}

/** The X server hands a closed window's id to the next program. */
export async function assertOwned(x: Connection, target: Target): Promise<void> {
  if (!(await belongsTo(x, target.id, target))) throw new InputRefused(REFUSALS.gone)
}

/** Whether the innermost window is the app's, and not part of a panel of the app's. */
export async function isInApp(x: Connection, lineage: readonly number[], target: Target): Promise<boolean> {
  const [innermost] = lineage
  if (innermost === undefined || !(await belongsTo(x, innermost, target))) return false
  const managed = await x.numbers(x.root, '_NET_CLIENT_LIST')
  return belongsTo(
    x,
    lineage.find((window) => managed.includes(window)) ?? lineage.at(-1) ?? innermost,
    target,
  )
}

export async function assertFocused(x: Connection, target: Target): Promise<void> {
  if (!(await isInApp(x, await focusLineage(x), target))) throw new InputRefused(REFUSALS.focusLeft)
}

/** Runs `send` with the server grabbed, once it is sure that input would go to the app alone. */
export function guarded(x: Connection, target: Target, send: () => Promise<void>): Promise<void> {
  return x.exclusively(async () => {
    await assertFocused(x, target)
    await assertUndisturbed(x, target)
    await send()
  })
}

async function assertUndisturbed(x: Connection, target: Target): Promise<void> {
  const {
    client,
    unmapped,
    extensions: { xkb },
  } = x
  const [{ baseMods, latchedMods }, { keyMask }, ...grabs] = await Promise.all([
    ask<{ baseMods: number; latchedMods: number }>((done) => xkb.GetState(xkb.UseCoreKbd, done)),
    pointerOf(x),
    // A grab for an unmapped window always fails, and the reason tells whether someone else has one.
    ask<number>((done) => client.GrabKeyboard(unmapped, 0, 0, 1, 1, done)),
    ask<number>((done) => client.GrabPointer(unmapped, 0, 0, 1, 1, 0, 0, 0, done)),
  ])
  // A modifier that the user holds would turn a plain key into a shortcut.
  if (baseMods || latchedMods || keyMask & BUTTONS) throw new DesktopBusy(REFUSALS.userIsActive)
  if (grabs.includes(ALREADY_GRABBED) && !(await hasMenuOpen(x, target)))
    throw new DesktopBusy(REFUSALS.grabbed)
}

/** X11 does not say who holds a grab. It is taken for the app's while its menu is above all else. */
async function hasMenuOpen(x: Connection, target: Target): Promise<boolean> {
  for (const { window, isPopup } of (await layersOf(x)).reverse()) {
    if (await belongsTo(x, window, target)) return isPopup
    // Drawbridge's indicator may be above it.
    if ((await pidOf(x, window)) !== process.pid) return false
  }
  return false
}
