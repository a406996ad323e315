// The browser sends the debugger away from a tab that holds another extension's frame. Its PDF viewer is one.
import type { BrowserStep } from '../../main/features/browser/protocol.ts'
import { Failure } from '../../main/model/failure.ts'
import { pause } from './devtools.ts'
import type { Tab } from './tab.ts'

const SENT_AWAY = /not attached|Detached while|Cannot access|Cannot attach|Session with given id/i
const BLANK_TRIES = 100

/** In words for the client. Null if the error has another cause. */
export async function whyUnreadable(tab: Tab, error: unknown): Promise<string | null> {
  const isOpen = await chrome.tabs.get(tab.id).catch(() => null)
  if (!isOpen && error instanceof Failure) return null
  if (!isOpen) throw new Failure('not_found', 'The tab has been closed. Call browser_tabs.')
  if (await showsPdf(tab))
    return 'The tab shows a PDF, which the browser tools cannot read. Go back or navigate to a page of its site, save the PDF from its url with browser_file, and read it with fs_read.'
  if (error instanceof Failure || !SENT_AWAY.test(String(error))) return null
  return "The browser keeps the tools out of this page. It may be a PDF, or hold another extension's frame, such as a password manager's menu. Try again, or navigate to another page."
}

/** The debugger may stay for a while, and would read the viewer as an empty page. */
export async function assertNoPdf(tab: Tab): Promise<void> {
  if (await showsPdf(tab)) throw new Error('The tab shows a PDF.')
}

async function showsPdf(tab: Tab): Promise<boolean> {
  return tab.pdf !== null && tab.pdf === (await tab.address()).replace(/#.*/s, '')
}

/**
 * Gives the step to take. To leave a page that keeps the debugger out, the tab first goes to a blank one,
 * so that the navigation itself is guarded as always.
 */
export async function leaveUnreadable(tab: Tab, step: BrowserStep): Promise<BrowserStep> {
  if (step.do !== 'navigate' && step.do !== 'back') return step
  const url = step.do === 'navigate' ? step.url : tab.lastRead
  if (url === null || !tab.covers(url)) return step
  const address = await tab.address()
  if (step.do === 'back' && (!tab.covers(address) || address.replace(/#.*/s, '') === url)) return step
  const isKeptOut = (error: unknown): boolean => SENT_AWAY.test(String(error))
  if (!(await showsPdf(tab)) && !(await tab.attach().then(() => false, isKeptOut))) return step
  await tab.release()
  await chrome.tabs.update(tab.id, { url: 'about:blank' })
  for (let tries = 0; tries < BLANK_TRIES; tries++) {
    const { url: now, status } = await chrome.tabs.get(tab.id)
    if (now === 'about:blank' && status === 'complete') break
    await pause(50)
  }
  tab.pdf = null
  return { do: 'navigate', url }
}
