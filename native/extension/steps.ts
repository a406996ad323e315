// What each kind of step does to a page.
import type { BrowserStep, PageState } from '../../main/features/browser/protocol.ts'
import { Failure } from '../../main/model/failure.ts'
import { command } from './devtools.ts'
import { click, fill, hover, press } from './input.ts'
import type { TabStep } from './tab-step.ts'
import { download, upload } from './transfers.ts'

export async function take(
  visit: TabStep,
  step: BrowserStep,
  chunks: string[],
): Promise<PageState['download']> {
  if (step.do === 'download') return download(visit, step)
  if (step.do === 'upload') await upload(visit, step, chunks)
  if (step.do === 'navigate') await navigate(visit, step.url)
  if (step.do === 'back') await goBack(visit)
  if (step.do === 'click') await click(visit, await visit.find(step.ref))
  if (step.do === 'hover') await hover(visit, await visit.find(step.ref))
  if (step.do === 'fill') await fill(visit, await visit.find(step.ref), step.text)
  if (step.do === 'press') await press(visit, step.key, step.ref ? await visit.find(step.ref) : undefined)
  return undefined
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
