// What each kind of step does to a page.
import type { BrowserStep, PageState } from '../../main/features/browser/protocol.ts'
import { Failure } from '../../main/model/failure.ts'
import { command } from './devtools.ts'
import { drag } from './drag.ts'
import { evaluate } from './evaluate.ts'
import { click, fill, hover, press } from './input.ts'
import type { TabStep } from './tab-step.ts'
import { download, upload } from './transfers.ts'

const RELOAD_BEGINS_WITHIN_MS = 3000

export async function take(
  visit: TabStep,
  step: BrowserStep,
  chunks: string[],
): Promise<Pick<PageState, 'download' | 'value'>> {
  if (step.do === 'download') return { download: await download(visit, step) }
  if (step.do === 'evaluate') return { value: await evaluate(visit, step.text) }
  if (step.do === 'upload') await upload(visit, step, chunks)
  if (step.do === 'navigate') await navigate(visit, step.url)
  if (step.do === 'back') await goBack(visit)
  if (step.do === 'reload') await reload(visit)
  if (step.do === 'resize') await resize(visit, step)
  if (step.do === 'drag') await drag(visit, step)
  if (step.do === 'click') await click(visit, await visit.find(step.ref))
  if (step.do === 'hover') await hover(visit, await visit.find(step.ref))
  if (step.do === 'fill') await fill(visit, await visit.find(step.ref), step.text)
  if (step.do === 'press') await press(visit, step.key, step.ref ? await visit.find(step.ref) : undefined)
  return {}
}

async function navigate(visit: TabStep, url: string): Promise<void> {
  const { tab, deadline } = visit
  if (!tab.covers(url)) throw new Failure('denied', 'That address is outside the sites for this tab.')
  visit.hasActed = true
  // The manifest's host permissions are for this: without them, the page gets no SameSite=Strict cookie.
  const { errorText, isDownload } = await command<{ errorText?: string; isDownload?: boolean }>(
    tab.root,
    'Page.navigate',
    { url },
    deadline - Date.now(),
  )
  if (isDownload)
    throw new Failure(
      'invalid_input',
      'That address is a download. Use browser_file from a page of its site.',
    )
  if (errorText) throw new Failure('unavailable', `The page did not load (${errorText}). Check the address.`)
}

async function reload(visit: TabStep): Promise<void> {
  const { tab } = visit
  await visit.frames()
  const { loads } = tab
  visit.hasActed = true
  await command(tab.root, 'Page.reload')
  await visit.until(() => tab.loads > loads || tab.loading.size > 0, RELOAD_BEGINS_WITHIN_MS)
}

async function resize({ tab }: TabStep, { width, height }: { width: number; height: number }): Promise<void> {
  if (tab.isUsers)
    throw new Failure(
      'denied',
      "That is the user's own tab, which keeps its size. Open one with browser_open.",
    )
  tab.viewport = { width, height }
  await tab.applyViewport()
}

async function goBack(visit: TabStep): Promise<void> {
  const { tab } = visit
  const { currentIndex, entries } = await command<{
    currentIndex: number
    entries: { id: number; url: string }[]
  }>(tab.root, 'Page.getNavigationHistory')
  const entry = entries[currentIndex - 1]
  if (!entry || !tab.covers(entry.url))
    throw new Failure('not_found', 'The tab has no earlier page within your sites.')
  visit.hasActed = true
  await command(tab.root, 'Page.navigateToHistoryEntry', { entryId: entry.id })
}
