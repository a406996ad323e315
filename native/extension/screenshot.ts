// A picture of the viewport, with password fields and frames outside the scope left blank.
import { Failure } from '../../main/model/failure.ts'
import { command, pause } from './devtools.ts'
import { closedOwners, onNode } from './frames.ts'
import { conceal, restoreStyle } from './in-page.ts'
import { type Snapshot, stampOf } from './snapshot.ts'
import type { TabStep } from './tab-step.ts'

const TRIES = 12
const TRY_EVERY_MS = 400

export async function screenshot(visit: TabStep, { frames, secrets }: Snapshot): Promise<string> {
  const nodes = [...(await closedOwners(frames)), ...secrets]
  const styles: string[] = []

  try {
    for (const node of nodes) styles.push(await onNode(node, conceal))
    const { data } = await capture(visit)
    if (stampOf(await visit.frames()) === stampOf(frames)) return data
    throw new Failure('conflict', 'The page changed while its picture was taken. Call again.')
  } finally {
    await Promise.allSettled(
      nodes.slice(0, styles.length).map((node, index) => onNode(node, restoreStyle, styles[index] ?? '')),
    )
  }
}

/** A background tab may draw nothing for a request until another one follows it. */
async function capture({ tab }: TabStep): Promise<{ data: string }> {
  const asked: Promise<{ data: string }>[] = []
  while (asked.length < TRIES) {
    asked.push(command(tab.root, 'Page.captureScreenshot', { format: 'jpeg', quality: 70 }))
    const picture = await Promise.race([...asked, pause(TRY_EVERY_MS)])
    if (picture) return picture
  }
  return Promise.race(asked)
}
