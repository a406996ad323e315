import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { Axe } from './support/axe.ts'
import { test } from './support/test.ts'

const CURSOR = '{\n  // Mine\n  "mcpServers": {\n    "notes": { "env": { "KEY": "plum-tree-42" } }\n  }\n}\n'

test('a new user gets from launch to an approved call, and connects a client on the way', async ({
  drawbridge,
}) => {
  const cursor = drawbridge.write(join(drawbridge.home, '.cursor/mcp.json'), CURSOR)
  drawbridge.write(join(drawbridge.home, '.claude.json'), '{\n  "broken"\n}')
  drawbridge.write(join(drawbridge.home, '.codex/history.jsonl'), '')
  await drawbridge.launch()
  const { page } = drawbridge
  const press = (name) => page.getByRole('button', { name }).click()
  const row = (hasText) =>
    page.getByRole('list', { name: 'Clients on this computer' }).getByRole('listitem').filter({ hasText })

  await test.step('the guide is there, accessible, and takes a folder', async () => {
    await expect(row('Claude Code')).toContainText('.claude.json was left alone: line 3')
    await expect(page.getByRole('button', { name: 'Send a test request' })).toBeDisabled()
    const { violations } = await new Axe(page).include('#page').analyze()
    expect(violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')).toEqual([])
    await page.getByLabel('Path of a project').fill('~')
    await press('Use it')
    await expect(page.getByText('This holds all of your home folder')).toBeVisible()
    await drawbridge.send('allowlist.remove', { entry: { list: 'folders', value: '~', access: 'write' } })
    await page.getByLabel('Path of a project').fill('~/shop')
    await press('Use it')
  })

  await test.step('one tick allows the package registries, and another takes them back', async () => {
    const hosts = async () => (await drawbridge.state()).settings.allowlist.hosts
    const registries = page.getByRole('checkbox', { name: 'Package registries' })
    await registries.click()
    await expect.poll(hosts).toEqual(expect.arrayContaining(['registry.npmjs.org', 'pypi.org']))
    await expect(registries).toBeChecked()
    await registries.click()
    await expect.poll(hosts).toEqual([])
  })

  await test.step('a change is shown first, and refused if the file has changed since', async () => {
    await press('Connect Cursor')
    await expect(page.getByRole('dialog')).toContainText('"drawbridge"')
    drawbridge.write(cursor, `${CURSOR}// Later\n`)
    await press('Make this change')
    await expect(page.getByRole('alert')).toContainText('has changed since it was shown')
    expect(readFileSync(cursor, 'utf8')).not.toContain('drawbridge')
    await press('Make this change')
    await expect(row('Cursor')).toContainText('Now start or restart Cursor')
    expect(readFileSync(cursor, 'utf8')).toMatch(/Mine.*drawbridge.*Later/s)
    expect(JSON.stringify(drawbridge.events())).not.toContain('plum-tree')
  })

  await test.step('a denied test can be sent again at once, and leaves no client or access', async () => {
    await press('Send a test request')
    await drawbridge.answer('Deny', 'Drawbridge test')
    await expect(page.getByText('You said no, so nothing ran')).toBeVisible()
    await press('Send a test request')
    await expect(page.getByText('First, let the test client in')).toBeInViewport()
    await drawbridge.answer('Pair')
    await expect(drawbridge.requests('Hello from')).toBeVisible()
    await expect(page.getByRole('button', { name: 'Always allow' })).toHaveCount(0)
    await drawbridge.answer('Allow this folder')
    await expect(page.getByText(`Hello from ${drawbridge.project}`)).toBeVisible()
    await expect(page.getByRole('heading', { name: 'You are all set' })).toBeVisible()
    expect(await drawbridge.state()).toMatchObject({ clients: [], grants: [], requests: [] })
    expect(drawbridge.events()).toContainEqual(expect.objectContaining({ kind: 'call', tool: 'shell_exec' }))
  })

  await test.step('a cancelled test, or one cut off by a crash, leaves nothing either', async () => {
    await press('Send a test request')
    await expect(drawbridge.requests()).toHaveCount(1)
    await press('Cancel the test')
    await expect(drawbridge.requests()).toHaveCount(0)
    await press('Send a test request')
    await drawbridge.answer('Pair')
    await press('Close the guide')
    await expect(page.getByRole('heading', { name: 'You are all set' })).toBeHidden()
    await drawbridge.quit('SIGKILL')
    await drawbridge.launch()
    expect(await drawbridge.state()).toMatchObject({ clients: [], guide: { isOpen: false } })
  })

  await test.step('the Clients page undoes the change, and labels a client with its own shell', async () => {
    const { page } = drawbridge
    await drawbridge.open('Clients')
    await page.getByRole('button', { name: 'Undo the change to Cursor' }).click()
    await page.getByRole('button', { name: 'Make this change' }).click()
    await expect(page.getByRole('button', { name: 'Connect Cursor' })).toBeVisible()
    expect(readFileSync(cursor, 'utf8')).toBe(`${CURSOR}// Later\n`)
    expect(existsSync(join(drawbridge.home, '.codex/config.toml'))).toBe(false)

    await drawbridge.pair('claude-code')
    const card = page.getByRole('group', { name: 'claude-code', exact: true })
    await card.getByRole('button', { name: 'Own tools not covered' }).click()
    await expect(page.getByRole('dialog')).toContainText('"deny": ["Bash"')
    await page.getByRole('button', { name: 'Start a confined agent run' }).click()
    await expect(page.getByRole('heading', { name: 'Agents', level: 1 })).toBeAttached()
  })
})
