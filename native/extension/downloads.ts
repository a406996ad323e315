// The browser's own downloads, which carry its cookies and work for forms and blobs alike.
import { Failure } from '../../main/model/failure.ts'
import { pause } from './devtools.ts'

const LISTED_WITHIN_MS = 10_000
/** How long before the tab's event its download can have started. */
const STARTED_WITHIN_MS = 3000

/** The download that a tab has just begun. The browser lists it a little later, and without its tab. */
export async function findDownload(url: string): Promise<chrome.downloads.DownloadItem> {
  const began = Date.now()
  const startedAfter = new Date(began - STARTED_WITHIN_MS).toISOString()
  while (Date.now() < began + LISTED_WITHIN_MS) {
    const items = await chrome.downloads.search({ startedAfter, orderBy: ['-startTime'] })
    const item = items.find((one) => one.finalUrl === url || one.url === url)
    if (item) return item
    await pause(50)
  }
  throw new Failure('unavailable', 'The browser did not start the download.')
}

export async function discard(id: number): Promise<void> {
  // Which of the two applies depends on whether it has finished.
  await chrome.downloads.cancel(id).catch(() => {})
  await chrome.downloads.removeFile(id).catch(() => {})
  await chrome.downloads.erase({ id })
}
