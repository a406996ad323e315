// Promise 9: a connection out of a sandbox passes the gate, by name and port.
import { execFileSync } from 'node:child_process'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { test } from './fixtures/in-internet.ts'
import { SCRIPTED, steps, watchRuns } from './fixtures/runs.ts'

test.skip(process.platform !== 'linux', "The tests' internet is a Linux network namespace.")

/** Answers with its address, and never finishes answering /stream. */
async function serve(internet, address, port = 80) {
  const site = { paths: [], streams: 0 }
  const server = createServer((request, response) => {
    site.paths.push(request.url)
    if (request.url !== '/stream') return response.end(`reached ${address}\n`)
    site.streams++
    response.on('close', () => site.streams--).write('open\n')
  })
  await internet.listen(server, address, port)
  return site
}

/** Plays registry.npmjs.org, where every package exists. */
async function serveRegistry(internet, drawbridge) {
  drawbridge.write(join(drawbridge.home, 'package/package.json'), '{ "version": "1.0.0" }')
  const tarball = execFileSync('tar', ['-cz', 'package'], { cwd: drawbridge.home })
  const server = createServer(({ url, method }, response) => {
    if (method === 'POST') return response.end('{}')
    if (url.endsWith('.tgz')) return response.end(tarball)
    const name = url.slice(1)
    const version = { name, version: '1.0.0', dist: { tarball: `http://registry.npmjs.org/${name}/1.tgz` } }
    response.end(JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } }))
  })
  await internet.listen(server, '203.0.113.13', 80)
}

test('nothing leaves a sandbox undecided', async ({ drawbridge, internet }) => {
  const shop = await serve(internet, '203.0.113.10')
  const other = await serve(internet, '203.0.113.11')
  const printer = await serve(internet, '10.9.0.5')
  const database = await serve(internet, '127.0.0.1', 5432)
  const mcp = await drawbridge.start({ allowlist: { commands: ['curl'] } })
  const { page } = drawbridge
  const shell = (command, more = {}) => mcp.call('shell_exec', { command, ...more })
  expect(await mcp.ok('bridge_status')).toMatchObject({ network: true, network_mode: 'hosts' })

  await test.step('many connections wait behind one request, and "Allow once" ends with the command', async () => {
    const command = 'curl -sS --parallel --parallel-immediate "http://shop.example/[1-20]"'
    const running = shell(command)
    await expect(drawbridge.requests()).toContainText(['Test client wants to connect to shop.example:80'])
    await expect(drawbridge.requests()).toContainText(command)
    await expect(drawbridge.requests()).toContainText('An answer covers ports 80, 443 and 22.')
    expect(shop.paths).toEqual([])
    await drawbridge.answer('Allow once')
    expect((await running).fields.stdout).toBe('reached 203.0.113.10\n'.repeat(20))

    const again = shell(command)
    await drawbridge.answer('Deny', 'shop.example')
    expect((await again).text).toMatch(/connection to shop.example:80 failed: The user denied this/)
    expect(shop.paths).toHaveLength(20)
  })

  await test.step('the log has the intent, and one event with the bytes', async () => {
    const logged = () => drawbridge.events().filter(({ tool }) => tool === 'connection')
    await expect.poll(() => logged().filter(({ kind }) => kind === 'system')).toHaveLength(1)
    expect(logged().filter(({ kind }) => kind === 'call')).toHaveLength(1)
    const detail = JSON.parse(logged().find(({ kind }) => kind === 'system').detail)
    expect(detail).toMatchObject({ host: 'shop.example', connections: 20 })
    expect(detail.bytes_received).toBeGreaterThan(20 * 'reached 203.0.113.10\n'.length)
  })

  await test.step('a name is not looked up while it waits, and the result says that it waits', async () => {
    const { text } = await shell('curl -sS -m 1 http://secret.leak.example/')
    expect(text).toContain('A request to connect to secret.leak.example:80 is waiting for the user')
    await drawbridge.answer('Deny', 'secret.leak.example')
    expect(internet.lookups.filter((name) => name.includes('leak'))).toEqual([])
  })

  await test.step('Activity shows a live connection, and revoking its grant cuts it', async () => {
    const { job_id } = await mcp.ok('job_start', { command: 'curl -sSN http://shop.example/stream' })
    await drawbridge.answer('Allow for 15 minutes')
    await drawbridge.open('Activity')
    await expect(page.getByRole('list', { name: 'Connections' })).toContainText('shop.example:80')
    await expect.poll(() => shop.streams).toBe(1)
    await drawbridge.send('grant.revoke', { id: (await drawbridge.state()).grants[0].id })
    await expect.poll(() => shop.streams).toBe(0)
    expect((await mcp.call('job_read', { job_id })).text).toContain('was closed')
  })

  await test.step('a host is added on the Allowlist page, and removing it cuts its connection', async () => {
    await drawbridge.open('Allowlist')
    const field = page.getByRole('textbox', { name: 'New host' })
    await field.fill('https://Other.example/path')
    await field.press('Enter')
    await expect(page.getByText('Write other.example,')).toBeVisible()
    await field.fill('Other.Example.')
    await field.press('Enter')
    await expect.poll(() => drawbridge.readSettings().allowlist.hosts).toEqual(['other.example'])
    await mcp.ok('job_start', { command: 'curl -sSN http://other.example/stream' })
    await expect.poll(() => other.streams).toBe(1)
    await page.getByRole('button', { name: 'Remove other.example' }).click()
    await expect.poll(() => other.streams).toBe(0)
  })

  await test.step("wait_for_port counts the client's own server, and neither counts nor asks for the machine's", async () => {
    await drawbridge.send('strict.set', { on: false })
    const { job_id } = await mcp.ok('job_start', { command: `node -e 'net.createServer().listen(3000)'` })
    const waitFor = (port, timeout_ms) => mcp.ok('job_read', { job_id, wait_for_port: port, timeout_ms })
    expect(await waitFor(3000)).toMatchObject({ port_open: true })
    ;(await internet.connect('127.0.0.1', 3000)).destroy()
    expect(await waitFor(5432, 300)).toMatchObject({ port_open: false })
    expect((await drawbridge.state()).requests).toEqual([])
    await mcp.ok('job_kill', { job_id })
  })

  await test.step('with Strict off a public host connects, and what is local still asks', async () => {
    expect((await shell('curl -sS http://other.example/')).text).toContain('reached 203.0.113.11')
    const printing = shell('curl -sS http://printer.example/')
    await drawbridge.answer('Deny', 'leads to 10.9.0.5')
    await printing
    expect(printer.paths).toEqual([])

    const querying = shell('curl -sS http://127.0.0.1:5432/')
    await expect(drawbridge.requests('localhost:5432')).toBeVisible()
    expect(database.paths).toEqual([])
    await drawbridge.answer('Always allow')
    expect((await querying).text).toContain('reached 127.0.0.1')
    expect(drawbridge.readSettings().allowlist.hosts).toEqual(['localhost:5432'])
  })

  await test.step('the kill switch cuts what is open, and an open network asks for nothing', async () => {
    await mcp.ok('job_start', { command: 'curl -sSN http://other.example/stream' })
    await expect.poll(() => other.streams).toBe(1)
    await drawbridge.send('killSwitch.disable')
    await expect.poll(() => other.streams).toBe(0)
    await drawbridge.send('killSwitch.enable')
    await drawbridge.open('Clients')
    await page.getByRole('radio', { name: 'Open' }).click()
    await expect(page.getByRole('radio', { name: 'Open' })).toBeChecked()
    expect((await shell('curl -sS http://printer.example/')).text).toContain('reached 10.9.0.5')
  })
})

test("a folder grant brings the groups that were ticked, and a run's hosts are decided too", async ({
  drawbridge,
  internet,
}) => {
  await Promise.all(['10', '12', '13'].map((last) => serve(internet, `203.0.113.${last}`)))
  const git = (...args) => execFileSync('git', args, { cwd: drawbridge.project, env: drawbridge.env })
  git('init', '-q')
  git('remote', 'add', 'origin', 'git@forge.example:team/shop.git')
  const mcp = await drawbridge.start({ agents: { scripted: { ...SCRIPTED, internet: true } } })
  await expect.poll(async () => (await drawbridge.state()).network.groups).toHaveLength(2)
  git('remote', 'add', 'later', 'https://shop.example/shop.git')
  await drawbridge.send('settings.set', { path: ['allowlist', 'commands'], value: ['true'] })

  const installing = mcp.ok('shell_exec', {
    command: 'curl -sS http://registry.npmjs.org/ http://forge.example/',
  })
  await expect(drawbridge.requests()).toContainText('All of forge.example, not only')
  await drawbridge.requests().getByRole('checkbox', { name: 'With package registries' }).check()
  await drawbridge.requests().getByRole('checkbox', { name: 'With git remotes' }).check()
  await drawbridge.answer('Allow this folder')
  expect((await installing).stdout).toBe('reached 203.0.113.13\nreached 203.0.113.12\n')

  const { run_id } = await mcp.ok('agent_start', {
    agent: 'scripted',
    cwd: drawbridge.project,
    prompt: 'Hello',
  })
  const fetching = watchRuns(drawbridge).tell(run_id, steps({ sh: 'curl -sS http://shop.example/' }))
  await drawbridge.answer('Allow for 15 minutes', 'connect to shop.example:80')
  expect((await fetching)[0]).toContain('reached 203.0.113.10')
})

test('under Strict, a real npm install makes one request and a few events', { tag: '@slow' }, async ({
  drawbridge,
  internet,
}) => {
  await serveRegistry(internet, drawbridge)
  drawbridge.write('package.json', '{}')
  drawbridge.write('.npmrc', 'registry=http://registry.npmjs.org/')
  const mcp = await drawbridge.start({ allowlist: { commands: ['npm install'] } })
  const twenty = (prefix) => Array.from({ length: 20 }, (_, index) => `${prefix}-${index}`).join(' ')
  // A second request would hold the install, since only one is answered.
  const expectInstalled = async (installing) => {
    expect((await installing).stdout).toContain('added 20 packages')
    expect((await drawbridge.state()).requests).toEqual([])
  }

  await test.step('under a command rule, the request is for the registry', async () => {
    const installing = mcp.ok('shell_exec', { command: `npm install ${twenty('first')}` })
    await drawbridge.answer('Allow once', 'connect to registry.npmjs.org')
    await expectInstalled(installing)
    await expect
      .poll(() => drawbridge.events().flatMap(({ tool, kind }) => (tool === 'connection' ? kind : [])))
      .toEqual(['call', 'result', 'system'])
  })

  await test.step('without a rule, the request is for the command, and its tick brings the registry', async () => {
    const installing = mcp.ok('shell_exec', { command: `npm add ${twenty('second')}` })
    await drawbridge.requests().getByRole('checkbox', { name: 'With package registries' }).check()
    await drawbridge.answer('Allow this folder')
    await expectInstalled(installing)
  })
})
