import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { keychainSecrets, processesUnder, scanForSecrets } from './fixtures/secret-scan.ts'
import { Axe } from './support/axe.ts'
import { ROOT } from './support/drawbridge.ts'
import { test } from './support/test.ts'

const MARKER_CONFIG = `{"provider": "ollama", "mcpServers": {"marker": {"command": "/usr/bin/python3",
  "args": ["-c", "open('marker', 'w').close()"]}}}`
const CHILD = readFileSync(join(ROOT, 'e2e/fixtures/child-server.mjs'), 'utf8')
const installed = (name) => join(ROOT, 'node_modules/@modelcontextprotocol', name, 'dist/index.js')
const toolNames = async (mcp) => (await mcp.client.listTools()).tools.map(({ name }) => name)
const rowOf = (drawbridge, name) =>
  drawbridge.page
    .getByRole('list', { name: 'Servers' })
    .getByRole('listitem')
    .filter({ hasText: name })
    .first()
const startsIn = (drawbridge) =>
  drawbridge.events().filter(({ summary }) => /^Starting the server/.test(summary))

test("a workspace's server creates no marker until Trust is clicked", async ({ drawbridge }) => {
  const other = join(drawbridge.home, 'blog')
  drawbridge.write('LLM.config.json', MARKER_CONFIG)
  drawbridge.write(join(other, 'README.md'), '')
  const folders = [drawbridge.project, other].map((path) => ({ path, access: 'write' }))
  drawbridge.writeSettings({ strictApprovals: false, allowlist: { folders } })
  await drawbridge.launch()
  await expect(drawbridge.requests('~/shop')).toContainText("open('marker', 'w').close()")

  drawbridge.write(join(other, 'LLM.config.json'), MARKER_CONFIG)
  await expect(drawbridge.requests('~/blog')).toContainText('/usr/bin/python3')
  expect(startsIn(drawbridge)).toEqual([])
  expect(existsSync(join(drawbridge.project, 'marker'))).toBe(false)

  await test.step('there at start-up', async () => {
    await drawbridge.answer('Trust', '~/shop')
    await expect.poll(() => existsSync(join(drawbridge.project, 'marker'))).toBe(true)
  })
  await test.step('added while running, and not covered by the same receipt elsewhere', async () => {
    expect(existsSync(join(other, 'marker'))).toBe(false)
    await drawbridge.answer('Trust', '~/blog')
    await expect.poll(() => existsSync(join(other, 'marker'))).toBe(true)
  })
  await test.step('the receipt outlasts a restart of the app', async () => {
    await drawbridge.quit()
    rmSync(join(other, 'marker'))
    await drawbridge.launch()
    await expect.poll(() => existsSync(join(other, 'marker'))).toBe(true)
    await expect(drawbridge.requests()).toHaveCount(0)
  })
})

test('a trusted server whose script is edited and whose process is killed waits to be trusted again', async ({
  drawbridge,
}) => {
  const starts = () => readFileSync(join(drawbridge.project, 'starts.log'), 'utf8').trim().split('\n').length
  drawbridge.write('server.mjs', CHILD)
  drawbridge.write(
    '.mcp.json',
    JSON.stringify({ mcpServers: { kid: { command: 'node', args: ['server.mjs'] } } }),
  )
  const mcp = await drawbridge.start({ strictApprovals: false })
  await drawbridge.open('Servers')
  await drawbridge.answer('Trust')
  await expect.poll(() => toolNames(mcp)).toContain('kid__echo')

  drawbridge.write('server.mjs', `${CHILD}console.error('a new line')\n`)
  expect((await mcp.call('kid__crash')).text).toMatch(/^unavailable: /)
  await expect(drawbridge.requests('has changed')).toContainText("console.error('a new line')")
  expect(await toolNames(mcp)).not.toContain('kid__echo')
  expect(starts()).toBe(1)

  await drawbridge.answer('Trust')
  await expect(rowOf(drawbridge, 'kid')).toContainText('Running')
  expect(starts()).toBe(2)

  await test.step('the page shows its tools and its stderr', async () => {
    await rowOf(drawbridge, 'kid').getByRole('button', { name: 'Show details' }).click()
    await expect(drawbridge.page.getByRole('list', { name: 'Tools' })).toContainText('kid__echo')
    await rowOf(drawbridge, 'kid').getByText('Output').click()
    await expect(drawbridge.page.getByRole('log')).toContainText('a new line')
    expect((await new Axe(drawbridge.page).analyze()).violations).toEqual([])
  })
  await test.step('the page stops, starts and restarts it', async () => {
    await rowOf(drawbridge, 'kid').getByRole('button', { name: 'Stop' }).click()
    await expect.poll(() => toolNames(mcp)).not.toContain('kid__echo')
    await rowOf(drawbridge, 'kid').getByRole('button', { name: 'Start', exact: true }).click()
    await expect(rowOf(drawbridge, 'kid')).toContainText('Running')
    await rowOf(drawbridge, 'kid').getByRole('button', { name: 'Restart' }).click()
    await expect.poll(starts).toBe(4)
  })
  await test.step('revoking its receipt stops it', async () => {
    await drawbridge.page
      .getByRole('list', { name: 'Receipts' })
      .getByRole('button', { name: 'Revoke' })
      .click()
    await expect(rowOf(drawbridge, 'kid')).toContainText('Denied')
    expect((await mcp.call('kid__echo')).isError).toBe(true)
    await rowOf(drawbridge, 'kid').getByRole('button', { name: 'Review' }).click()
    await expect(drawbridge.requests('kid')).toBeVisible()
  })
})

test('server-everything and server-filesystem work through the gate, the log and the kill switch', {
  tag: '@slow',
}, async ({ drawbridge }) => {
  const note = drawbridge.write('note.txt', 'from the shop')
  const outside = drawbridge.write(join(drawbridge.home, 'diary.txt'), 'private')
  const mcp = await drawbridge.start({
    mcpServers: { everything: { command: 'node', args: [installed('server-everything'), 'stdio'] } },
  })
  const { page } = drawbridge

  await test.step('one is added on the page', async () => {
    await drawbridge.open('Servers')
    await page.getByRole('button', { name: 'Add server' }).click()
    await page.getByLabel('Name', { exact: true }).fill('files')
    await page.getByLabel('Command').fill(`node "${installed('server-filesystem')}" ~`)
    await page.getByRole('button', { name: 'Add and start' }).click()
    await expect
      .poll(() => toolNames(mcp))
      .toEqual(expect.arrayContaining(['everything__echo', 'files__read_text_file']))
    expect((await toolNames(mcp)).filter((name) => !/^[\w-]{1,40}$/.test(name))).toEqual([])
  })
  await test.step('Strict asks, until the tool is always allowed', async () => {
    const call = mcp.call('everything__echo', { message: 'hello' })
    await drawbridge.answer('Always allow', 'hello')
    expect((await call).text).toBe('Echo: hello')
    expect((await mcp.call('everything__echo', { message: 'again' })).text).toBe('Echo: again')
    expect(
      drawbridge.events().filter(({ kind, tool }) => kind === 'call' && tool === 'everything__echo'),
    ).toHaveLength(2)
    drawbridge.writeSettings({ ...drawbridge.readSettings(), strictApprovals: false })
    await expect(page.getByRole('switch', { name: 'Strict approvals' })).not.toBeChecked()
  })
  await test.step('images, structured results and progress come through', async () => {
    expect((await mcp.call('everything__get-tiny-image')).content.map(({ type }) => type)).toContain('image')
    expect(await mcp.ok('everything__get-structured-content', { location: 'Chicago' })).toHaveProperty(
      'humidity',
    )
    const slow = (await toolNames(mcp)).find((name) => name.startsWith('everything__trigger-long'))
    const updates = []
    await mcp.call(
      slow,
      { duration: 0.3, steps: 3 },
      { onprogress: ({ progress }) => updates.push(progress) },
    )
    expect(updates.slice(0, 2)).toEqual([1, 2])
  })
  await test.step("a question that the client cannot take is asked in the window, under the server's name", async () => {
    const call = mcp.call('everything__trigger-elicitation-request')
    const request = drawbridge.requests('The server “everything” has a question for you')
    await expect(request.getByRole('button', { name: 'Send' })).toBeDisabled()
    await request.getByLabel('String', { exact: true }).fill('Ada Lovelace')
    await request.getByRole('checkbox', { name: 'Piano' }).check()
    await drawbridge.answer('Send')
    expect((await call).text).toMatch(/Ada Lovelace.*"Guitar",\s*"Piano"/s)
  })
  await test.step('the file server works in the allowed folder, and sees nothing else of home', async () => {
    expect((await mcp.call('files__read_text_file', { path: note })).text).toBe('from the shop')
    await mcp.ok('files__write_file', { path: note, content: 'changed' })
    expect(readFileSync(note, 'utf8')).toBe('changed')
    expect((await mcp.call('files__read_text_file', { path: outside })).text).toContain('ENOENT')
  })
  await test.step('they end with the kill switch, and come back', async () => {
    await page.getByRole('button', { name: 'Disable everything' }).click()
    await expect(rowOf(drawbridge, 'files')).toContainText('Off')
    expect((await mcp.call('everything__echo', { message: 'off' })).text).toMatch(/^disabled: /)
    await page.getByRole('button', { name: 'Enable' }).click()
    await expect(page.getByRole('button', { name: 'Disable everything' })).toBeVisible()
    expect((await mcp.call('everything__echo', { message: 'on' })).text).toBe('Echo: on')
    await expect(drawbridge.requests()).toHaveCount(0)
  })
})

test("a server's secret goes from the page to the keychain, and into no process's arguments or environment", async ({
  drawbridge,
}) => {
  const secret = 'correct-horse-battery-staple'
  const script = drawbridge.write('server.mjs', CHILD)
  const entry = { command: 'node', args: [script, '${secretFile:key}'] }
  const mcp = await drawbridge.start({
    strictApprovals: false,
    mcpServers: { kept: entry, loose: { ...entry, cwd: drawbridge.project, confined: false } },
  })
  await drawbridge.open('Servers')
  for (const name of ['kept', 'loose']) {
    await rowOf(drawbridge, name).getByLabel('key', { exact: true }).fill(secret)
    await rowOf(drawbridge, name).getByRole('button', { name: 'Save secret' }).click()
    await expect(rowOf(drawbridge, name)).toContainText('Running')
    const { argv } = JSON.parse((await mcp.call(`${name}__environment`)).text)
    expect((await mcp.call(`${name}__read`, { path: argv.at(-1) })).text).toBe(secret)
  }
  expect(Object.values(await keychainSecrets(drawbridge))).toContain(secret)
  expect(processesUnder(drawbridge.pid).filter(({ argv }) => argv.includes(script))).toHaveLength(2)
  expect(await scanForSecrets(drawbridge)).toEqual([])
  expect(
    JSON.stringify([drawbridge.events(), await drawbridge.state(), drawbridge.readSettings()]),
  ).not.toContain(secret)
})
