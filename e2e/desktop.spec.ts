import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { ROOT } from './support/drawbridge.ts'
import { test } from './support/test.ts'
import { watchTray } from './support/tray.ts'

test('closing the window leaves the waiting request, a second launch brings it back, and it can quit', async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start()
  const { app } = drawbridge
  const launchAgain = async () => {
    expect(await drawbridge.cli()).toMatchObject({ code: 0, stdout: 'Drawbridge is already running.\n' })
    drawbridge.page = await app.firstWindow()
  }
  const asked = mcp.ok('fs_write', { path: 'a.txt', content: 'kept' })
  await expect(drawbridge.requests()).toHaveCount(1)
  await drawbridge.closeWindow()
  expect((await mcp.ok('bridge_status')).waiting).toHaveLength(1)
  await launchAgain()
  await drawbridge.answer('Allow once')
  await asked
  expect(readFileSync(join(drawbridge.project, 'a.txt'), 'utf8')).toBe('kept')

  // A waiting request can open the window by itself. Now that none waits, only the launch can.
  await drawbridge.closeWindow()
  expect(app.windows()).toEqual([])
  await launchAgain()
  for (const folder of ['', 'run']) expect(statSync(join(drawbridge.data, folder)).mode & 0o777).toBe(0o700)

  const exited = once(app.process(), 'exit')
  await drawbridge.open('Settings')
  // The page may be gone before the click is reported.
  await drawbridge.page
    .getByRole('button', { name: 'Quit' })
    .click()
    .catch(() => {})
  expect(await exited).toEqual([0, null])
})

test('the kill switch works from the shortcut, the tray and the CLI, and only the user enables again', async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start()
  const tray = await watchTray(drawbridge)
  const latch = join(drawbridge.data, 'disabled')
  const disabledBy = async () => (await drawbridge.state()).disabled?.by
  const status = async () => (await mcp.call('bridge_status')).text

  execFileSync('xdotool', ['key', 'ctrl+alt+shift+d'], { env: drawbridge.env })
  await expect.poll(disabledBy).toBe('the user, with the shortcut')
  await tray.click('Enable')
  await tray.click('Disable everything')
  await expect.poll(disabledBy).toBe('the user, in the tray')
  await tray.click('Enable')
  await expect.poll(disabledBy).toBeUndefined()

  expect((await drawbridge.cli('disable')).code).toBe(0)
  await expect.poll(disabledBy).toBe('drawbridge disable')
  expect((await drawbridge.cli('enable')).code).toBe(2)
  rmSync(latch)
  await expect.poll(() => existsSync(latch)).toBe(true)
  expect(await status()).toMatch(/^disabled: /)
  expect(JSON.parse((await drawbridge.cli('status', '--json')).stdout)).toMatchObject({
    running: true,
    disabled: true,
  })

  await drawbridge.restart()
  expect(await status()).toMatch(/^disabled: /)
  await drawbridge.page.getByRole('button', { name: 'Enable' }).click()
  await expect.poll(status).toMatch(/^Strict approvals are on/)
})

test("only the window's own page can answer, and it has no Node, network or way to navigate", async ({
  drawbridge,
}) => {
  await drawbridge.launch()
  const { page, app } = drawbridge
  const address = page.url()
  const reach = await page.evaluate(async () => {
    const script = Object.assign(document.createElement('script'), { textContent: 'window.injected = true' })
    document.head.append(script)
    return [
      typeof require,
      window.injected,
      window.open('about:blank'),
      await fetch('./index.html').then(
        () => 'fetched',
        () => 'blocked',
      ),
    ]
  })
  expect(reach).toEqual(['undefined', undefined, null, 'blocked'])

  const afterNavigating = await app.evaluate(async ({ BrowserWindow }, target) => {
    const { webContents } = BrowserWindow.getAllWindows()[0]
    const attempt = new Promise((resolve) =>
      webContents.once('will-frame-navigate', (event) => resolve(event.defaultPrevented)),
    )
    await webContents.executeJavaScript(`location.href = '${target}'`)
    return attempt
  }, `${address}other.html`)
  expect(afterNavigating).toBe(true)

  const fromOtherWindow = await app.evaluate(
    async ({ BrowserWindow }, [preload, address]) => {
      const other = new BrowserWindow({ show: false, webPreferences: { preload } })
      await other.loadURL(address)
      return other.webContents.executeJavaScript(
        `drawbridge.send('strict.set', { on: false }).catch((error) => error.message)`,
      )
    },
    [join(ROOT, 'dist/preload.cjs'), address],
  )
  expect(fromOtherWindow).toContain("Only Drawbridge's own window")
})

test('started at login, it serves clients and opens no window', async ({ drawbridge }) => {
  const mcp = await drawbridge.start()
  await drawbridge.send('desktop.startAtLogin', { on: true })
  expect(readFileSync(join(drawbridge.home, '.config/autostart/drawbridge.desktop'), 'utf8')).toContain(
    'drawbridge" --hidden',
  )
  await drawbridge.restart({ args: ['--hidden'] })
  await expect.poll(async () => (await mcp.call('bridge_status')).isError).toBe(false)
  expect(drawbridge.app.windows()).toEqual([])
})
