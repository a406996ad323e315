// What a log keeps in the user's browser, from events in the form that Chromium sends.
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { LogRecorder } from './log-recorder.ts'
import manifest from './manifest.json' with { type: 'json' }
import { PageLog } from './page-log.ts'
import { visit } from './tab-step.ts'

const [SHOP, BANK] = ['https://shop.test', 'https://bank.test']
const sendCommand = vi.fn()

beforeEach(
  () =>
    void vi.stubGlobal('chrome', {
      runtime: { getManifest: () => manifest },
      debugger: { sendCommand },
      tabs: { get: async () => ({}) },
    }),
)
afterEach(() => void vi.unstubAllGlobals())

const request = (url, more = {}) => ({
  method: 'Network.requestWillBeSent',
  requestId: '1',
  frameId: 'top',
  request: { url, method: 'GET' },
  ...more,
})
const FAILED = { method: 'Network.responseReceived', requestId: '1', response: { status: 404 } }
const message = (text, timestamp = Date.now() + 60_000) => ({
  method: 'Log.entryAdded',
  entry: { level: 'error', text, timestamp },
})
const frame = (id, url, parentId = undefined) => ({
  method: 'Page.frameNavigated',
  frame: { id, url, parentId },
})

function logOf(events) {
  const log = new PageLog((url) => url.startsWith(SHOP))
  const recorder = new LogRecorder(log, true)
  recorder.begin()
  for (const event of [frame('top', `${SHOP}/`), ...events]) recorder.hear('', event)
  return log
}

test.each([
  ['a query', [request(`${SHOP}/a?code=1`), FAILED], [`GET ${SHOP}/a?… failed: status 404`]],
  ["another host's path", [request(`${BANK}/a?code=1`), FAILED], [`GET ${BANK}/… failed: status 404`]],
  [
    "a redirect's target",
    [request(`${SHOP}/a`), request(`${BANK}/b`), FAILED],
    [`GET ${SHOP}/a failed: status 404`],
  ],
  [
    "a redirect's target in a message",
    [message(`Access to fetch at '${BANK}/b' (redirected from '${SHOP}/a')`)],
    [],
  ],
  ['a query with brackets', [message(`At '${BANK}/a(1)?q=it's&code=1'.`)], [`At '${BANK}/…'.`]],
  ["a stack's query", [message(`at f (${SHOP}/a.js?v=1:2:3)`)], [`at f (${SHOP}/a.js?…:2:3)`]],
  [
    "another site's frame",
    [frame('in', `${BANK}/`, 'top'), request(`${SHOP}/a`, { frameId: 'in' }), FAILED],
    [],
  ],
  [
    "a frame within another site's",
    [
      frame('in', `${BANK}/`, 'top'),
      frame('deep', `${SHOP}/`, 'in'),
      request(`${SHOP}/a`, { frameId: 'deep' }),
      FAILED,
    ],
    [],
  ],
  [
    "another site's page",
    [request(`${BANK}/`, { type: 'Document' }), FAILED, frame('top', `${BANK}/`), message('Hello')],
    [],
  ],
  ['what came before the client', [message('Hello', 1)], []],
])('the log leaves out %s', (_what, events, texts) => {
  expect(
    logOf(events)
      .read()
      .entries.map(({ text }) => text),
  ).toEqual(texts)
})

test('a log is given with its cookies blank, or not at all', async () => {
  const tab = {
    log: logOf([message('Sent cookie-value')]),
    pdf: null,
    covers: () => true,
    address: async () => `${SHOP}/`,
    attach: async () => {},
    work: (_once, step) => step(),
  }
  const read = () => visit(tab, { step: { do: 'logs' } }, { signal: new AbortController().signal })
  sendCommand.mockRejectedValue(new Error('Debugger is not attached to the tab'))
  await expect(read()).rejects.toThrow('keeps the tools out')
  sendCommand.mockResolvedValue({ cookies: [{ value: 'cookie-value' }] })
  expect((await read()).log.entries).toMatchObject([{ text: 'Sent [redacted]' }])
})
