// How many characters a client reads for one errand on a page with 120 rows: with these tools, with those of an
// earlier commit, and with Playwright's MCP server.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { refOf } from '../fixtures/browsing.ts'
import { FIELDS } from '../fixtures/orders-page.ts'
import { startSite } from '../fixtures/shop-site.ts'
import { ROOT } from '../support/drawbridge.ts'
import { buildCommit, playwrightServer } from './support/peers.ts'

/** The first release, where every result holds the whole page. */
const EARLIER = 'b65d70a'
const VALUES = ['Mina Park', 'mina@shop.test', '4 Mill Lane', 'Leeds', 'LS1 4AB', '89.00']
const SHIPPED = 'Order #1077 is on its way'
const ADDED = 'Order #1121 was added'

/** Counts every result. A client that prefers fields reads the text where there are none. */
function counting(call) {
  const read = { text: 0, fields: 0 }
  async function counted(tool, args) {
    const { content, structuredContent, isError } = await call(tool, args)
    const text = content.map((part) => part.text).join('\n')
    assert(!isError, text)
    read.text += text.length
    read.fields += structuredContent ? JSON.stringify(structuredContent).length : text.length
    return { text, fields: structuredContent }
  }
  return { read, call: counted }
}

async function startApp(stage, root, site) {
  const { Drawbridge } = await import(join(root, 'e2e/support/drawbridge.ts'))
  const { Chromium } = await import(join(root, 'e2e/fixtures/chromium.ts'))
  const drawbridge = new Drawbridge(stage.desktop.env)
  const chromium = new Chromium(drawbridge)
  stage.atEnd(() => chromium.stop().then(() => drawbridge.dispose()))
  const mcp = await drawbridge.start({
    strictApprovals: false,
    allowlist: { sites: [site.at('shop.localhost', '/*')] },
  })
  await drawbridge.send('browser.setHost', { folder: chromium.folder, isInstalled: true })
  chromium.start('about:blank')
  await drawbridge.answer('Pair', 'browser profile')
  await expect
    .poll(async () => (await mcp.call('browser_tabs', { sites: [site.at('shop.localhost', '/*')] })).isError)
    .toBe(false)
  return (name, args) => mcp.client.callTool({ name, arguments: args })
}

/** The ref that follows a label, on the same line or a later one. */
function refAfter(text, label, start = '') {
  const from = text.indexOf(label, text.indexOf(start))
  assert(from >= 0, `No ${label} in:\n${text}`)
  return /\[(?:ref=)?(e\d+)\]/.exec(text.slice(from))[1]
}

/** One call for each step, with only the arguments that the earlier commit has, and `extra`. */
async function stepByStep({ call, read }, url, extra = {}) {
  const { text, fields } = await call('browser_open', { url })
  const act = (args) => call('browser_act', { tab_id: fields.tab_id, ...args, ...extra })
  expect((await act({ action: 'click', ref: refAfter(text, 'button "Ship"', '#1077') })).text).toContain(
    SHIPPED,
  )
  for (const [index, name] of FIELDS.entries())
    await act({ action: 'fill', ref: refOf(text, `textbox "${name}"`), text: VALUES[index] })
  expect((await act({ action: 'click', ref: refOf(text, 'Add order') })).text).toContain(ADDED)
  expect((await act({ action: 'fill', ref: refOf(text, 'searchbox'), text: 'Mina' })).text).not.toContain(
    '#1077"',
  )
  return read
}

/** It searches in place of reading the page, and fills the form in one call. */
async function sparingly({ call, read }, url) {
  const { text, fields } = await call('browser_open', { url, find: '#1077' })
  const { tab_id } = fields
  const act = (args) => call('browser_act', { tab_id, changes_only: true, ...args })
  expect((await act({ action: 'click', ref: refAfter(text, 'button "Ship"') })).text).toContain(SHIPPED)
  const boxes = (await call('browser_snapshot', { tab_id, find: 'box' })).text
  const add = refOf((await call('browser_snapshot', { tab_id, find: 'Add order' })).text, 'Add order')
  const fills = FIELDS.map((name, index) => ({
    action: 'fill',
    ref: refOf(boxes, `"${name}"`),
    text: VALUES[index],
  }))
  expect((await act({ steps: [...fills, { action: 'click', ref: add }] })).text).toContain(ADDED)
  const filter = { action: 'fill', ref: refOf(boxes, 'searchbox'), text: 'Mina', find: 'Mina Park' }
  expect((await act(filter)).text).toContain('#1121')
  return read
}

/** Its actions give no page, so the client searches for each outcome. It reads the whole page at most once. */
async function withPlaywright({ call, read }, url, { readsPage }) {
  await call('browser_navigate', { url })
  const page = readsPage && (await call('browser_snapshot', {})).text
  const find = async (text) => (await call('browser_find', { text })).text
  // A search shows three lines around a match, which do not reach from a row's first cell to its button.
  const row =
    page ||
    (
      await call('browser_snapshot', {
        target: /- row.*\[ref=(e\d+)\]:\n.*#1077/.exec(await find('#1077'))[1],
      })
    ).text
  await call('browser_click', { target: refAfter(row, 'button "Ship"', '#1077') })
  expect(await find('on its way')).toContain(SHIPPED)
  const boxes = page || (await find('box'))
  const fields = FIELDS.map((name, index) => ({
    name,
    type: 'textbox',
    target: refAfter(boxes, `textbox "${name}"`),
    value: VALUES[index],
  }))
  await call('browser_fill_form', { fields })
  await call('browser_click', {
    target: refAfter(boxes.includes('Add order') ? boxes : await find('Add order'), 'button "Add order"'),
  })
  expect(await find('was added')).toContain(ADDED)
  await call('browser_type', { target: refAfter(boxes, 'searchbox'), text: 'Mina' })
  expect(await find('Mina Park')).toContain('#1121')
  return read
}

export default async function (stage) {
  const site = await startSite()
  stage.atEnd(() => site.stop())
  const url = site.at('shop.localhost', '/orders')
  const peer = async (options) => {
    const server = await stage.server(playwrightServer(stage.machine()))
    return withPlaywright(counting(server.call), url, options)
  }
  const [peerReading, peerSearching] = [await peer({ readsPage: true }), await peer({ readsPage: false })]
  const earlier = await stepByStep(counting(await startApp(stage, buildCommit(EARLIER), site)), url)
  const ours = await startApp(stage, ROOT, site)
  const plays = [
    ['with the earlier arguments', await stepByStep(counting(ours), url), peerReading],
    ['with changes_only', await stepByStep(counting(ours), url, { changes_only: true }), peerReading],
    ['with find and steps too', await sparingly(counting(ours), url), peerSearching],
  ]
  for (const [how, read, peerRead] of plays) {
    for (const part of ['text', 'fields']) {
      const row = { work: `The errand ${how}, its ${part}`, ours: read[part], unit: 'characters' }
      stage.report.add({ ...row, against: [EARLIER, earlier[part]], atMost: 0.25 })
      stage.report.add({ ...row, against: ["Playwright's server", peerRead[part]], atMost: 1 })
    }
  }
}
