import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './support/test.ts'

async function enter(scope, name, text) {
  const field = scope.getByRole('textbox', { name, exact: true })
  await field.fill(text)
  await field.press('Enter')
}

test('the Allowlist page edits every list, and the gate follows at once', async ({ drawbridge }) => {
  drawbridge.env.SHOP_TOKEN = 'a-value-of-the-user'
  const mcp = await drawbridge.start()
  const { page, home, project: cwd } = drawbridge
  const saved = () => drawbridge.readSettings().allowlist
  const section = (name) => page.getByRole('region', { name, exact: true })
  await drawbridge.open('Allowlist')

  await test.step('a typed folder is allowed, shows its last use, and can hide files', async () => {
    const plan = drawbridge.write(join(home, 'notes/plan.md'), 'plan')
    const secret = drawbridge.write(join(home, 'notes/.env'), 'KEY=1')
    await enter(page, 'New folder', 'notes')
    await expect(section('Folders').getByRole('alert')).toContainText('~/')
    await enter(page, 'New folder', '~/notes')
    const row = section('Folders').getByRole('listitem').filter({ hasText: '~/notes' })
    await expect(row).toContainText('Not used yet')
    await mcp.ok('fs_read', { path: plan })
    await expect(row).toContainText('Used just now')

    await row.getByRole('radio', { name: 'Read' }).click()
    await row.getByRole('button', { name: 'Hide files' }).click()
    await page.getByRole('dialog').getByRole('textbox').fill('.env\n\n*.pem')
    await page.getByRole('button', { name: 'Save' }).click()
    await expect(row).toContainText('hides .env, *.pem')
    expect((await mcp.call('fs_read', { path: secret })).text).toMatch(/^denied/)

    await row.getByRole('button', { name: 'Remove' }).click()
    await expect(row).toHaveCount(0)
    await page.getByRole('button', { name: 'Restore' }).click()
    await expect
      .poll(() => saved().folders[1])
      .toEqual({ path: '~/notes', access: 'read', hide: ['.env', '*.pem'] })
  })

  await test.step('each list of text takes an entry and gives it up', async () => {
    for (const [list, noun, value] of [
      ['commands', 'command', 'git status'],
      ['unconfinedCommands', 'unconfined command', 'git push'],
      ['serverTools', 'server tool', 'notes__search'],
      ['sites', 'site', 'https://example.com/*'],
      ['apps', 'app', '/usr/bin/xcalc'],
      ['env', 'variable', 'EDITOR_THEME'],
      ['redirectUris', 'redirect target', 'https://example.com/callback'],
    ]) {
      await enter(page, `New ${noun}`, value)
      await expect.poll(() => saved()[list]).toEqual([value])
      await page.getByRole('button', { name: `Remove ${value}` }).press('Enter')
      await expect.poll(() => saved()[list] ?? []).toEqual([])
    }
  })

  await test.step('the trial asks the gate and runs nothing, and a refusal is one click from a rule', async () => {
    const trial = section('What would happen if…')
    await trial.getByRole('textbox', { name: 'Folder' }).fill(cwd)
    await enter(trial, 'Command to try', 'touch made')
    await expect(trial.getByRole('status')).toContainText('It would ask you')

    const refused = mcp.call('shell_exec', { command: 'touch made', cwd })
    await drawbridge.answer('Deny')
    await refused
    await page.getByRole('button', { name: 'Make it a rule' }).click()
    await expect(trial.getByRole('status')).toContainText('It would run')
    expect(existsSync(join(cwd, 'made'))).toBe(false)
    await mcp.ok('shell_exec', { command: 'touch made', cwd })
  })

  await test.step('variables are listed by name alone, and a withheld one can be passed', async () => {
    await page.getByRole('button', { name: 'Pass SHOP_TOKEN' }).press('Enter')
    await expect(page.getByRole('list', { name: 'Passed variables' })).toContainText('SHOP_TOKEN')
    await expect(page.locator('body')).not.toContainText('a-value-of-the-user')
    const printed = mcp.ok('shell_exec', { command: 'echo $SHOP_TOKEN', cwd })
    await drawbridge.answer('Allow once')
    expect((await printed).stdout).toBe('a-value-of-the-user\n')
  })
})

test('grants, settings and clients are changed from their pages', async ({ drawbridge }) => {
  const mcp = await drawbridge.start()
  const { page, home, project: cwd } = drawbridge
  const button = (name) => page.getByRole('button', { name, exact: true })

  await test.step('a folder is granted ahead of time, and revoked', async () => {
    await drawbridge.open('Grants')
    await page.getByRole('combobox', { name: 'Duration' }).selectOption('8 hours')
    await button('Give grant').click()
    await expect(page.getByRole('list', { name: 'Live grants' })).toContainText(
      /~\/shop.*ends in (8 h|7 h 5)/,
    )
    await mcp.ok('shell_exec', { command: 'touch granted', cwd })
    await button('Revoke').click()
    await expect(page.getByText('No live grants')).toBeVisible()
    const asked = mcp.call('shell_exec', { command: 'touch later', cwd })
    await drawbridge.answer('Deny')
    await asked
  })

  await test.step('settings are saved, and a bad value is refused with its cause', async () => {
    await drawbridge.open('Settings')
    await expect(page.getByRole('list', { name: 'Health checks' })).toContainText('Keychain')
    await enter(page, 'Port', '70000')
    await expect(page.getByRole('alert')).toContainText('65535')
    await enter(page, 'Port', '7500')
    await enter(page, 'Days to keep events', '30')
    await button('Add agent').click()
    await page.getByRole('textbox', { name: 'Name', exact: true }).fill('mine')
    await page.getByRole('dialog').getByRole('button', { name: 'Save' }).click()
    await expect
      .poll(() => drawbridge.readSettings())
      .toMatchObject({
        http: { port: 7500 },
        audit: { maxAgeDays: 30 },
        agents: { mine: { command: 'opencode', args: ['acp'] } },
      })
    await page.getByRole('switch', { name: 'Start at login' }).click()
    await expect(page.getByRole('switch', { name: 'Start at login' })).toBeChecked()
    expect(readdirSync(join(home, '.config/autostart'))).toHaveLength(1)
  })

  await test.step('a loosened settings.json is a notice with Undo, and a broken one a banner', async () => {
    const notices = page.getByRole('region', { name: 'Notices' })
    drawbridge.writeSettings({ ...drawbridge.readSettings(), strictApprovals: false })
    await notices.getByRole('button', { name: 'Undo' }).click()
    await expect.poll(() => drawbridge.readSettings().strictApprovals).not.toBe(false)
    const good = drawbridge.readSettings()
    drawbridge.writeSettings('{\n  "strictApprovals": oops\n}')
    await expect(notices).toContainText(/line 2/i)
    drawbridge.writeSettings(good)
    await expect(notices).not.toContainText(/line 2/i)
  })

  await test.step('a client shows its program and reach, and full access takes a confirmation', async () => {
    await drawbridge.open('Clients')
    const card = page.getByRole('group', { name: 'Test client' })
    const client = async () => (await drawbridge.state()).clients[0]
    await expect(card).toContainText(process.execPath)
    await expect(card).toContainText('decided by host')
    await card.getByRole('radio', { name: 'Open' }).click()
    await expect(card).toContainText('local services, such as a database on localhost, are reachable')
    await card.getByRole('switch', { name: 'Network' }).click()
    await expect(card).toContainText('neither the internet nor local services')

    await card.getByRole('radio', { name: 'Full access' }).click()
    await expect(page.getByRole('dialog')).toContainText('can do whatever you can')
    expect(await client()).toMatchObject({ access: 'confined', network: false })
    await button('Give full access').click()
    await expect(card).toContainText('can do whatever you can')
    expect(await client()).toMatchObject({ access: 'full' })

    await button('Forget…').click()
    await button('Forget this client').click()
    await expect(page.getByText('No client yet')).toBeVisible()
    expect(await page.locator('#page').evaluate((it) => it.inert)).toBe(false)
  })
})
