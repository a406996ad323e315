// The state that a step leaves: read once the page has loaded and holds still, or shows the awaited text.
import { type Orders, type PageState, showsText } from '../../main/features/browser/protocol.ts'
import { Failure } from '../../main/model/failure.ts'
import { pause } from './devtools.ts'
import { screenshot } from './screenshot.ts'
import { type Snapshot, takeSnapshot } from './snapshot.ts'
import type { TabStep } from './tab-step.ts'

const LOADS_WITHIN_MS = 10_000
const WAIT_MS = 20_000
const STILL_FOR_MS = 150
/** A page with a clock or a ticker never holds still. */
const SETTLES_WITHIN_MS = 1500

export async function look(
  visit: TabStep,
  { step, waitFor, waitMs = WAIT_MS }: Orders['step']['takes'],
): Promise<PageState> {
  const { tab } = visit
  let snapshot = await read(visit)
  const settledBy = Date.now() + SETTLES_WITHIN_MS
  for (let before = ''; visit.hasActed && before !== textOf(snapshot) && Date.now() < settledBy; ) {
    before = textOf(snapshot)
    await pause(STILL_FOR_MS)
    snapshot = await read(visit)
  }
  const isFound = (): boolean => waitFor === undefined || showsText(textOf(snapshot), waitFor)
  const giveUpAt = Math.min(Date.now() + waitMs, visit.deadline)
  while (!isFound() && Date.now() < giveUpAt) {
    await pause(STILL_FOR_MS)
    snapshot = await read(visit)
  }

  const { frames, title, lines } = snapshot
  const image = step.do === 'screenshot' ? await screenshot(visit, snapshot) : undefined
  const notes = [...tab.notes]
  tab.notes.clear()
  if (tab.pdf !== frames[0].url) tab.lastRead = frames[0].url
  if (frames[0].hasFailed) notes.push('The page did not load.')
  else if (tab.loading.size > 0) notes.push('The page is still loading.')
  return {
    url: frames[0].url,
    document: frames[0].loaderId,
    title,
    frames: frames.filter(({ isOpen }) => isOpen).map(({ url }) => url),
    lines,
    notes,
    popups: (await Promise.all(tab.popups.splice(0))).filter((id) => id !== null),
    isFound: waitFor === undefined ? undefined : isFound(),
    image,
  }
}

function textOf({ lines }: Snapshot): string {
  return lines.join('\n')
}

async function read(visit: TabStep): Promise<Snapshot> {
  await visit.until(() => visit.tab.loading.size === 0, LOADS_WITHIN_MS)
  // A command that is under way when its document goes is answered with an error.
  const snapshot = await visit.until(() => takeSnapshot(visit.tab).catch(() => takeSnapshot(visit.tab)))
  if (!snapshot) throw new Failure('conflict', 'The page kept changing while it was read. Call again.')
  visit.assertOpen(snapshot.frames[0])
  return snapshot
}
