// The pointer and the keyboard. Input goes wherever the page routes it, so each checks where that is.
import type { Key } from '../../main/features/browser/protocol.ts'
import { Failure } from '../../main/model/failure.ts'
import { command, pause } from './devtools.ts'
import { closedOwners, type Frame, inFrame, onNode, onNodes, type PageNode } from './frames.ts'
import { beginFill, hasFocus, opensNewTab, takesClickOn } from './in-page.ts'
import type { TabStep } from './tab-step.ts'

const AIM_TRIES = 8
const CONTROL = 2
const META = 4

export interface Point {
  x: number
  y: number
}

export async function hover(visit: TabStep, node: PageNode): Promise<Point> {
  const point = await findClickPoint(node)
  await visit.input(node.frame, 'Input.dispatchMouseEvent', { type: 'mouseMoved', ...point })
  return point
}

export async function click(visit: TabStep, node: PageNode): Promise<void> {
  await hover(visit, node)
  // With this key held, a link's new tab opens in the background.
  const modifiers = (await onNode(node, opensNewTab))
    ? navigator.platform.startsWith('Mac')
      ? META
      : CONTROL
    : 0
  // Again, because the pointer's arrival can move things.
  const press = { ...(await findClickPoint(node)), button: 'left', clickCount: 1, modifiers }
  await visit.input(
    node.frame,
    'Input.dispatchMouseEvent',
    { type: 'mousePressed', ...press },
    { type: 'mouseReleased', ...press },
  )
}

export async function fill(visit: TabStep, node: PageNode, text: string): Promise<void> {
  await visit.check(node.frame)
  const how = await onNode(node, beginFill, text)
  if (typeof how === 'object')
    throw new Failure('invalid_input', `That element cannot be filled: ${how.refusal}.`)
  if (how === 'set') return
  if (!(await onNode(node, hasFocus)))
    throw new Failure(
      'conflict',
      'That field did not take the focus, so nothing was typed. Take a new snapshot.',
    )
  if (text === '')
    return press(visit, { key: 'Delete', code: 'Delete', windowsVirtualKeyCode: 46, modifiers: 0 })
  await assertFocusInScope(visit)
  await visit.input(node.frame, 'Input.insertText', { text })
}

export async function press(visit: TabStep, key: Key, node?: PageNode): Promise<void> {
  if (node) await command(node.frame.session, 'DOM.focus', { backendNodeId: node.backendNodeId })
  const top = await assertFocusInScope(visit)
  await visit.input(
    top,
    'Input.dispatchKeyEvent',
    { type: key.text ? 'keyDown' : 'rawKeyDown', ...key },
    { type: 'keyUp', ...key, text: undefined },
  )
}

async function assertFocusInScope(visit: TabStep): Promise<Frame> {
  const frames = await visit.frames()
  for (const owner of await closedOwners(frames)) {
    if (await onNode(owner, hasFocus))
      throw new Failure(
        'denied',
        'The focus is in a frame outside your sites. Give the ref of an element to act on.',
      )
  }
  return frames[0]
}

/**
 * A point at which the element itself is on top. One that is still sliding in gets a moment.
 * @param accepts Judges what is on top there, if something else of the element's frame may be.
 */
export async function findClickPoint(node: PageNode, accepts = takesClickOn): Promise<Point> {
  for (let tries = 0; tries < AIM_TRIES; tries++) {
    const point = await pointOn(node, accepts).catch(() => null)
    if (point) return point
    await pause(100)
  }
  throw new Failure('conflict', 'That element is hidden, or something covers it. Take a new snapshot.')
}

async function pointOn(node: PageNode, accepts: typeof takesClickOn): Promise<Point | null> {
  const { frame, backendNodeId } = node
  const { session } = frame
  await command(session, 'DOM.scrollIntoViewIfNeeded', { backendNodeId })
  const { quads } = await command<{ quads: number[][] }>(session, 'DOM.getContentQuads', { backendNodeId })
  // Points count from the outermost frame in the element's process.
  let outer = frame
  while (outer.parent?.session === session) outer = outer.parent
  const view = await inFrame(outer, () => ({ scrollX, scrollY, innerWidth, innerHeight }))
  for (const [left = 0, top = 0, , , right = 0, bottom = 0] of quads) {
    const x = Math.round((Math.max(left, 0) + Math.min(right, view.innerWidth)) / 2)
    const y = Math.round((Math.max(top, 0) + Math.min(bottom, view.innerHeight)) / 2)
    const hit = await command<{ backendNodeId: number; frameId: string }>(session, 'DOM.getNodeForLocation', {
      x: x + Math.round(view.scrollX),
      y: y + Math.round(view.scrollY),
    })
    if (
      hit.frameId === frame.id &&
      (await onNodes(node, accepts, { frame, backendNodeId: hit.backendNodeId }))
    )
      return { x, y }
  }
  return null
}
