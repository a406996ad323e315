// Main's own checks, against an extension that has failed to make its own.
import { expect, test } from 'vitest'
import { Signal } from '../../lib/signal.ts'
import { Failure } from '../../model/failure.ts'
import { BrowserSession } from './browser-session.ts'

const HOME = 'https://shop.test/'
const SEEN = { url: HOME, title: '', frames: [HOME], lines: [], notes: [] }

function take(answer, permit = async () => ({})) {
  const sites = {
    changed: new Signal(),
    scopeOf: () => ({ allow: [`${HOME}*`], never: [] }),
    actionOn: (url) => ({ kind: 'site', url, patterns: [] }),
  }
  const handle = { profile: { id: 'client_abcd', order: async () => answer }, tab: 7 }
  const context = { client: {}, decision: {}, signal: new AbortController().signal, noteOutcome() {}, permit }
  return new BrowserSession(sites, handle, sites.actionOn(HOME), context).take({ do: 'click', ref: 'e1' })
}

test('what was read from a page, a frame, a download or a log outside the sites is not passed on', async () => {
  const url = 'https://bank.test/'
  await expect(take(SEEN)).resolves.toBe(SEEN)
  for (const foreign of [
    { url },
    { frames: [HOME, url] },
    { download: { url } },
    { log: { entries: [{ page: url }] } },
  ])
    await expect(take({ ...SEEN, ...foreign })).rejects.toMatchObject({ code: 'denied' })
})

test('a client that waits on a paused tab is told to look again, not to repeat its step', async () => {
  const pending = () => Promise.reject(new Failure('approval_pending', 'Send the same call again.'))
  const failure = await take({ left: 'https://login.test/in?code=123', isDone: true }, pending).catch(
    (error) => error,
  )
  expect(failure.code).toBe('approval_pending')
  expect(failure.message).toMatch(/login\.test, .*browser_snapshot with tab_id tab_abcd-7\. Do not repeat/)
})

test('a step that the page outran is not reported as done, and endless redirects end', async () => {
  await expect(take({ left: HOME, isDone: false })).rejects.toThrow('nothing was done')
  await expect(take({ left: HOME, isDone: true })).rejects.toThrow('keeps moving')
})
