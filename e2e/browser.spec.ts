import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { EXTENSION_ID } from '../main/features/browser/protocol.ts'
import { openGranted, tabOf, test } from './fixtures/browsing.ts'
import { processesUnder, scanForSecrets } from './fixtures/secret-scan.ts'
import { COOKIE } from './fixtures/shop-site.ts'
import { watchTray } from './support/tray.ts'

const browserTools = async (mcp) =>
  (await mcp.client.listTools()).tools.filter(({ name }) => name.startsWith('browser_'))

test('the browser is used only as far and as long as a grant says', async ({
  drawbridge,
  chromium,
  site,
  begin,
}) => {
  test.slow()
  const mcp = await begin()
  const url = site.at('shop.test')
  const denied = async (calling, request) => {
    await drawbridge.answer('Deny', request)
    const result = await calling
    expect(result.text ?? result).toMatch(/^denied: /)
    expect(JSON.stringify(result)).not.toMatch(/Private matters|one-time-code/)
  }
  /** Resolves, with the call inside, once the gate has let a long wait begin. */
  const startWaiting = async (tab) => {
    const calls = () => drawbridge.events().filter(({ kind }) => kind === 'call').length
    const before = calls()
    const call = tab.call('browser_snapshot', { wait_for: 'Never', timeout_ms: 45_000 })
    await expect.poll(calls).toBeGreaterThan(before)
    return { call }
  }
  // Without a text to wait for, the call could end before the page has begun to leave.
  const signIn = () => tab.act('click', 'Sign in elsewhere', { wait_for: 'Private matters' })
  let tab

  await test.step('refused without a grant', async () => {
    expect((await mcp.ok('browser_tabs')).tabs).toEqual([])
    const opening = mcp.call('browser_open', { url: site.at('shop.test', '/private') })
    await expect(
      drawbridge.requests(site.at('shop.test', '/*')).getByRole('button', { name: /allow/i }),
    ).toHaveText(['Allow for 15 minutes'])
    await denied(opening)
    expect(site.hits).not.toContain('shop.test/private')
    expect(await chromium.badge()).toBe('')
  })

  await test.step('some addresses are refused without asking', async () => {
    for (const never of [
      'chrome://settings',
      drawbridge.page.url(),
      `chrome-extension://${EXTENSION_ID}/manifest.json`,
      `file://${drawbridge.settingsPath}`,
      'javascript:alert(1)',
      `view-source:${url}`,
      url.replace('//', '//shop.test@'),
    ])
      expect((await mcp.call('browser_open', { url: never })).text).toMatch(
        /^denied: The browser tools use only/,
      )
    expect((await mcp.call('browser_open', { url: 'shop.test' })).text).toMatch(/^invalid_input: /)
    expect((await mcp.call('browser_open', { url, sites: ['*://*/*'] })).text).toMatch(/^invalid_input: /)
  })

  await test.step('working with one, as the signed-in user', async () => {
    const tray = await watchTray(drawbridge)
    tab = await openGranted(drawbridge, mcp, { url })
    await expect.poll(tray.labels).toContain(`Test client: Use your browser on ${url}* (15 min left)`)
    expect(tab.snapshot).toContain('heading "Signed in"')
    await tab.act('click', 'Buy')
    await expect.poll(() => site.hits).toContain('shop.test/bought')
    await expect.poll(() => chromium.badge()).toBe('ON')
    await drawbridge.open('Grants')
    await expect(drawbridge.page.getByText(`Use your browser on ${site.at('shop.test', '/*')}`)).toBeVisible()
  })

  await test.step("the grant shows the user's tab on that site, and another client shares no tab", async () => {
    await chromium.inWorker((url) => chrome.tabs.create({ url }), site.at('bank.test', '/private'))
    const { tabs } = await mcp.ok('browser_tabs')
    expect(tabs.map(({ owner, url }) => [owner, url])).toEqual([
      ['user', url],
      ['you', url],
    ])
    const { tab_id } = tabs[0]
    expect((await mcp.ok('browser_snapshot', { tab_id })).snapshot).toContain('Signed in')
    expect((await mcp.call('browser_close', { tab_id })).text).toMatch(/^denied: /)
    const bank = tab_id.replace(/\d+$/, (await chromium.tabs()).at(-1).id)
    expect((await mcp.call('browser_snapshot', { tab_id: bank })).text).toMatch(/^not_found: /)

    const other = await drawbridge.pair('Other client')
    const listing = other.ok('browser_tabs', { sites: [site.at('shop.test', '/*')] })
    await drawbridge.answer('Allow for 15 minutes', 'Other client')
    expect((await listing).tabs).toEqual([])
    for (const tool of ['browser_snapshot', 'browser_close'])
      expect((await other.call(tool, { tab_id: tab.id })).text).toMatch(/^not_found: /)
    await drawbridge.send('grant.revoke', {
      id: (await drawbridge.state()).grants.find(({ clientName }) => clientName === 'Other client').id,
    })
  })

  await test.step('refused outside its scope, before any request is sent there', async () => {
    await denied(tab.go(site.at('shop.test.evil.test', '/private')), 'shop.test.evil.test')
    await denied(signIn(), `follow a page to ${site.at('login.test', '')}`)
    const redirect = site.at('shop.test', `/go?to=${site.at('login.test', '/private')}`)
    await denied(mcp.call('browser_open', { url: redirect }), 'follow a page')
    expect(site.hits.filter((hit) => /^(login|shop\.test\.evil)/.test(hit))).toEqual([])
    expect((await tab.call('browser_snapshot')).text).toContain('Signed in')
    expect((await mcp.ok('browser_tabs')).tabs).toHaveLength(2)
  })

  await test.step('a paused tab goes on for the user who switches to it, unseen by the client', async () => {
    const clicking = signIn()
    await expect(drawbridge.requests('its tab is paused')).toBeVisible()
    const activate = (id) => chromium.inWorker((id) => chrome.tabs.update(id, { active: true }), id)
    await activate(Number(tab.id.split('-')[1]))
    await expect.poll(() => site.hits).toContain('login.test/private')
    await denied(clicking)
    await denied(tab.call('browser_snapshot'), 'login.test')
    await activate((await chromium.tabs())[0].id)
    await tab.go(url)
  })

  await test.step('a paused tab goes on once the user grants the site', async () => {
    const clicking = signIn()
    await drawbridge.answer('Allow for 15 minutes', 'follow a page')
    expect(await clicking).toContain('Private matters of login.test')
  })

  await test.step('refused after revocation, also within a running call', async () => {
    const { call } = await startWaiting(tab)
    const { id } = (await drawbridge.state()).grants.find(({ description }) =>
      description.includes('login.test'),
    )
    await drawbridge.send('grant.revoke', { id })
    expect((await call).text).toMatch(/^denied: Your access to this site has ended/)
    await denied(tab.call('browser_snapshot'), 'login.test')
    await tab.go(url)
  })

  await test.step('refused after expiry', async () => {
    await drawbridge.app.evaluate(() => {
      const { now } = Date
      Date.now = () => now() + 15 * 60_000
      globalThis.restoreClock = () => (Date.now = now)
    })
    await denied(tab.act('click', 'Buy'), 'click button "Buy"')
    await drawbridge.app.evaluate(() => globalThis.restoreClock())
    expect(site.hits.filter((hit) => hit.endsWith('/bought'))).toHaveLength(1)
    expect((await mcp.ok('browser_tabs')).tabs).toMatchObject([{ tab_id: tab.id, paused: true, title: '' }])
    await expect.poll(() => chromium.badge()).toBe('')
  })

  await test.step('a page that changes its address by script has left a pattern with a path', async () => {
    const sites = [site.at('shop.test', '/docs/*')]
    tab = await openGranted(drawbridge, mcp, { url: site.at('shop.test', '/docs/start'), sites })
    await denied(tab.act('click', 'Slip away'), 'follow a page')
    await tab.go(site.at('shop.test', '/docs/start'))
  })

  await test.step('refused after the kill switch', async () => {
    const { call } = await startWaiting(tab)
    await drawbridge.page.getByRole('button', { name: 'Disable everything' }).click()
    expect((await call).text).toMatch(/^disabled: /)
    expect(await tab.act('click', 'Buy')).toMatch(/^disabled: /)
    await expect.poll(() => chromium.badge()).toBe('')
    await drawbridge.page.getByRole('button', { name: 'Enable' }).click()
    await denied(tab.act('click', 'Buy'))
  })
})

test('the window sets a profile up, and it comes back after each kind of restart', { tag: '@slow' }, async ({
  drawbridge,
  chromium,
  site,
}) => {
  test.slow()
  const url = site.at('shop.test', '/form')
  const http = { port: Number(new URL(url).port), publicUrl: 'https://bridge.test' }
  mkdirSync(join(drawbridge.home, '.config/chromium'), { recursive: true })
  const allowlist = { sites: [site.at('shop.test', '/*'), site.at('localhost', '/*'), 'bridge.test'] }
  const mcp = await drawbridge.start({ strictApprovals: false, allowlist, http })
  // A client whose network goes by host has the tools all the time, for its separate browser.
  await drawbridge.openNetwork()
  const isReady = () => expect.poll(async () => (await browserTools(mcp)).length, { timeout: 60_000 }).toBe(8)
  const hosts = () => processesUnder(chromium.pid).flatMap(({ name, pid }) => (name === 'relay' ? [pid] : []))
  let tab

  await test.step('the guide installs the host, and tools appear only once the profile is paired', async () => {
    const { page } = drawbridge
    await drawbridge.open('Clients')
    await page.getByRole('button', { name: 'Install for Chromium' }).click()
    await expect(page.getByRole('button', { name: 'Remove from Chromium' })).toBeVisible()
    await page.getByLabel('User data folder').fill('~/nowhere')
    await page.getByRole('button', { name: 'Install there' }).click()
    await expect(page.getByText('There is no folder ~/nowhere')).toBeVisible()
    await page.getByLabel('User data folder').fill('~/profile')
    await page.getByRole('button', { name: 'Install there' }).click()
    await expect(page.getByText('Wrote ')).toBeVisible()

    chromium.start(site.at('shop.test', '/login'))
    await expect(drawbridge.requests('browser profile')).toContainText(/chromium/)
    await expect.poll(() => chromium.badge()).toBe('!')
    expect(await browserTools(mcp)).toEqual([])
    expect((await mcp.call('browser_open', { url })).text).toMatch(/^unavailable: /)
    await drawbridge.answer('Pair', 'browser profile')
    await isReady()
    expect(JSON.stringify(await browserTools(mcp)).length).toBeLessThan(5120)
  })

  await test.step('with Strict off, a listed site runs and any other asks', async () => {
    tab = tabOf(mcp, await mcp.ok('browser_open', { url }))
    expect((await mcp.ok('browser_tabs')).tabs).toMatchObject([{ owner: 'you' }])
    const going = tab.go(site.at('login.test', '/private'))
    await drawbridge.answer('Allow once', 'login.test')
    expect(await going).toContain('Private matters')
    const reading = tab.call('browser_snapshot')
    await drawbridge.answer('Always allow', 'login.test')
    expect((await reading).text).toContain('Private matters')
    expect(drawbridge.readSettings().allowlist.sites).toContain(site.at('login.test', '/*'))
  })

  await test.step("Drawbridge's own port and public address are refused although listed, also behind a redirect", async () => {
    const own = [site.at('localhost', '/private'), `${http.publicUrl}/authorize`]
    for (const target of own.flatMap((page) => [page, site.at('shop.test', `/go?to=${page}`)]))
      expect(await tab.go(target)).toMatch(/^denied: .*Drawbridge's own pages/)
    await tab.go(url)
  })

  await test.step('the host holds no secret in its argv or environment', async () => {
    const pids = hosts()
    expect(pids).toHaveLength(1)
    const secrets = { cookie: COOKIE, "the browser's socket": 'browser.sock' }
    expect(await scanForSecrets(drawbridge, { pids, secrets })).toEqual([])
  })

  await test.step('the service worker restarts', async () => {
    const [host] = hosts()
    await chromium.stopWorker()
    // The tools may be back at once, if the worker's alarm is due.
    await expect.poll(hosts).not.toContain(host)
    // Any event wakes it, and so spares this test the wait for its alarm.
    await chromium.send('Target.createTarget', { url: 'about:blank' })
    const read = async () => (await tab.call('browser_snapshot')).text
    await expect.poll(read, { timeout: 60_000 }).toContain('Gift')
    expect(await tab.go(site.at('shop.test'))).toContain('Signed in')
  })

  await test.step('the app restarts', async () => {
    await drawbridge.quit()
    await expect.poll(() => chromium.badge()).toBe('')
    await drawbridge.launch()
    await expect(isReady).toPass()
    expect((await tab.call('browser_snapshot')).text).toContain('Signed in')
  })

  await test.step('the browser restarts', async () => {
    await chromium.stop()
    await expect.poll(() => browserTools(mcp)).toEqual([])
    chromium.start('about:blank')
    await isReady()
    expect((await mcp.ok('browser_open', { url: site.at('shop.test') })).snapshot).toContain('Signed in')
    await expect(drawbridge.requests()).toHaveCount(0)
  })

  await test.step('forgetting the profile lets go of its tabs', async () => {
    const { id } = (await drawbridge.state()).clients.find(({ origin }) => origin.kind === 'browser')
    await drawbridge.send('client.unpair', { id })
    expect((await mcp.call('browser_open', { url })).text).toMatch(
      /^unavailable: The browser is not connected/,
    )
    await expect.poll(() => chromium.badge()).toBe('!')
  })
})
