import { expect } from '@playwright/test'
import { startWorkingDay } from './fixtures/working-day.ts'
import { Axe } from './support/axe.ts'
import { test } from './support/test.ts'

async function expectAccessible(page, where, scope = 'html') {
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme })
    const axe = new Axe(page).include(scope).options({ resultTypes: ['violations'] })
    // Only colours differ between the themes.
    const { violations } = await (colorScheme === 'dark' ? axe.withRules('color-contrast') : axe).analyze()
    const findings = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`))
    expect.soft(findings, `${where}, ${colorScheme}`).toEqual([])
  }
}

test('every page is accessible in light and dark, fits a small window, and keeps the controls in reach', async ({
  drawbridge,
}) => {
  test.slow()
  const day = await startWorkingDay(drawbridge)
  await day.ask()
  const { page } = drawbridge
  const errors = []
  page.on('pageerror', (error) => errors.push(error.message))
  const names = await page.getByRole('link').allInnerTexts()
  expect(names).toEqual(expect.arrayContaining(['Overview', 'Allowlist', 'Grants', 'Clients', 'Settings']))

  for (const name of names) {
    await test.step(name, async () => {
      await page.setViewportSize({ width: 1200, height: 800 })
      await drawbridge.open(name)
      await expect(page.getByRole('heading', { level: 1, name })).toBeAttached()
      await expect(page.getByText('Loading…')).toHaveCount(0)
      await expect(page.getByText('This could not be shown')).toHaveCount(0)
      // The frame around the pages is the same on each.
      await expectAccessible(page, name, name === names[0] ? 'html' : 'main')

      await page.setViewportSize({ width: 760, height: 520 })
      await expect(page.getByRole('link')).toHaveCount(names.length)
      await expect(page.getByRole('article')).toHaveCount(2)
      await expect(page.getByRole('switch', { name: 'Strict approvals' })).toBeInViewport({ ratio: 1 })
      await expect(page.getByRole('button', { name: 'Disable everything' })).toBeInViewport({ ratio: 1 })
      await expect(drawbridge.requests().first()).toBeInViewport()
      await expect.poll(() => page.locator('#page').evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0)
    })
  }

  await test.step('keys open a page by its number, and Settings by a comma', async () => {
    for (const [key, name] of [
      ['2', 'Allowlist'],
      [',', 'Settings'],
    ]) {
      await drawbridge.page.keyboard.press(`Control+${key}`)
      await expect(drawbridge.page.getByRole('heading', { name, level: 1 })).toBeVisible()
    }
  })

  await test.step('a dialog covers neither the kill switch nor a request', async () => {
    await page.setViewportSize({ width: 1200, height: 800 })
    await drawbridge.open('Clients')
    await page.getByRole('button', { name: 'Forget…' }).first().click()
    await drawbridge.answer('Deny')
    await page.getByRole('button', { name: 'Disable everything' }).dblclick()
    await expect(page.getByRole('dialog')).toBeVisible()
  })

  await test.step('the kill switch reports what it ended, and a double click does not undo it', async () => {
    await expect(page.getByRole('region', { name: 'Notices' })).toContainText(
      /Ended [1-9]\d* process(es)?, 1 grant and 1 request\. Checked afterwards: no process survived/,
    )
    await expect(page.getByRole('button', { name: 'Enable' })).toBeEnabled()
    await expectAccessible(page, 'disabled, with a dialog')
    await page.getByRole('dialog').press('Escape')
    for (const name of names) {
      await drawbridge.open(name)
      await expect(page.getByRole('heading', { level: 1, name })).toBeAttached()
      await expect(page.getByRole('button', { name: 'Enable' })).toHaveCount(1)
    }
  })
  expect(errors).toEqual([])
  await day.close()
})

test('a crashed renderer comes back on the same page, and the waiting request can still be answered', async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start()
  await drawbridge.open('Grants')
  const call = mcp.ok('shell_exec', { command: 'echo survived', cwd: drawbridge.project })
  await expect(drawbridge.requests()).toHaveCount(1)

  await drawbridge.app.evaluate(({ BrowserWindow }) => {
    const { webContents } = BrowserWindow.getAllWindows()[0]
    const back = new Promise((resolve) => webContents.once('did-finish-load', () => resolve(null)))
    process.kill(webContents.getOSProcessId(), 'SIGKILL')
    return back
  })
  // Playwright gives up on a page that has crashed, so the new one is reached through main.
  const inPage = (script) =>
    drawbridge.app.evaluate(
      ({ BrowserWindow }, code) => BrowserWindow.getAllWindows()[0].webContents.executeJavaScript(code),
      script,
    )
  const allow = "[...document.querySelectorAll('article button')].find((it) => it.innerText === 'Allow once')"
  await expect.poll(() => inPage(`${allow}?.disabled`)).toBe(false)
  expect(await inPage("document.querySelector('h1').innerText")).toBe('Grants')
  await inPage(`${allow}.click()`)
  expect((await call).stdout).toBe('survived\n')
})
