import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './support/test.ts'
import { watchTray } from './support/tray.ts'

test('a real client works on this machine under the control of the user', async ({ drawbridge }) => {
  drawbridge.write('notes.txt', 'hello from the project\n')
  await drawbridge.launch()
  const { page, project } = drawbridge
  const tray = await watchTray(drawbridge)
  const strict = page.getByRole('switch', { name: 'Strict approvals' })

  await test.step('the user allows a folder', async () => {
    await drawbridge.app.evaluate(({ dialog }, folder) => {
      dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [folder] })
    }, project)
    await drawbridge.open('Allowlist')
    await page.getByRole('button', { name: /Choose/ }).click()
    await expect(() =>
      expect(drawbridge.readSettings().allowlist.folders).toEqual([{ path: '~/shop', access: 'write' }]),
    ).toPass()
    await expect.poll(tray.icon).toBe('on')
  })

  const mcp = await drawbridge.connect('Story client')
  await test.step('the window names the program behind the client, and the user pairs it', async () => {
    await expect(drawbridge.requests('Story client')).toContainText(process.execPath)
    await drawbridge.answer('Pair')
  })

  await test.step('the client reads a file', async () => {
    expect((await mcp.ok('fs_read', { path: '~/shop/notes.txt' })).content).toBe('hello from the project\n')
  })

  await test.step('a command asks in the window, the tray and a notification, and runs once allowed', async () => {
    const asked = mcp.ok('shell_exec', { command: 'echo first | tee -a ran.txt' })
    await expect(drawbridge.requests()).toContainText('echo first | tee -a ran.txt')
    await expect.poll(tray.icon).toBe('waiting')
    await expect.poll(tray.labels).toContainEqual(expect.stringContaining('Story client wants to run'))
    await expect.poll(tray.notifications).toContainEqual(expect.stringContaining('Story client wants to run'))
    expect(existsSync(join(project, 'ran.txt'))).toBe(false)
    await drawbridge.answer('Allow once')
    expect(await asked).toMatchObject({ exit_code: 0, stdout: 'first\n' })
    expect(readFileSync(join(project, 'ran.txt'), 'utf8')).toBe('first\n')
  })

  await test.step('Strict goes off in the tray, and the next command just runs', async () => {
    await tray.click('Strict approvals')
    await expect(strict).not.toBeChecked()
    expect(drawbridge.readSettings().strictApprovals).toBe(false)
    expect((await mcp.ok('shell_exec', { command: 'echo second' })).stdout).toBe('second\n')
  })

  await test.step('an editor turns Strict on again', async () => {
    drawbridge.writeSettings({ ...drawbridge.readSettings(), strictApprovals: true })
    await expect(strict).toBeChecked()
    await expect.poll(tray.items).toContainEqual({ label: 'Strict approvals', checked: true })
  })

  await test.step('a job and a terminal show under Activity', async () => {
    const job = mcp.ok('job_start', { command: 'sleep 600' })
    await drawbridge.answer('Allow this folder')
    await job
    await mcp.ok('pty_start', { command: 'cat -n' })
    await drawbridge.open('Activity')
    await expect(
      page.getByRole('list', { name: 'Jobs' }).getByRole('listitem').filter({ hasText: 'sleep 600' }),
    ).toContainText('Running')
    await expect(page.getByRole('list', { name: 'Terminals' })).toContainText('cat -n')
  })

  await test.step('one click ends them and refuses further calls', async () => {
    await page.getByRole('button', { name: 'Disable everything' }).click()
    await expect(page.getByRole('listitem').filter({ hasText: 'Stopped by the kill switch' })).toHaveCount(2)
    expect((await mcp.call('fs_read', { path: '~/shop/notes.txt' })).text).toMatch(/^disabled: /)
    await expect.poll(tray.icon).toBe('disabled')
    await expect
      .poll(async () => (await drawbridge.state()).disabled.report)
      .toMatchObject({ survivors: [], grants: 1 })
  })

  await test.step('the audit log shows who asked, and who or which rule decided', async () => {
    const lines = () =>
      drawbridge
        .events()
        .map((event) =>
          [event.kind, event.client_name, event.tool, event.decided_by].filter(Boolean).join(' | '),
        )
    await expect
      .poll(lines)
      .toEqual(
        expect.arrayContaining([
          'pairing | Story client | the user, in the window',
          'call | Story client | fs_read | allowed folder ~/shop',
          'call | Story client | shell_exec | the user, in the window: Allow once',
          'settings | the user, in the tray',
          'call | Story client | shell_exec | confined, with Strict off',
          'settings | an edit of settings.json',
          'call | Story client | job_start | the user, in the window: Allow this folder',
          'call | Story client | pty_start | folder grant for ~/shop',
          'kill | the user, in the window',
          'refusal | Story client | fs_read | the kill switch',
        ]),
      )
    await drawbridge.open('Audit log')
    await expect(page.getByText('Disabled everything').first()).toBeVisible()
    await expect(page.getByText('folder grant for ~/shop').first()).toBeVisible()
    const verified = await drawbridge.cli('audit', 'verify')
    expect(verified.code).toBe(0)
    expect(verified.stdout).not.toMatch(/unkeyed/i)
  })

  await test.step('enabled again, it serves a client of the 2026-07-28 protocol too', async () => {
    await page.getByRole('button', { name: 'Enable' }).click()
    const modern = await drawbridge.pair('Modern client', { modern: true })
    expect(modern.client.getNegotiatedProtocolVersion()).toBe('2026-07-28')
    const asked = modern.ok('shell_exec', { command: 'echo modern' })
    await drawbridge.answer('Allow once')
    expect((await asked).stdout).toBe('modern\n')
  })
})
