// Today's app against each recording in upgrade/releases/, which upgrade/record.ts made with that release.
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { expect } from '@playwright/test'
import { test } from './fixtures/browsing.ts'
import { statusWith } from './fixtures/remote.ts'
import { steps, watchRuns } from './fixtures/runs.ts'
import { CLI } from './support/drawbridge.ts'
import {
  connectEditor,
  fillKeychain,
  HOME,
  ORIGIN,
  RELEASES,
  serveIssues,
  storedLists,
  takeHome,
} from './upgrade/stage.ts'
import { everyGroupOn, narrowings, readSurface } from './upgrade/surface.ts'

const releases = readdirSync(RELEASES).filter((name) => !name.startsWith('.'))
const recorded = (release, name) => JSON.parse(readFileSync(join(RELEASES, release, name), 'utf8'))
const read = (path) => readFileSync(join(HOME, path), 'utf8')

test.skip(process.platform !== 'linux', 'The recordings hold paths and programs of Linux.')

const withFixedHome = test.extend({
  drawbridge: async ({ drawbridge }, use) => {
    const endTurn = await takeHome(drawbridge)
    const issues = await serveIssues()
    await use(drawbridge)
    await Promise.all([issues.close(), drawbridge.dispose()])
    // The outer fixture removes `home` too, and by then HOME may be another run's.
    drawbridge.home = join(HOME, 'removed')
    endTurn()
  },
})

for (const release of releases) {
  withFixedHome(`what ${release} stored opens whole and still works`, async ({ drawbridge }) => {
    const data = recorded(release, 'data.json')
    execFileSync('tar', ['-xpmzf', join(RELEASES, release, 'home.tar.gz'), '--no-same-owner'], { cwd: HOME })
    fillKeychain(drawbridge.env, data.keychain)
    const settings = read('.drawbridge/settings.json')
    const events = drawbridge.events()
    const runs = watchRuns(drawbridge)
    await drawbridge.launch()

    await test.step('everything is listed as the release listed it, and the kill switch is still on', async () => {
      // An entry's warning is not stored, and depends on what this machine has installed.
      const allowlist = data.lists.allowlist.map(({ warning: _, ...stored }) => stored)
      expect(await storedLists(drawbridge)).toMatchObject({ ...data.lists, allowlist })
      expect(await runs.entries(data.runId)).toMatchObject(data.transcript)
      expect(await drawbridge.state()).toMatchObject({
        disabled: { isFromBeforeStart: true },
        notices: [],
      })
      await drawbridge.send('killSwitch.enable')
    })

    const editor = await connectEditor(drawbridge, CLI)
    await test.step('the client is still paired, under the accepted rules and hide patterns', async () => {
      expect((await editor.ok('bridge_status')).strict).toBe(false)
      const { text } = await editor.call('shell_exec', {
        command: 'cat cart.txt .env',
        cwd: drawbridge.project,
      })
      expect(text).toContain('after the change')
      expect(text).not.toContain('hidden value')
      expect((await editor.call('fs_read', { path: join(drawbridge.project, '.env') })).text).toMatch(
        /^denied/,
      )
    })

    await test.step('the receipts start their servers, and one gets its secret', async () => {
      await expect.poll(async () => (await editor.call('issues__whoami')).text).toBe(data.secret)
      await expect.poll(async () => (await editor.call('stock__echo', { text: 'hi' })).text).toBe('hi')
    })

    await test.step('the change is undone, the checkpoint restored and the client’s config put back', async () => {
      await editor.ok('fs_undo', { change_id: data.change_id })
      expect(read('shop/cart.txt')).toBe('before the change\n')

      expect(read('notes/plan.txt')).toBe('after the run\n')
      const { page } = drawbridge
      await drawbridge.open('Changes')
      await page.getByRole('listitem').filter({ hasText: 'before the run of' }).getByText('Open').click()
      await page.getByRole('checkbox', { name: 'plan.txt' }).check()
      for (const name of ['Undo the ticked changes', 'Undo changes'])
        await page.getByRole('button', { name }).click()
      await expect.poll(() => read('notes/plan.txt')).toBe('before the run\n')
      await drawbridge.open('Overview')

      const change = { id: 'cursor', action: 'undo' }
      const { hash } = await drawbridge.send('apps.preview', change)
      await drawbridge.send('apps.change', { ...change, hash })
      expect(read('.cursor/mcp.json')).toBe('{ "mcpServers": {} }\n')
    })

    await test.step('the bearer token authenticates, and the sign-in is refreshed', async () => {
      await expect.poll(async () => (await drawbridge.state()).remoteListener.kind).toBe('listening')
      expect(await statusWith(`${ORIGIN}/mcp`, data.token)).toBe(200)
      const body = new URLSearchParams({ grant_type: 'refresh_token', ...data.oauth })
      const { access_token } = await (await fetch(`${ORIGIN}/token`, { method: 'POST', body })).json()
      const client = new Client({ name: 'Notes app', version: '1' })
      const requestInit = { headers: { authorization: `Bearer ${access_token}` } }
      await client.connect(new StreamableHTTPClientTransport(new URL(`${ORIGIN}/mcp`), { requestInit }))
      const path = join(drawbridge.project, 'cart.txt')
      expect(JSON.stringify(await client.callTool({ name: 'fs_read', arguments: { path } }))).toContain(
        'before the change',
      )
      await client.close()
    })

    await test.step('the run is resumed with its conversation', async () => {
      await drawbridge.send('run.resume', { id: data.runId })
      expect((await runs.tell(data.runId, steps({ recall: true })))[0]).toContain('Plan May')
    })

    await test.step('the log keeps its events, takes in its backlog, is searched and verifies', async () => {
      expect(drawbridge.events().slice(0, events.length)).toMatchObject(events.map((event) => ({ ...event })))
      const search = async (text) => (await drawbridge.send('audit.rows', { filter: { text } })).rows
      await expect
        .poll(async () => (await search('cart.txt')).some(({ id }) => id <= events.length))
        .toBe(true)
      expect(drawbridge.events()[events.length].summary).toMatch(/disabled|kill switch/i)
      await drawbridge.send('audit.verify', { again: true })
      await expect.poll(async () => (await drawbridge.state()).audit.verdict?.state).toBe('intact')
      expect((await drawbridge.cli('audit', 'verify')).code).toBe(0)
    })

    // Without a public address, no tunnel is started.
    await test.step('the tunnel’s token is found once a named tunnel is chosen', async () => {
      await drawbridge.send('settings.set', { path: ['http', 'tunnel'], value: 'named' })
      await expect.poll(async () => (await drawbridge.state()).remoteTunnel.hasToken).toBe(true)
    })

    await test.step('the network stays open, for new pairings too, until the offer to switch is taken', async () => {
      const modeOf = async (client) => (await client.ok('bridge_status')).network_mode
      const earlier = await drawbridge.pair('Before the switch')
      expect(await modeOf(earlier)).toBe('open')
      await drawbridge.page.getByRole('button', { name: 'Switch to hosts…' }).click()
      await drawbridge.page.getByRole('dialog').getByRole('button', { name: 'Switch to hosts' }).click()
      await expect.poll(() => modeOf(earlier)).toBe('hosts')
      expect(await modeOf(await drawbridge.pair('After the switch'))).toBe('hosts')
    })

    await test.step('nothing was asked again, set aside or rewritten', async () => {
      await expect(drawbridge.requests()).toHaveCount(0)
      expect(readdirSync(drawbridge.data).filter((name) => /rejected|set-aside/.test(name))).toEqual([])
      expect(read('.drawbridge/settings.json')).toBe(settings.replace('"tunnel": "off"', '"tunnel": "named"'))
      await editor.client.close()
    })
  })
}

test('every release’s tools, arguments, settings keys, routes and commands are still accepted', async ({
  drawbridge,
  begin,
}) => {
  const surfaces = releases.map((release) => recorded(release, 'surface.json'))
  const all = (part) => [...new Set(surfaces.flatMap((surface) => Object.keys(surface[part])))]
  const commands = [...all('commands').filter((command) => command !== 'disable'), 'disable']
  const today = await readSurface(drawbridge, await begin(await everyGroupOn()), {
    routes: all('routes'),
    commands,
  })

  for (const released of surfaces) {
    const tools = Object.entries(released.tools)
    expect(tools.flatMap(([name, schema]) => narrowings(schema, today.tools[name], name))).toEqual([])
    expect(narrowings(released.settings, today.settings, 'settings')).toEqual([])
    for (const part of ['routes', 'commands'])
      for (const [name, answer] of Object.entries(released[part]))
        expect(today[part][name], name).toEqual({ ...answer, fields: expect.arrayContaining(answer.fields) })
  }
})

test('the comparison of schemas lets additions pass and names each narrowing', () => {
  const schema = (properties, required = []) => ({ type: 'object', properties, required })
  const mode = { type: 'string', enum: ['a', 'b'], maxLength: 5, default: 'a' }
  const against = (today) => narrowings(schema({ mode }), today, 'tool')
  expect(against(schema({ mode: { ...mode, enum: ['a', 'b', 'c'], maxLength: 6 }, more: mode }))).toEqual([])
  expect(against(schema({}))).toEqual(['tool.mode is gone'])
  expect(against(schema({ mode }, ['mode']))).toHaveLength(1)
  const defining = (mode) => ({ definitions: { mode } })
  expect(narrowings({}, defining(mode), 'tool')).toEqual([])
  expect(narrowings(defining(mode), defining({ ...mode, maxLength: 4 }), 'tool')).toHaveLength(1)
  for (const change of [
    { $ref: '#/definitions/mode' },
    { enum: ['a'] },
    { maxLength: 4 },
    { minLength: 1 },
    { default: 'b' },
    { type: 'number' },
    { pattern: 'a' },
  ])
    expect(against(schema({ mode: { ...mode, ...change } }))).toHaveLength(1)
})
