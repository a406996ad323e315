import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { keychainSecrets } from './fixtures/secret-scan.ts'
import { Axe } from './support/axe.ts'
import { ROOT } from './support/drawbridge.ts'
import { test } from './support/test.ts'

const FILESYSTEM = join(ROOT, 'node_modules/@modelcontextprotocol/server-filesystem/dist/index.js')

test("a client's servers are moved, edited, searched and moved back", { tag: '@slow' }, async ({
  drawbridge,
}) => {
  const note = drawbridge.write('note.txt', 'from the shop')
  const servers = {
    files: { command: 'node', args: [FILESYSTEM], env: { API_KEY: 'tiger-lily-4711-0815' } },
    box: { command: 'docker', args: ['run', '-i', 'image'] },
  }
  const original = `// Mine.\n${JSON.stringify({ mcpServers: servers }, null, 2)}\n`
  const config = drawbridge.write(join(drawbridge.home, '.cursor/mcp.json'), original)
  const mcp = await drawbridge.start({
    mcpServers: { two: { command: 'nod', args: ['${input:org}', '${input:team}'] } },
  })
  const { page } = drawbridge
  const names = async () => (await mcp.client.listTools()).tools.map(({ name }) => name)
  const button = (name, within = page) => within.getByRole('button', { name, exact: true })
  const row = (name) =>
    page.getByRole('list', { name: 'Servers' }).getByRole('listitem').filter({ hasText: name }).first()
  const dialog = page.getByRole('dialog')
  await drawbridge.open('Servers')

  await test.step('the move shows what stays, and no secret', async () => {
    await button('Move my servers').click()
    await expect(dialog).toContainText('It may not work confined. It runs a container')
    await expect(dialog).not.toContainText('tiger')
    expect((await new Axe(page).analyze()).violations).toEqual([])
    await button('Move 1 server').click()
    await expect(row('files')).toContainText('Running')
    expect(Object.values(await keychainSecrets(drawbridge))).toContain('tiger-lily-4711-0815')
    expect(readFileSync(config, 'utf8')).not.toContain('tiger')
  })
  await test.step('a mistyped command is in view, and one saved field leaves the other as typed', async () => {
    await button('Edit', row('two')).click()
    await expect(dialog.getByLabel('Command')).toBeFocused()
    await dialog.getByLabel('Command').fill(`node "${FILESYSTEM}"`)
    await button('Test').click()
    await expect(dialog).toContainText('It works')
    await dialog.getByLabel('Command').fill('node ${input:org} ${input:team}')
    await dialog.getByText('Only these hosts').click()
    await dialog.getByLabel('Hosts', { exact: true }).fill('api.example.test')
    await button('Save and restart').click()
    await expect(dialog).toBeHidden()
    await expect(row('two')).toContainText('Needs a value')
    await row('two').getByLabel('team').fill('kept')
    await row('two').getByLabel('org').fill('acme')
    await row('two').getByLabel('org').press('Enter')
    await expect(row('two').getByLabel('org')).toBeHidden()
    await expect(row('two').getByLabel('team')).toHaveValue('kept')
  })
  await test.step('a tool is turned off, and the read-only ones are allowed', async () => {
    await button('Show details', row('files')).click()
    await page.getByRole('switch', { name: 'files__write_file' }).click()
    await expect.poll(names).not.toContain('files__write_file')
    await page.getByRole('button', { name: /^Allow \d+ read-only tools$/ }).click()
    await expect(row('files')).toContainText('Runs without asking')
    expect((await new Axe(page).analyze()).violations).toEqual([])
  })
  await test.step('the client searches in place of the list', async () => {
    await drawbridge.open('Clients')
    await page.getByRole('switch', { name: 'Search for tools' }).click()
    await expect.poll(names).not.toContain('files__read_text_file')
    await expect(page.getByLabel('Port', { exact: true })).toHaveValue(/^\d+$/)
    const { tools } = await mcp.ok('servers_search', { query: 'read text file' })
    expect((await mcp.call('servers_call', { tool: tools[0].name, arguments: { path: note } })).text).toBe(
      'from the shop',
    )
  })
  await test.step('no tool or server reads the backup, even with the whole home allowed', async () => {
    const [path] = globSync(join(drawbridge.home, '.drawbridge/config-backups/*/cursor.before'))
    expect(readFileSync(path, 'utf8')).toContain('tiger')
    const open = drawbridge.write(join(drawbridge.home, 'open.txt'), 'in the open')
    const settings = drawbridge.readSettings()
    const allowlist = { ...settings.allowlist, folders: [{ path: drawbridge.home, access: 'read' }] }
    drawbridge.writeSettings({ ...settings, strictApprovals: false, allowlist })
    const readers = [
      (path) => mcp.call('fs_read', { path }),
      (path) => mcp.call('shell_exec', { command: `cat ${path}`, cwd: drawbridge.home }),
      (path) => mcp.call('servers_call', { tool: 'files__read_text_file', arguments: { path } }),
    ]
    for (const read of readers) {
      await expect.poll(async () => (await read(open)).text).toContain('in the open')
      expect((await read(path)).text).not.toContain('tiger')
    }
  })
  await test.step('Undo gives the config back', async () => {
    await drawbridge.open('Servers')
    await button('Undo…').click()
    await button('Undo the move').click()
    await expect(page.getByRole('list', { name: 'Moves' })).toBeHidden()
    expect(readFileSync(config, 'utf8')).toBe(original)
  })
})
