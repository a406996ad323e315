import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect } from '@playwright/test'
import { Axe } from './support/axe.ts'
import { test } from './support/test.ts'

function openStore(drawbridge) {
  return new DatabaseSync(join(drawbridge.data, 'audit.db'), { timeout: 5000 })
}

async function expectAccessible(page) {
  const { violations } = await new Axe(page).analyze()
  expect(violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')).toEqual([])
}

test('the Audit log page shows what clients did, as they do it', { tag: '@slow' }, async ({ drawbridge }) => {
  const mcp = await drawbridge.start({ strictApprovals: false })
  const other = await drawbridge.pair('Other client')
  const { page } = drawbridge
  const rows = page.getByRole('listbox', { name: 'Events' }).getByRole('option')
  const dialog = page.getByRole('dialog')
  const file = drawbridge.write('notes.txt', 'before\n')
  const cwd = drawbridge.project
  await drawbridge.open('Audit log')

  await test.step('a call and its result arrive as one row, with who asked and what decided', async () => {
    await mcp.call('shell_exec', { command: 'echo first; exit 3', cwd })
    await expect(rows.filter({ hasText: 'echo first' })).toHaveText([/Test client · shell_exec · \w.*Exit 3/])
    await mcp.ok('fs_write', { path: file, content: 'after\n' })
    await mcp.call('fs_read', { path: drawbridge.settingsPath })
    await other.ok('shell_exec', { command: 'echo second', cwd })
    await expect(rows.first()).toContainText('echo second')
    await expect(page.getByRole('button', { name: 'Integrity: Verified' })).toBeVisible()
    await expectAccessible(page)
  })

  await test.step('search and filters narrow the list', async () => {
    await page.getByLabel('Search the log').fill('ech')
    await expect(rows).toHaveText([/echo second/, /echo first/])
    await page.getByLabel('Client', { exact: true }).selectOption({ label: 'Test client' })
    await expect(rows).toHaveText([/echo first/])
    await page.getByLabel('Decision').selectOption('deny')
    await expect(page.getByText('No event matches')).toBeVisible()
    await page.getByLabel('Search the log').fill('')
    await expect(rows).toHaveText([/settings\.json.*Refused/])
  })

  await test.step("the summary is one client's day, and leads to the diff and Undo", async () => {
    await page.getByText('Summary', { exact: true }).click()
    const items = (name) => page.getByRole('region', { name }).getByRole('listitem')
    await expect(items('Files changed')).toHaveText(['~/shop/notes.txt'])
    await expect(items('Commands run')).toHaveText(['echo first; exit 3'])
    await expect(items('Refusals')).toHaveText([/settings\.json/])
    await expectAccessible(page)

    await items('Files changed').getByRole('button').click()
    await expect(dialog).toContainText(/before.*after/s)
    await expectAccessible(page)
    await dialog.getByRole('button', { name: 'Undo' }).click()
    await expect.poll(() => readFileSync(file, 'utf8')).toBe('before\n')
    await dialog.getByRole('button', { name: 'Close' }).click()
    await page.getByText('Events', { exact: true }).click()
    await page.getByRole('button', { name: 'Clear' }).click()
  })

  await test.step('hostile text is inert and legible, and the keyboard opens it', async () => {
    const command = `: '<img src=x onerror=alert(1)> \u001b[2J \u202e ${'x'.repeat(250_000)}'; echo THE-END`
    await mcp.call(`<b>\u202e${'x'.repeat(1_000_000)}`)
    await mcp.call('shell_exec', { command, cwd })
    await expect(rows.first()).toContainText('<img src=x')
    await page.getByRole('listbox').press('Home')
    await page.keyboard.press('Enter')
    await expect(dialog).toContainText('THE-END')
    expect(await page.locator('main').innerText()).not.toMatch(/[^\P{Cc}\n\t]|\u202e/u)
    await expect(page.locator('main img')).toHaveCount(0)
    await page.keyboard.press('Escape')
  })

  await test.step('a long log is drawn a screenful at a time, and holds still away from the top', async () => {
    for (let count = 0; count < 150; count++) await mcp.ok('bridge_status')
    await expect(async () => {
      await page.getByRole('listbox').press('End')
      await expect(rows.filter({ hasText: 'echo first' })).toBeVisible({ timeout: 500 })
    }).toPass()
    expect(await rows.count()).toBeLessThan(50)
    await other.ok('shell_exec', { command: 'echo third', cwd })
    await page.getByRole('button', { name: 'Back to the newest' }).click()
    await expect(rows.first()).toContainText('echo third')
  })

  await test.step('audit_tail gives a client its own events only', async () => {
    const { text } = await other.call('audit_tail', { limit: 100 })
    expect(text).toContain('echo second')
    expect(text).not.toContain('echo first')
  })

  await test.step('the export is saved where the user chooses', async () => {
    const filePath = join(drawbridge.home, 'log.csv')
    await drawbridge.app.evaluate(({ dialog }, filePath) => {
      dialog.showSaveDialog = async () => ({ canceled: false, filePath })
    }, filePath)
    await page.getByRole('button', { name: 'Export' }).click()
    await dialog.getByText('CSV', { exact: true }).click()
    await dialog.getByRole('button', { name: 'Save' }).click()
    await expect(page.getByText(/^Exported \d+ events/).first()).toBeVisible()
    expect(readFileSync(filePath, 'utf8')).toMatch(/^version,id,at.*echo first/s)
  })

  await test.step("a job's row shows its exit, and the chart counts the rows that a search finds", async () => {
    await mcp.ok('job_start', { command: 'exit 7', cwd })
    await expect(rows.first()).toContainText(/exit 7.*job_start.*Exit 7/)
    await page.getByLabel('Search the log').fill('refused')
    await expect(rows).toHaveText([/Refused$/, /settings\.json.*Refused$/])
    await expect(page.getByRole('figure')).toContainText(/^2 rows.*Unanswered 0.*Denied 2/)
  })

  await test.step('an Undo that is refused shows as failed', async () => {
    await mcp.ok('fs_write', { path: join(cwd, 'plan.txt'), content: 'by the client\n' })
    const [{ id }] = (await drawbridge.send('audit.rows', { filter: { tool: 'fs_write' } })).rows
    const { result } = await drawbridge.send('audit.record', { id })
    drawbridge.write('plan.txt', 'by the user\n')
    await expect(drawbridge.send('change.undo', { id: result.detail.change_id })).rejects.toThrow(/^conflict/)
    await page.getByLabel('Search the log').fill('failed')
    await expect(rows).toHaveText([/plan\.txt.*Failed$/])
  })

  await test.step('Overview charts the recent activity', async () => {
    await drawbridge.open('Overview')
    await expect(page.getByRole('region', { name: 'Recent activity' })).toContainText(/Denied [1-9]/)
  })
})

test('nothing acts unrecorded, and the record holds no secret', async ({ drawbridge }) => {
  const mcp = await drawbridge.start({ strictApprovals: false })
  const { page, project: cwd } = drawbridge

  await test.step('secrets in a command reach neither the log nor its index', async () => {
    const command = `export TOKEN=hunterone; : curl -H 'Authorization: Bearer huntertwo' https://me:hunterthree@a.test`
    await mcp.ok('shell_exec', { command, cwd })
    expect((await mcp.call('audit_tail')).text).toContain('TOKEN=[redacted]')
    for (const name of ['audit.db', 'audit.db-wal', 'audit-index-2.db']) {
      expect(readFileSync(join(drawbridge.data, name), 'latin1')).not.toContain('hunter')
    }
  })

  await test.step('a locked store refuses calls, but not the kill switch, whose event is stored later', async () => {
    const lock = openStore(drawbridge)
    lock.exec('BEGIN EXCLUSIVE')
    expect((await mcp.call('shell_exec', { command: 'touch ran', cwd })).text).toMatch(
      /^unavailable: .*locked/,
    )
    expect(existsSync(join(cwd, 'ran'))).toBe(false)
    const banner = page.getByText('The audit log cannot be written').first()
    await expect(banner).toBeVisible()
    await page.getByRole('button', { name: 'Disable everything' }).click()
    await expect.poll(async () => (await mcp.call('bridge_status')).text).toMatch(/disabled/)

    lock.close()
    await expect.poll(() => drawbridge.events().map(({ kind }) => kind)).toContain('kill')
    expect((await drawbridge.state()).checks).toContainEqual(
      expect.objectContaining({ id: 'audit', state: 'ok' }),
    )
  })
})

test('tampering is found by the CLI and the badge, and a crash is not taken for it', async ({
  drawbridge,
}) => {
  const mcp = await drawbridge.start({ strictApprovals: false })
  const intact = { code: 0, stdout: expect.stringContaining('all signed') }

  await test.step('after a crash in mid-call, the intent is there and the log verifies', async () => {
    const command = 'touch started; sleep 60'
    mcp.call('shell_exec', { command, cwd: drawbridge.project }).catch(() => {})
    await expect.poll(() => existsSync(join(drawbridge.project, 'started'))).toBe(true)
    await drawbridge.quit('SIGKILL')
    expect(await drawbridge.cli('audit', 'verify')).toMatchObject(intact)
    await drawbridge.launch()
    const { stdout } = await drawbridge.cli('audit', 'export')
    const events = stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line))
    expect(events).toContainEqual(
      expect.objectContaining({ kind: 'call', detail: { plan: expect.objectContaining({ command }) } }),
    )
  })

  await test.step('a cut-off end is found through the keychain, even with the anchor file rewritten', async () => {
    await drawbridge.quit()
    const [kept, last] = drawbridge.events().slice(-2)
    const store = openStore(drawbridge)
    store.exec(`DELETE FROM events WHERE id = ${last.id}`)
    store.close()
    drawbridge.write(
      join(drawbridge.data, 'audit.anchor'),
      JSON.stringify({ version: 1, id: kept.id, hash: kept.hash }),
    )
    expect(await drawbridge.cli('audit', 'verify')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`event ${last.id}`),
    })
  })

  await test.step('the badge says so until the user starts a new log', async () => {
    await drawbridge.launch()
    const { page } = drawbridge
    await drawbridge.open('Audit log')
    await page.getByRole('button', { name: 'Integrity: Altered' }).click()
    await page.getByRole('button', { name: 'Start a new log' }).click()
    await expect(page.getByRole('dialog')).toContainText('The log is intact')
  })
})
