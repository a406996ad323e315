import { expect } from '@playwright/test'
import { openGranted, refOf, test } from './fixtures/browsing.ts'
import { FIELDS } from './fixtures/orders-page.ts'
import { COOKIE } from './fixtures/shop-site.ts'

async function openBrokenPage(drawbridge, site, begin) {
  const mcp = await begin()
  const shop = (path) => site.at('shop.test', path)
  const sites = [shop('/*'), site.at('pay.test', '/*')]
  const tab = await openGranted(drawbridge, mcp, { url: shop('/broken'), sites })
  const logs = async (args) => (await tab.call('browser_logs', args)).text
  return { mcp, shop, tab, logs }
}

test('a client debugs a page and works on it in few calls and few words', async ({
  drawbridge,
  site,
  begin,
}) => {
  test.slow()
  const { mcp, shop, tab, logs } = await openBrokenPage(drawbridge, site, begin)

  await test.step("the log tells why a page is broken, and nothing of other sites or the user's sign-in", async () => {
    await expect
      .poll(() => site.hits)
      .toEqual(
        expect.arrayContaining(['login', 'secret.shop'].map((name) => `${name}.test/api/of-${name}.test`)),
      )
    for (const told of [
      `request "GET ${shop('/api/items')}?… failed: status 404"`,
      /uncaught "Uncaught ReferenceError: missing is not defined at http:\S+\/broken:\d+/,
      'uncaught "Uncaught (in promise) SyntaxError',
      'warning "Low on stock {left: 2} [1, \\"a\\"]"',
      '/go?… failed: net::ERR_EMPTY_RESPONSE',
      '/go?… failed: net::ERR_FAILED, MissingAllowOriginHeader',
      'log "pay.test speaks"',
      'log "Sent session=[redacted]',
      '/api/of-pay.test failed: status 404',
    ])
      await expect.poll(logs).toMatch(told)
    expect(await logs()).not.toMatch(new RegExp(`login|secret|hang-up|one-time|token-of|${COOKIE}`))
    await expect.poll(() => logs({ changes_only: true })).toContain('Entries: 0.')
    expect((await tab.call('browser_snapshot', { wait_for: 'Worker ran' })).fields.found).toBe(true)
  })

  await test.step('a tab that goes to a PDF says so, and can leave it', async () => {
    expect(await tab.act('click', 'Manual', { wait_for: 'Never' })).toContain('The tab shows a PDF')
    expect((await tab.call('browser_snapshot')).text).toContain('The tab shows a PDF')
    expect(await tab.act('press', undefined, { text: 'End' })).toMatch(/^unavailable: The tab shows a PDF/)
    expect(await tab.act('back')).toContain('heading "Broken"')
  })

  await test.step('a table is rows, and a click on it gives what changed', async () => {
    expect(await tab.go(shop('/orders'))).toContain('header | "No." | "Name" |')
    const { text, fields } = await tab.call('browser_act', { action: 'click', ref: tab.ref('#1077') })
    expect(text).toMatch(/^Done: click button "Ship"\./)
    expect(text).toMatch(/\n~ +row \| "#1077" \| "Greta Horvat" .* "Shipped" \| button "Ship" \[e\d+\]/)
    expect(text.length).toBeLessThan(400)
    expect(fields.snapshot).toContain('#1120')
    const part = async (args) => (await mcp.ok('browser_snapshot', { tab_id: tab.id, ...args })).snapshot
    expect((await part({ find: 'hugo ito' })).split('\n')).toHaveLength(3)
    expect(await part({ ref: tab.ref('form "New order"') })).toMatch(/^form [^|]*"Add order" \[e\d+\]$/)
    expect(await part({ changes_only: true })).toBeUndefined()
  })

  await test.step('one call fills six fields, and a failure says how far it got', async () => {
    // Each step reads the page, which is much quicker with few rows.
    await tab.act('fill', 'searchbox', { text: '#100' })
    const fill = (name) => ({ action: 'fill', ref: tab.ref(`textbox "${name}"`), text: `My ${name}` })
    const add = { action: 'click', ref: tab.ref('Add order') }
    const { fields } = await tab.call('browser_act', {
      steps: [...FIELDS.map(fill), add],
      changes_only: true,
    })
    expect(fields).toMatchObject({
      outcome: 'Done: all 7 steps.',
      changes: expect.stringContaining('"#1121" | "My Customer"'),
    })
    expect(fields.snapshot).toBeUndefined()

    const leave = { action: 'navigate', url: site.at('bank.test', '/private') }
    const calling = tab.call('browser_act', { steps: [{ action: 'press', text: 'Tab' }, leave, add] })
    await drawbridge.answer('Deny', 'bank.test')
    expect((await calling).text).toMatch(/^denied: Stopped at step 2 of 3 \(go to .*\), with 1 done\./)
    expect(site.hits).not.toContain('bank.test/private')
    const script = await tab.call('browser_act', {
      steps: [add, { action: 'evaluate', text: 'document.cookie' }],
    })
    expect(script.text).toMatch(/^denied: Step 2: No script runs in the user's browser/)
  })

  await test.step('a request and the audit log show each step, without passwords', async () => {
    await tab.go(shop('/password'))
    const password = refOf(tab.snapshot, 'Current')
    expect(await tab.act('drag', 'Shown', { to: password })).toMatch(/^denied: A password field/)
    for (const { id } of (await drawbridge.state()).grants) await drawbridge.send('grant.revoke', { id })
    const steps = [
      { action: 'fill', ref: password, text: 'typed-password' },
      { action: 'press', text: '§' },
      { action: 'click', ref: tab.ref('Reveal') },
    ]
    const calling = tab.call('browser_act', { steps })
    await expect(drawbridge.requests()).toContainText('3. click button "Reveal"')
    await expect(drawbridge.requests()).not.toContainText(/typed-password|§/)
    await drawbridge.answer('Allow for 15 minutes')
    expect((await calling).text).toContain('Done: all 3 steps.')
    const recorded = JSON.stringify(drawbridge.events())
    expect(recorded).toMatch(/click button \W+Reveal/)
    expect(recorded).not.toMatch(/typed-password|§/)
    expect(await logs()).toContain('Entries: ')
    expect(await logs()).not.toContain('pay.test')
  })
})

test("a client reads a flood, a popup and the user's tab, and drags", { tag: '@slow' }, async ({
  drawbridge,
  chromium,
  site,
  begin,
}) => {
  test.slow()
  const { mcp, shop, tab, logs } = await openBrokenPage(drawbridge, site, begin)
  // Every error of the page's load has to be counted before the flood.
  for (const told of [
    /SyntaxError/,
    /ERR_EMPTY_RESPONSE/,
    /MissingAllowOriginHeader/,
    /of-pay.test failed/,
    /(Failed to fetch[\s\S]*){2}/,
  ])
    await expect.poll(logs).toMatch(told)

  await test.step('a result counts what is new, and a flood pushes out no error', async () => {
    expect(await tab.act('click', 'Flood')).toMatch(/browser_logs has \d+ new, no error/)
    await expect.poll(logs).toContain('"499 x')
    const text = await logs()
    expect(text).toMatch(/missing is not defined[\s\S]*older entries are left out/)
    expect(text.length).toBeLessThan(22_000)
    expect((await tab.call('browser_snapshot')).fields.new_logs).toBeUndefined()
    expect(await tab.act('reload')).toMatch(
      /browser_logs has \d+ new, \d+ of them (an )?error[\s\S]*heading "Broken"/,
    )
  })

  await test.step("a popup's log begins before the client's first call in it", async () => {
    let { opened } = (await tab.call('browser_act', { action: 'click', ref: tab.ref('Popup') })).fields
    await expect
      .poll(async () => (opened ??= (await tab.call('browser_snapshot')).fields.opened))
      .toBeDefined()
    await expect.poll(() => site.hits).toContain('shop.test/api/of-shop.test')
    await expect
      .poll(() => logs({ tab_id: opened[0] }))
      .toMatch(/shop.test speaks[\s\S]*api\/of-shop.test.*404/)
  })

  await test.step('leaving a PDF by address, both kinds of drag, and the size of the viewport', async () => {
    expect(await tab.go(shop('/manual.pdf'))).toContain('The tab shows a PDF')
    await tab.go(shop('/board'))
    const [knob, card] = ['Knob', 'Card'].map(
      (text) => new RegExp(`draggable \\[(e\\d+)\\]\\n *"${text}"`).exec(tab.snapshot)?.[1],
    )
    expect(await tab.act('drag', undefined, { ref: knob, text: 'Slot' }), tab.snapshot).toContain(
      'knob in slot',
    )
    expect(await tab.act('drag', undefined, { ref: card, to: tab.ref('dropzone') })).toContain('dropped card')
    expect(await tab.act('resize', undefined, { width: 375, height: 667, wait_for: 'wide' })).toContain(
      '375 wide',
    )
  })

  await test.step("the log of a user's tab begins when the client takes it", async () => {
    const url = site.at('pay.test', '/noisy?earlier')
    const asked = () => site.hits.filter((hit) => hit.endsWith('/api/of-pay.test')).length
    const before = asked()
    await chromium.inWorker((url) => chrome.tabs.create({ url }), url)
    await expect.poll(asked).toBeGreaterThan(before)
    const { tab_id } = (await mcp.ok('browser_tabs')).tabs.find((one) => one.url === url)
    await mcp.ok('browser_snapshot', { tab_id, wait_for: 'Worker ran' })
    expect((await mcp.call('browser_logs', { tab_id })).text).not.toContain('speaks')
    await mcp.ok('browser_act', { tab_id, action: 'reload' })
    await expect.poll(async () => (await mcp.call('browser_logs', { tab_id })).text).toContain('speaks')
    const resize = { tab_id, action: 'resize', width: 375, height: 667 }
    expect((await mcp.call('browser_act', resize)).text).toMatch(/^denied: /)
  })
})
