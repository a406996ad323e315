// Drags one element onto another, whether the page uses the browser's drag and drop or follows the pointer itself.
import type { BrowserStep } from '../../main/features/browser/protocol.ts'
import { Failure } from '../../main/model/failure.ts'
import { command } from './devtools.ts'
import { inFrame, type PageNode, pickInFrame } from './frames.ts'
import { clearSelection, elementShowing, holdsNoFrame } from './in-page.ts'
import { findClickPoint, hover, type Point } from './input.ts'
import type { TabStep } from './tab-step.ts'

type DragStep = Extract<BrowserStep, { do: 'drag' }>

/** A page takes a press for a drag only once the pointer has moved some pixels. */
const FIRST_MOVES = [2, 6, 12]
/** For a page that works out the drop target on a timer or in its next frame. */
const LINGER_MS = 100

export async function drag(visit: TabStep, step: DragStep): Promise<void> {
  const { tab } = visit
  const source = await visit.find(step.ref)
  const target = await targetOf(visit, source, step)
  const { frame } = source
  const mouse = (type: string, point: Point): Promise<void> =>
    visit.input(frame, 'Input.dispatchMouseEvent', {
      type,
      ...point,
      button: 'left',
      buttons: type === 'mouseReleased' ? 0 : 1,
      clickCount: 1,
    })

  await findClickPoint(target)
  // Dragging selected text could carry a password out of its field.
  await inFrame(frame, clearSelection)
  let at = await hover(visit, source)
  const start = at
  tab.dragged = null
  // Otherwise the system would take the drag over, and follow the user's own pointer.
  await command(frame.session, 'Input.setInterceptDrags', { enabled: true })
  try {
    await mouse('mousePressed', start)
    for (const pixels of FIRST_MOVES)
      if (!tab.dragged) await mouse('mouseMoved', { x: start.x + pixels, y: start.y })
    // What is dragged may cover the target by now.
    at = await findClickPoint(target, holdsNoFrame)
    for (const x of [at.x - 1, at.x]) if (!tab.dragged) await mouse('mouseMoved', { x, y: at.y })
    const data = await visit.until(() => tab.dragged, LINGER_MS)
    if (!data) return
    // Without the list of files, which the browser would open for the page.
    const carried = { items: data.items, dragOperationsMask: data.dragOperationsMask }
    for (const type of ['dragEnter', 'dragOver', 'drop'])
      await visit.input(frame, 'Input.dispatchDragEvent', { type, ...at, data: carried })
  } catch (error) {
    await command(frame.session, 'Input.cancelDragging').catch(() => {})
    at = start
    throw error
  } finally {
    // The drop may have led to another page.
    await mouse('mouseReleased', at).catch(() => {})
    await command(frame.session, 'Input.setInterceptDrags', { enabled: false }).catch(() => {})
  }
}

async function targetOf(visit: TabStep, { frame }: PageNode, { to, text = '' }: DragStep): Promise<PageNode> {
  const target = to === undefined ? await pickInFrame(frame, elementShowing, text) : await visit.find(to)
  if (!target) throw new Failure('not_found', 'No element shows exactly that text. Take a new snapshot.')
  if (target.frame.id !== frame.id)
    throw new Failure('invalid_input', 'A drag cannot lead from one frame to another.')
  return target
}
