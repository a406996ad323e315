// Strict stays on here, so no name that a page or the browser itself asks for is ever looked up.
import { spawn } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { tabOf, test } from './fixtures/browsing.ts'
import { serve } from './fixtures/runs.ts'
import { processesUnder } from './fixtures/secret-scan.ts'
import { COOKIE } from './fixtures/shop-site.ts'
import { CLI } from './support/drawbridge.ts'
import { freePort } from './support/free-port.ts'

test.skip(process.platform !== 'linux', 'The separate browser needs a network namespace.')

const DEV_SERVER = readFileSync(join(import.meta.dirname, 'fixtures/dev-server.mjs'))

async function startDevServer(drawbridge, mcp) {
  const port = await freePort()
  drawbridge.write('dev-server.mjs', DEV_SERVER)
  const starting = mcp.ok('job_start', { command: `node dev-server.mjs ${port}` })
  await drawbridge.answer('Allow this folder')
  await mcp.ok('job_read', { job_id: (await starting).job_id, wait_for_port: port })
  return `http://localhost:${port}`
}

const browsersOf = (drawbridge) =>
  processesUnder(drawbridge.pid).filter(({ argv }) => argv.includes('--user-data-dir=/tmp/profile'))

test("a folder grant shows the client's own server, in a browser that reaches only what the client may", async ({
  drawbridge,
}) => {
  test.slow()
  const [allowed, other] = await Promise.all([0, 1].map(() => serve((_, response) => response.end())))
  const http = { enabled: true, port: await freePort() }
  const secret = drawbridge.write(join(drawbridge.home, 'diary.txt'), 'Dear diary')
  drawbridge.env.SHOP_KEY = 'passed-to-commands'
  const credentials = { forge: { hosts: ['forge.test'], env: 'FORGE_TOKEN', from: { command: ['true'] } } }
  const mcp = await drawbridge.start({
    http,
    credentials,
    allowlist: { hosts: [`localhost:${allowed.port}`], env: ['SHOP_KEY'] },
  })
  const origin = await startDevServer(drawbridge, mcp)
  const requests = () => drawbridge.events().filter(({ kind }) => kind === 'request').length
  const asked = requests()
  const tab = tabOf(mcp, await mcp.ok('browser_open', { url: origin }))

  await test.step('it works with no personal browser', async () => {
    expect(await tab.act('click', 'Press')).toContain('Pressed')
    expect((await tab.call('browser_screenshot')).content[0].type).toBe('image')
    expect((await mcp.ok('browser_tabs')).tabs).toMatchObject([{ tab_id: tab.id, title: 'Dev' }])
  })

  await test.step('a script runs there, and its value is bounded', async () => {
    const evaluate = (text) => tab.call('browser_act', { action: 'evaluate', text })
    for (const [script, value] of [
      ['document.title', '"Dev"'],
      ["const { status } = await fetch('/'); ({ status })", '{"status":200}'],
      ["async () => document.querySelectorAll('title')", '["<title>Dev</title>"]'],
      ['void 0', 'undefined'],
    ])
      expect((await evaluate(script)).fields.values).toEqual([value])
    expect((await evaluate("'x'.repeat(1e6)")).fields.values[0]).toMatch(/^"x{19999}… \(cut at 20000/)
    expect((await evaluate('missing()')).text).toMatch(/^invalid_input: The script threw "ReferenceError/)
  })

  await test.step("a page reaches the client's hosts and no other, and never asks", async () => {
    const given = JSON.stringify([[allowed.port, other.port, http.port], secret])
    const url = `${origin}/reach?with=${encodeURIComponent(given)}`
    const text = await tab.act('navigate', undefined, { url, wait_for: 'All tried' })
    expect(tab.snapshot).toContain('All tried')
    expect(allowed.requests.map((request) => request.url)).toEqual(
      expect.arrayContaining(['/fetch', '/redirect', '/socket', '/image', '/frame']),
    )
    expect(other.requests).toEqual([])
    expect(text).not.toContain('Dear diary')
    expect(/kept the browser from (.*)\. request_access/.exec(text)[1].split(', ').sort()).toEqual(
      [`localhost:${other.port}`, `localhost:${http.port}`, 'named.test:80'].sort(),
    )
    // A name is looked up only after its intent is in the log.
    const connections = drawbridge.events().filter(({ tool }) => tool === 'connection')
    const logged = (wanted) => JSON.stringify(connections.filter(({ kind }) => kind === wanted))
    expect(logged('call')).toContain(`localhost:${allowed.port}`)
    expect(logged('call')).not.toContain('.test')
    expect(logged('refusal')).toContain('named.test:80')
  })

  await test.step("its sandbox has neither the project, nor the job's caches, nor its secrets", () => {
    const sightOf = ({ pid, environment }) => environment + readFileSync(`/proc/${pid}/mountinfo`, 'utf8')
    const job = processesUnder(drawbridge.pid).find(({ argv }) => argv.startsWith('node dev-server.mjs'))
    // Chromium overwrites its own environment with its title, so its relay shows what it was given.
    const relay = processesUnder(drawbridge.pid).find(({ argv }) => argv.startsWith('/run/browser/relay'))
    const browser = sightOf(relay)
    expect(browser).toContain('XDG_CACHE_HOME=/tmp/cache')
    expect(browser).toContain('/run/browser-extension')
    for (const part of [` ${drawbridge.project} `, '/sandboxes/', 'FORGE_TOKEN', 'GIT_SSH', 'SHOP_KEY']) {
      expect(sightOf(job)).toContain(part)
      expect(browser).not.toContain(part)
    }
  })

  await test.step('a tab goes to no other port or scheme, and keeps no download', async () => {
    const elsewhere = `http://localhost:${other.port}/`
    const never = [elsewhere, `${origin}/go?to=${elsewhere}`, `http://localhost:${http.port}/phone`]
    for (const url of [...never, `file://${secret}`]) expect(await tab.go(url), url).toMatch(/^denied: /)
    const download = await tab.call('browser_file', { action: 'download', url: origin, path: 'page.html' })
    expect(download.text).toContain('keeps no downloads')
    for (const url of [elsewhere, 'about:blank']) {
      const leaving = { text: `location.href = '${url}'; 'Its' + 'value'`, wait_for: 'Never' }
      expect(await tab.act('evaluate', undefined, leaving)).toMatch(
        /^denied: The page tried to go(?!.*Itsvalue)/s,
      )
    }
    expect((await mcp.call('browser_open', { url: elsewhere })).text).toMatch(/^unavailable: /)
    expect(other.requests).toEqual([])
    expect(requests()).toBe(asked)
  })

  await test.step('it ends with the grant, while the server goes on', async () => {
    expect(browsersOf(drawbridge)).not.toEqual([])
    await drawbridge.open('Grants')
    await drawbridge.page.getByRole('button', { name: 'Revoke' }).click()
    await expect.poll(() => browsersOf(drawbridge)).toEqual([])
    expect((await tab.call('browser_snapshot')).isError).toBe(true)
    expect((await mcp.call('browser_open', { url: origin })).text).toContain('needs a folder grant')
  })
})

test("the separate browser has no cookie of the user's, is one client's, and ends with the kill switch", {
  tag: '@slow',
}, async ({ drawbridge, chromium, site, begin }) => {
  test.slow()
  const mcp = await begin()
  const origin = (await startDevServer(drawbridge, mcp)).replace('localhost', 'dev.localhost')
  // A cookie is for a host on every port, so the user's sign-in there would go to the client's server.
  await chromium.send('Target.createTarget', { url: site.at('dev.localhost', '/login') })
  await expect.poll(() => site.hits).toContain('dev.localhost/')

  const tab = tabOf(mcp, await mcp.ok('browser_open', { url: origin }))
  expect(tab.snapshot).toContain('Cookies: none')
  expect(await tab.go(origin)).toContain('Cookies: visit=earlier')
  expect(await tab.go(`${origin}/manual.pdf`)).toContain('The tab shows a PDF')
  expect(await tab.act('back')).toContain('Cookies: visit=earlier')
  const personal = mcp.ok('browser_open', { url: origin, sites: [`${origin}/*`] })
  await drawbridge.answer('Allow for 15 minutes')
  expect((await personal).snapshot).toContain(COOKIE)

  for (const text of ['for (;;);', 'await new Promise(() => {})'])
    expect(await tab.act('evaluate', undefined, { text })).toMatch(/^unavailable: The script did not finish/)
  expect(await tab.act('evaluate', undefined, { text: '6 * 7' })).toContain('Value: 42')
  const script = { tab_id: (await personal).tab_id, action: 'evaluate', text: 'document.cookie' }
  expect((await mcp.call('browser_act', script)).text).toMatch(/^denied: No script runs/)

  const stranger = await drawbridge.pair('Stranger')
  expect((await stranger.call('browser_snapshot', { tab_id: tab.id })).text).toMatch(/^not_found: /)

  const busy = { text: "await fetch('/'); for (;;);" }
  expect(await tab.act('evaluate', undefined, busy)).toContain('the tab was closed')

  expect(browsersOf(drawbridge)).not.toEqual([])
  await drawbridge.cli('disable')
  await expect.poll(() => browsersOf(drawbridge)).toEqual([])
})

test('a run sees its own server, whose port stays private', { tag: '@slow' }, async ({ drawbridge }) => {
  test.slow()
  await drawbridge.start()
  const port = await freePort()
  drawbridge.write('dev-server.mjs', DEV_SERVER)
  const command = `node dev-server.mjs ${port} &
    until curl -so /dev/null localhost:${port}; do sleep 0.1; done; drawbridge connect`
  const run = spawn(CLI, ['run', '--', 'sh', '-c', command], { cwd: drawbridge.project, env: drawbridge.env })
  let output = ''
  run.stdout.on('data', (text) => (output += text))
  await drawbridge.answer('Allow this task')
  const url = `http://localhost:${port}/`
  const clientInfo = { name: 'Agent', version: '1' }
  for (const [id, method, params] of [
    [1, 'initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo }],
    [2, 'tools/call', { name: 'browser_open', arguments: { url } }],
  ])
    run.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`)
  await expect.poll(() => output, { timeout: 60_000 }).toContain('"id":2')
  expect(output).toContain('Cookies: none')
  await expect(fetch(url)).rejects.toThrow()
  run.stdin.end()
  await expect.poll(() => browsersOf(drawbridge)).toEqual([])
})
