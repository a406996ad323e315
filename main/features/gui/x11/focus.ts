import { setTimeout as sleep } from 'node:timers/promises'
import { REFUSALS, type Target } from '../backend.ts'
import { type Connection, unlessGone } from './connection.ts'
import { InputRefused, isInApp } from './guards.ts'
import { focusLineage, layersOf, managerOf } from './windows.ts'

/** Window managers do not treat a pager's request as stealing the focus. */
const FROM_PAGER = 2
const REVERT_TO_PARENT = 2
/** A window manager reloads the layout for every borrowed key, and can be behind by seconds. */
const PATIENCE_MS = 15_000
/** A window with a modal dialog passes the focus on to that. */
const DIALOG_AFTER_MS = 1000

/** Raises the window, and waits until it has the focus. */
export async function activate(x: Connection, target: Target): Promise<void> {
  const { client, root } = x
  if (await managerOf(x)) {
    client.SendClientMessage(root, target.id, await x.atom('_NET_ACTIVE_WINDOW'), 32, [
      FROM_PAGER,
      0,
      0,
      0,
      0,
    ])
  } else {
    client.RaiseWindow(target.id)
    client.SetInputFocus(target.id, REVERT_TO_PARENT)
  }
  for (const start = performance.now(); performance.now() - start < PATIENCE_MS; await sleep(20)) {
    const focused = (await unlessGone(focusLineage(x))) ?? []
    const top = (await layersOf(x)).findLast(({ isPopup }) => !isPopup)
    if (focused.includes(target.id) && top?.window === target.id) return
    // Also when another window is kept above all others.
    if (performance.now() - start > DIALOG_AFTER_MS && (await isInApp(x, focused, target))) return
  }
  throw new InputRefused(REFUSALS.unfocusable)
}
