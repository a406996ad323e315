// Uploads and downloads. The browser is never given a path: main reads and writes the allowed folders.
import type { BrowserStep, PageState } from '../../main/features/browser/protocol.ts'
import { Failure } from '../../main/model/failure.ts'
import { discard, findDownload } from './downloads.ts'
import { inFrame, onNode } from './frames.ts'
import { downloadFrom, giveFile, isFileInput, linkOf } from './in-page.ts'
import { click, press } from './input.ts'
import type { TabStep } from './tab-step.ts'

const CHOOSER_MS = 5000
const STALLED_MS = 15_000
const BEGINS_WITHIN_MS = 20_000

export async function upload(
  visit: TabStep,
  step: Extract<BrowserStep, { do: 'upload' }>,
  chunks: string[],
): Promise<void> {
  const { tab } = visit
  let input = await visit.find(step.ref)
  if (!(await onNode(input, isFileInput))) {
    tab.chooser = null
    await click(visit, input)
    const chooser = await visit.until(() => tab.chooser, CHOOSER_MS)
    const frame = (await visit.frames()).find(({ id }) => id === chooser?.frameId)
    if (!chooser || !frame)
      throw new Failure('invalid_input', 'That element was clicked, and asked for no file.')
    input = { frame, backendNodeId: chooser.backendNodeId }
    tab.notes.clear()
  }
  await visit.check(input.frame)
  await onNode(input, giveFile, step.name, step.type, chunks)
}

export async function download(
  visit: TabStep,
  step: Extract<BrowserStep, { do: 'download' }>,
): Promise<PageState['download']> {
  const { tab } = visit
  const begun: string[] = []
  tab.onDownload = (url): void => {
    tab.onDownload = null
    begun.push(url)
  }
  try {
    await begin(visit, step)
    await visit.until(() => begun[0], BEGINS_WITHIN_MS)
  } finally {
    tab.onDownload = null
  }
  if (!begun[0]) throw new Failure('unavailable', 'No download began. Take a snapshot to see what happened.')
  const { id } = await findDownload(begun[0])
  try {
    return await finished(visit, id)
  } catch (error) {
    await discard(id)
    throw error
  }
}

async function begin(
  visit: TabStep,
  { ref, url = '' }: Extract<BrowserStep, { do: 'download' }>,
): Promise<void> {
  const node = ref === undefined ? null : await visit.find(ref)
  const link = node ? await onNode(node, linkOf) : url
  if (node && !/^https?:/.test(link)) return click(visit, node)
  const frame = node?.frame ?? (await visit.frames())[0]
  assertCovered(visit, link)
  // The browser lets a page begin one download for each sign of a user, and asks about any more.
  await press(visit, { key: 'Shift', code: 'ShiftLeft', windowsVirtualKeyCode: 16, modifiers: 0 })
  await visit.check(frame)
  await inFrame(frame, downloadFrom, link)
}

async function finished(visit: TabStep, id: number): Promise<PageState['download']> {
  let progress = { bytes: 0, at: Date.now() }
  const item = await visit.until(async () => {
    const [now] = await chrome.downloads.search({ id })
    if (now?.state !== 'in_progress') return now
    if (now.bytesReceived > progress.bytes) progress = { bytes: now.bytesReceived, at: Date.now() }
    return Date.now() - progress.at > STALLED_MS ? now : null
  })
  if (item?.state !== 'complete') {
    const cause = item?.error ?? 'it is too slow, or the browser holds it back, as it does over plain http'
    throw new Failure('unavailable', `The download did not finish: ${cause}. Ask the user to download it.`)
  }
  // What a page's script made has no address but the page's.
  const made = item.finalUrl.startsWith('data:') ? item.referrer || (await visit.tab.address()) : null
  const blob = item.finalUrl.startsWith('blob:') ? new URL(item.finalUrl).origin : null
  const frames = blob ? await visit.frames() : []
  const url =
    made ?? frames.find((one) => one.isOpen && new URL(one.url).origin === blob)?.url ?? item.finalUrl
  assertCovered(visit, url)
  return { id, path: item.filename, url }
}

function assertCovered({ tab }: TabStep, url: string): void {
  if (tab.covers(url)) return
  const site = URL.parse(url)?.origin
  throw new Failure(
    'denied',
    `That file comes from ${site}, outside your sites. Ask for it with browser_tabs.`,
  )
}
