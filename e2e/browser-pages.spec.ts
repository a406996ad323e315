import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { openGranted, test } from './fixtures/browsing.ts'
import { COOKIE, PASSWORD, REPORT } from './fixtures/shop-site.ts'

test('an agent works on real pages in the background, and sees no more than its sites', {
  tag: '@slow',
}, async ({ drawbridge, chromium, site, begin }) => {
  test.slow()
  const mcp = await begin()
  const shop = (path) => site.at('shop.test', path)
  const sites = [site.at('*.shop.test', '/*'), site.at('pay.test', '/*'), site.at('shop.localhost', '/*')]
  const tab = await openGranted(drawbridge, mcp, { url: shop('/form'), sites })
  const [usersTab] = await chromium.tabs()

  /** The share of a screenshot that is red. */
  const redShare = async () => {
    const { content, text } = await tab.call('browser_screenshot')
    expect(content[0].type, text).toBe('image')
    return drawbridge.app.evaluate(({ nativeImage }, data) => {
      const pixels = nativeImage.createFromBuffer(Buffer.from(data, 'base64')).toBitmap()
      let red = 0
      for (let at = 0; at < pixels.length; at += 4) if (pixels[at + 2] > 200 && pixels[at + 1] < 60) red++
      return red / (pixels.length / 4)
    }, content[0].data)
  }

  /** Clicks, and gives the match in this or a later answer: the browser tells of some effects only afterwards. */
  const clickUntilTold = async (label, pattern) => {
    let told = await tab.act('click', label)
    await expect
      .poll(async () => (pattern.test(told) ? told : (told += (await tab.call('browser_snapshot')).text)))
      .toMatch(pattern)
    return pattern.exec(told)
  }

  await test.step('a React form', async () => {
    expect(await tab.act('fill', 'textbox "Name"', { text: 'Zoë 😀' })).toContain('= "Zoë 😀"')
    await tab.act('press', undefined, { text: '!' })
    await tab.act('fill', '"Size"', { text: 'Large (XL)' })
    expect(await tab.act('fill', '"Day"', { text: 'tomorrow' })).toMatch(/^invalid_input: .*2030-12-31/)
    await tab.act('fill', '"Day"', { text: '2031-05-06' })
    expect(await tab.act('click', 'checkbox "Gift"')).toMatch(/"Gift" \[e\d+\] checked/)
    expect(await tab.act('press', 'textbox "Name"', { text: 'Enter', wait_for: 'Ordered' })).toContain(
      'Ordered Zoë 😀!|Large|2031-05-06|true',
    )
    await tab.act('fill', 'textbox "Name"', { text: '' })
    expect(await tab.act('click', 'button "Order"', { wait_for: 'Ordered |' })).toContain('Ordered |Large')
  })

  await test.step('frames in and out of its process, and a closed shadow root', async () => {
    const stale = tab.ref('button "Order"')
    await tab.act('navigate', undefined, { url: shop('/frames'), wait_for: 'Inside pay.test' })
    expect(await tab.act('click', undefined, { ref: stale })).toMatch(/^not_found: /)
    expect(tab.snapshot).toContain('Inline frame')
    for (const host of ['shop.test', 'cdn.shop.test', 'pay.test']) {
      await tab.act('fill', `Note for ${host}`, { text: 'hello' })
      const wait_for = `${host} got hello`
      expect(await tab.act('click', `Send to ${host}`, { wait_for })).toContain(`"${wait_for}"`)
    }
    expect(await tab.act('press', 'Note for pay.test', { text: 'x' })).toContain('= "hellox"')
    await tab.act('fill', 'Shadow field', { text: 'boo' })
    expect(await tab.act('click', 'Shadow button')).toContain('shadow got boo')
    const [, card] = /\[(e\d+)\]\n *"Plain card"/.exec(tab.snapshot)
    expect(await tab.act('click', undefined, { ref: card })).toContain('card clicked')
  })

  await test.step('a frame outside the sites is not read, pictured, clicked or typed into', async () => {
    expect(site.hits).toContain('login.test/widget')
    expect(tab.snapshot).toContain(`(not granted: ${site.at('login.test', '')})`)
    expect(tab.snapshot).not.toContain('Inside login.test')
    await tab.go(site.at('pay.test', '/red'))
    expect(await redShare()).toBeGreaterThan(0.9)
    await tab.go(shop('/covered'))
    expect(await redShare()).toBe(0)
    expect(await tab.act('click', 'Underneath')).toMatch(/^conflict: .*covers it/)
    await tab.act('press', 'Underneath', { text: 'Tab' })
    expect(await tab.act('press', undefined, { text: 'a' })).toMatch(
      /^denied: The focus is in a frame outside/,
    )
  })

  await test.step('what a password field holds is never given, nor recorded', async () => {
    expect(await tab.go(shop('/password'))).toContain('password "Current"')
    expect(tab.snapshot).toContain('password "Wrapped"')
    expect(tab.snapshot).not.toMatch(/hunter2|•/)
    expect(await tab.act('click', 'Reveal')).not.toContain(PASSWORD)
    expect(await redShare()).toBe(0)
    expect(await tab.act('press', 'Current', { text: 'Control+c' })).toMatch(/^denied: The clipboard/)
    expect(await tab.act('fill', 'Current', { text: 'typed by the agent' })).toContain('password "Current"')
    expect(tab.snapshot).not.toContain('typed by')
    expect(JSON.stringify(drawbridge.events())).not.toMatch(new RegExp(`typed by|hunter2|${COOKIE}`))
  })

  await test.step('dialogs, waiting, going back and long pages', async () => {
    await tab.go(shop('/dialogs'))
    const later = tab.ref('Later')
    expect(await tab.act('click', 'Ask')).toContain('confirm dialog "Really?"')
    expect(await tab.act('click', undefined, { ref: later })).toMatch(/^conflict: .*dialog/)
    expect(await tab.act('dismiss')).toContain('confirmed false')
    await tab.act('click', 'button "Name"')
    expect(await tab.act('accept', undefined, { text: 'Ada' })).toContain('named Ada')
    expect(await tab.act('click', 'Later')).not.toContain('It is ready')
    const waiting = tab.call('browser_snapshot', { wait_for: 'It is ready' })
    site.finishWork()
    expect((await waiting).fields.found).toBe(true)
    expect((await tab.call('browser_snapshot', { wait_for: 'Never', timeout_ms: 0 })).fields.found).toBe(
      false,
    )

    expect(await tab.go(shop('/long'))).not.toContain('Row 199')
    const { next_offset } = (await tab.call('browser_snapshot')).fields
    expect((await tab.call('browser_snapshot', { offset: next_offset })).fields.snapshot).toMatch(
      new RegExp(`^"Row ${next_offset - 3} `),
    )
    expect(await tab.act('back')).toContain('heading "Dialogs"')
    expect(await tab.go(site.at('pay.test', '/hang-up'))).toMatch(/^unavailable: The page did not load/)
  })

  await test.step('uploads and downloads pass the rules for files', async () => {
    // Chromium holds back downloads over plain http, except from localhost.
    await tab.go(site.at('shop.localhost', '/login'))
    await tab.go(site.at('shop.localhost', '/files'))
    const transfer = async (action, label, path) =>
      (await tab.call('browser_file', { action, ref: tab.ref(label), path })).text
    const hash = createHash('sha256').update(REPORT).digest('hex')
    drawbridge.write('photo.png', REPORT)
    for (const [label, id] of [
      ['Attachment', 'plain'],
      ['button "Choose"', 'unseen'],
    ]) {
      expect(await transfer('upload', label, 'photo.png')).toContain('Gave the page photo.png')
      expect((await tab.call('browser_snapshot', { wait_for: id })).text).toContain(
        `${id} photo.png image/png ${hash}`,
      )
    }
    expect(await transfer('upload', 'Attachment', drawbridge.settingsPath)).toMatch(/^denied: .*own files/)
    const outside = transfer(
      'upload',
      'Attachment',
      drawbridge.write(join(drawbridge.home, 'diary.txt'), 'x'),
    )
    await drawbridge.answer('Deny', 'upload ~/diary.txt')
    expect(await outside).toMatch(/^denied: /)

    const saving = transfer('download', 'link "Report"', 'in/report.dat')
    await drawbridge.answer('Allow this folder', 'download ~/shop/in/report.dat')
    const [change_id] = /chg_\w+/.exec(await saving) ?? [await saving]
    expect(readFileSync(join(drawbridge.project, 'in/report.dat')).equals(REPORT), change_id).toBe(true)
    expect(await transfer('download', 'Export', 'in/report.dat')).toMatch(/^conflict: /)
    await mcp.ok('fs_undo', { change_id })
    const again = { action: 'download', url: site.at('shop.localhost', '/report'), path: 'again.dat' }
    expect((await tab.call('browser_file', again)).text).toContain('Saved')
    expect(await transfer('download', 'Export', 'export.csv')).toContain('Saved')
    expect(readFileSync(join(drawbridge.project, 'export.csv'), 'utf8')).toBe('a,b')

    const foreign = transfer('download', 'Foreign report', 'foreign.dat')
    await drawbridge.answer('Deny', 'follow a page to')
    expect(await foreign).toMatch(/^denied: /)
    await clickUntilTold('link "Report"', /was discarded/)
    const downloads = join(drawbridge.home, 'Downloads')
    await expect.poll(() => chromium.inWorker(() => chrome.downloads.search({}))).toEqual([])
    await expect.poll(() => (existsSync(downloads) ? readdirSync(downloads) : [])).toEqual([])
    expect(readdirSync(drawbridge.project).sort()).toEqual(['again.dat', 'export.csv', 'photo.png'])

    const filter = { tool: 'browser_file', text: 'download' }
    const { rows } = await drawbridge.send('audit.rows', { filter })
    expect(rows.map(({ status }) => status)).toEqual(['Refused', 'Done', 'Done', 'Failed', 'Done'])
    expect((await drawbridge.send('audit.digest', { filter })).change.rows).toBe(3)
  })

  await test.step('popups join its group, and the user keeps their tab', async () => {
    await tab.go(shop('/'))
    for (const label of ['Form in a new tab', 'Own popup']) {
      const [, tab_id] = await clickUntilTold(label, /The page opened (\S+)\./)
      expect((await mcp.ok('browser_snapshot', { tab_id, wait_for: 'Gift' })).found).toBe(true)
    }
    const [, foreign] = await clickUntilTold('Foreign popup', /The page opened (\S+)\./)
    await expect.poll(async () => (await mcp.call('browser_tabs')).text).toContain('login.test')
    expect((await mcp.call('browser_tabs')).text).not.toContain('Private matters')
    const reading = mcp.call('browser_snapshot', { tab_id: foreign })
    await drawbridge.answer('Deny', 'login.test')
    expect((await reading).text).toMatch(/^denied: /)

    const tabs = await chromium.tabs()
    expect(tabs.filter(({ active }) => active).map(({ id }) => id)).toEqual([usersTab.id])
    const groups = await chromium.inWorker(() => chrome.tabGroups.query({}))
    expect(groups.map(({ title }) => title)).toEqual(['Test client (Drawbridge)'])
    expect(tabs.filter(({ groupId }) => groupId === groups[0].id)).toHaveLength(4)
    await mcp.ok('browser_close', { tab_id: foreign })
    expect(await chromium.tabs()).toHaveLength(4)
  })

  await test.step("a page with a PDF in it can be left, and the user's tab on a PDF says what it shows", async () => {
    await tab.go(shop('/preview'))
    const read = async (args) => (await tab.call('browser_snapshot', args)).text
    await expect.poll(read).toMatch(/not granted: chrome-extension|keeps the tools out/)
    expect(await tab.go(shop('/'))).toContain('heading "Signed in"')
    const url = shop('/manual.pdf')
    await chromium.inWorker((url) => chrome.tabs.create({ url }), url)
    const find = async () => (await mcp.ok('browser_tabs')).tabs.find((one) => one.url === url)?.tab_id
    await expect.poll(find).toBeDefined()
    await expect.poll(async () => read({ tab_id: await find() })).toContain('PDF')
  })
})
