// Which windows there are, where they are, and whose they are.

import { describeProgram, programBehind } from '../../../core/clients/program.ts'
import { readProcessLinux } from '../../../core/clients/read-process-linux.ts'
import { canBeTarget, type Role } from '../../../core/permissions/app.ts'
import type { Program } from '../../../model/client.ts'
import type { AppWindow, Target } from '../backend.ts'
import { holdsTerminal } from '../holds-terminal.ts'
import { roleOf } from '../roles.ts'
import { ask, type Connection, unlessGone } from './connection.ts'

export interface Rectangle {
  x: number
  y: number
  width: number
  height: number
}

/** A child of the root: a window manager's frame, or a menu. */
export interface Layer {
  frame: number
  /** The app's window inside it. */
  window: number
  isPopup: boolean
}

interface Owner {
  pid: number
  executable: string
  role: Role
}

const VIEWABLE = 2
const INPUT_OUTPUT = 1
const POINTER_ROOT = 1
const DESKTOP_TYPES = ['DOCK', 'DESKTOP', 'NOTIFICATION'].map((type) => `_NET_WM_WINDOW_TYPE_${type}`)

/** By the X server's account of the connection that made it. `_NET_WM_PID` and `WM_CLASS` are mere claims. */
export async function pidOf(
  { extensions: { res } }: Connection,
  window: number,
): Promise<number | undefined> {
  const ids = await ask<{ value: number[] }[]>((done) =>
    res.QueryClientIds([{ client: window, mask: res.ClientIdMask.LocalClientPID }], done),
  )
  return ids[0]?.value[0]
}

/** The window by which a window manager makes itself known. */
export async function managerOf(x: Connection): Promise<number | undefined> {
  const [window] = await x.numbers(x.root, '_NET_SUPPORTING_WM_CHECK')
  return window && (await unlessGone(x.tree(window))) ? window : undefined
}

async function ownerOf(x: Connection, window: number): Promise<Owner | null> {
  const [pid, manager, types, desktopTypes] = await Promise.all([
    pidOf(x, window),
    managerOf(x),
    x.numbers(window, '_NET_WM_WINDOW_TYPE'),
    Promise.all(DESKTOP_TYPES.map((name) => x.atom(name))),
  ])
  if (!pid) return null
  // The kernel does not tell for another user's program, or for one that guards its memory.
  const program: Program | null = await programBehind(pid, '', readProcessLinux).catch(() => null)
  if (!program) return null
  const isDesktop =
    types.some((type) => desktopTypes.includes(type)) || (manager && (await pidOf(x, manager)) === pid)
  return { pid, executable: describeProgram(program), role: isDesktop ? 'desktop' : roleOf(program) }
}

export async function belongsTo(x: Connection, window: number, target: Target): Promise<boolean> {
  const owner = await unlessGone(ownerOf(x, window))
  return owner !== null && owner.executable === target.executable && canBeTarget(owner.role)
}

/** The window and its ancestors, short of the root. */
export async function lineageOf(x: Connection, window: number): Promise<number[]> {
  const lineage = []
  for (let next = window; next !== x.root && next !== 0; next = (await x.tree(next)).parent)
    lineage.push(next)
  return lineage
}

/** The windows that hold a point of the screen, innermost first. */
export async function lineageAt(x: Connection, left: number, top: number): Promise<number[]> {
  const lineage: number[] = []
  for (;;) {
    const { child } = await ask<{ child: number }>((done) =>
      x.client.TranslateCoordinates(x.root, lineage[0] ?? x.root, left, top, done),
    )
    if (!child) return lineage
    lineage.unshift(child)
  }
}

export function pointerOf(x: Connection): Promise<{ rootX: number; rootY: number; keyMask: number }> {
  return ask((done) => x.client.QueryPointer(x.root, done))
}

/** The window that a key would go to, and its ancestors. */
export async function focusLineage(x: Connection): Promise<number[]> {
  const { focus } = await ask<{ focus: number }>((done) => x.client.GetInputFocus(done))
  const { rootX, rootY } = await pointerOf(x)
  const underPointer = await lineageAt(x, rootX, rootY)
  // Inside the focused window, keys go to whichever descendant the pointer is in.
  return focus === POINTER_ROOT || underPointer.includes(focus) ? underPointer : lineageOf(x, focus)
}

/** On the screen, without its border. */
export async function areaOf(x: Connection, window: number): Promise<Rectangle & { border: number }> {
  const [{ width, height, borderWidth }, { destX, destY }] = await Promise.all([
    ask<{ width: number; height: number; borderWidth: number }>((done) => x.client.GetGeometry(window, done)),
    ask<{ destX: number; destY: number }>((done) =>
      x.client.TranslateCoordinates(window, x.root, 0, 0, done),
    ),
  ])
  return { x: destX, y: destY, width, height, border: borderWidth }
}

/** What is on the screen, from the bottom to the top. */
export async function layersOf(x: Connection): Promise<Layer[]> {
  const managed = await x.numbers(x.root, '_NET_CLIENT_LIST')
  const lineages = await Promise.all(managed.map((window) => unlessGone(lineageOf(x, window))))
  const inFrame = new Map(lineages.map((lineage) => [lineage?.at(-1), lineage?.[0]]))
  const layerOf = async (frame: number): Promise<Layer | null> => {
    const { mapState, klass, overrideRedirect } = await ask<{
      mapState: number
      klass: number
      overrideRedirect: number
    }>((done) => x.client.GetWindowAttributes(frame, done))
    if (mapState !== VIEWABLE || klass !== INPUT_OUTPUT) return null
    const window = inFrame.get(frame)
    return { frame, window: window ?? frame, isPopup: window === undefined && overrideRedirect !== 0 }
  }
  const { children } = await x.tree(x.root)
  const layers = await Promise.all(children.map((frame) => unlessGone(layerOf(frame))))
  return layers.filter((layer) => layer !== null)
}

export async function listWindows(x: Connection): Promise<AppWindow[]> {
  const ids = (await managerOf(x))
    ? await x.numbers(x.root, '_NET_CLIENT_LIST')
    : (await layersOf(x)).filter(({ isPopup }) => !isPopup).map(({ window }) => window)
  const focused = (await unlessGone(focusLineage(x))) ?? []
  const describe = async (id: number): Promise<AppWindow | null> => {
    const [owner, { width, height }, name, legacyName] = await Promise.all([
      ownerOf(x, id),
      areaOf(x, id),
      x.property(id, '_NET_WM_NAME'),
      x.property(id, 'WM_NAME'),
    ])
    const title = name.toString() || legacyName.toString('latin1')
    if (!owner) return null
    // Only a request's warning needs this, so the check before each key goes without it.
    const role = owner.role === 'app' && (await holdsTerminal(owner.pid)) ? 'terminal' : owner.role
    const { pid, executable } = owner
    return { id, pid, executable, role, title, width, height, isFocused: focused.includes(id) }
  }
  const windows = await Promise.all(ids.map((id) => unlessGone(describe(id))))
  return windows.filter((window) => window !== null)
}
