import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, globSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { CHILD, KID, startWorld, writeIn } from '../servers.fixture.ts'

const BOTH = { allowlist: { folders: ['~/shop', '~/blog'].map((path) => ({ path, access: 'write' })) } }

test('results, errors, progress, schemas and cancellation pass through as they are', async () => {
  const world = startWorld()
  const inputSchema = {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    type: 'object',
    $defs: { name: { $anchor: 'name', type: 'string' } },
    properties: { name: { $ref: '#/$defs/name' } },
    unevaluatedProperties: false,
  }
  const extra = [
    { name: 'typed', inputSchema },
    { name: 'faulty', inputSchema: { type: 'string' } },
    { name: 'sound', outputSchema: inputSchema },
    { name: 'python', outputSchema: { type: 'object', properties: { id: { pattern: '(?P<id>.)' } } } },
  ]
  world.write('server.mjs', CHILD.replace('extraTools = []', `extraTools = ${JSON.stringify(extra)}`))
  await world.trusted()
  const listed = (tool) => world.gate.list('client').find(({ name }) => name === `kid__${tool}`)
  expect([listed('typed').inputSchema, listed('sound').outputSchema]).toEqual([inputSchema, inputSchema])
  expect(listed('python').outputSchema).toBeUndefined()
  const { log } = await world.send('server.details', { id: world.server().id })
  expect(log).toMatch(/faulty is left out.*\n.*output schema of python is left out: Invalid regular/)

  const result = {
    content: [
      { type: 'text', text: '😀', annotations: { priority: 1 }, novel: true },
      { type: 'image', data: 'AA==', mimeType: 'image/png' },
      { type: 'audio', data: 'AA==', mimeType: 'audio/wav' },
      { type: 'resource', resource: { uri: 'test://a', text: 'a' } },
      { type: 'resource_link', uri: 'test://b', name: 'b' },
    ],
    structuredContent: { a: [1] },
    isError: true,
  }
  const never = new AbortController().signal
  const call = { name: 'kid__answer', arguments: { result }, cancelled: never, lost: never }
  expect(await world.gate.call('client', call)).toEqual(result)
  expect(await world.use('kid__answer', { result: { content: 7 } })).toContain('not a valid tool result')
  expect(await world.use('kid__refuse', { code: -32602, message: 'No.' })).toMatch(/^invalid_input: .*No\.$/)

  const counting = world.call('client', 'kid__count', { to: 3 })
  await counting.text
  expect(counting.progress).toMatchObject([1, 2, 3].map((progress) => ({ progress, total: 3 })))

  const hanging = world.call('client', 'kid__hang', {})
  await expect.poll(() => world.lines('calls.log')).toEqual(['hanging'])
  hanging.cancel()
  await expect.poll(() => world.lines('calls.log')).toEqual(['hanging', 'cancelled'])
})

test('a silent call ends at its deadline, and a call planned for an earlier version does not run', async () => {
  const world = startWorld()
  await world.trusted()
  const tool = world.tools.find('kid__hang', world.clients.get('client'))
  const plan = tool.plan({}, { client: world.clients.get('client') })
  const run = () => tool.run(plan, { signal: new AbortController().signal, deadline: Date.now() + 100 })
  await expect(run()).rejects.toThrow('neither an answer nor progress')
  await expect.poll(() => world.lines('calls.log')).toContain('cancelled')
  await world.trusted({ ...KID, env: { OTHER: '1' } })
  await expect(run()).rejects.toThrow('has changed since this call was made')
})

test("a workspace's server reaches that workspace and its own code, with a filtered environment", async () => {
  const world = startWorld({ settings: BOTH })
  const { home } = world.paths
  const [post, beside] = ['blog/post', 'tools/notes'].map((name) => writeIn(home, name, 'private'))
  await world.trusted({
    command: 'node',
    args: [writeIn(home, 'tools/server.mjs', CHILD), post],
    env: { OWN: '1' },
  })
  await world.use('kid__write', { path: 'made' })
  expect(existsSync(join(world.shop, 'made'))).toBe(true)
  for (const path of [post, beside, world.paths.settings])
    expect(await world.use('kid__read', { path })).toContain('ENOENT')
  const { env } = JSON.parse(await world.use('kid__environment'))
  expect([env.OWN, env.APP_ONLY]).toEqual(['1', undefined])
})

test('a server from outside the allowed folders finds its own code, behind a link, npx or a venv', async () => {
  const world = startWorld({ settings: { allowlist: {} } })
  const { app, home } = world.paths
  execFileSync('python3', ['-m', 'venv', '--without-pip', join(home, 'venv')])
  writeIn(
    globSync(`${home}/venv/lib/*/site-packages`)[0],
    'installed.py',
    "raise SystemExit('found its module')",
  )
  const mcpServers = {
    linked: { command: join(app, 'node_modules/.bin/mcp-server-everything') },
    viaNpx: { command: 'npx', args: ['--offline', 'mcp-server-everything'], cwd: app },
    python: { command: '~/venv/bin/python', args: ['-m', 'installed'] },
  }
  world.settings.set(['mcpServers'], mcpServers, 'the test')
  await Promise.all([world.until('running', 'linked'), world.until('running', 'viaNpx')])
  await expect
    .poll(async () => (await world.send('server.details', { id: world.server('python').id })).log)
    .toContain('found its module')
})

test("a workspace's server finds the packages above its folder and behind a link, and nothing else by that name", async () => {
  const world = startWorld()
  const { home } = world.paths
  writeIn(home, 'node_modules/hoisted/index.js', '')
  writeIn(home, 'store/node_modules/linked/index.js', '')
  const diary = writeIn(home, 'diary/today', 'private')
  world.write('part/server.mjs', `import 'hoisted'\nimport 'linked'\n${CHILD}`)
  symlinkSync(join(home, 'store/node_modules'), join(world.shop, 'node_modules'))
  symlinkSync(join(home, 'diary'), join(world.shop, 'part/node_modules'))
  await world.trusted({ command: 'node', args: ['part/server.mjs'] })
  expect(await world.use('kid__read', { path: diary })).toContain('ENOENT')

  // Nobody reviews what the user's own server reads, and an agent could have made the link.
  world.settings.set(['mcpServers'], { mine: { ...KID, cwd: '~/shop' } }, 'the test')
  await world.until('running', 'mine')
  const path = join(home, 'store/node_modules/linked/index.js')
  expect(await world.use('mine__read', { path })).toContain('ENOENT')
})

test('a client is offered a server only if it holds all that the server does', async () => {
  const world = startWorld({ settings: BOTH })
  const mine = { ...KID, cwd: '~/shop' }
  const mcpServers = {
    wide: mine,
    narrow: { ...mine, folders: ['~/shop'], network: false },
    free: { ...mine, confined: false },
  }
  world.settings.set(['mcpServers'], mcpServers, 'the test')
  await world.trusted()
  await Promise.all(Object.keys(mcpServers).map((name) => world.until('running', name)))
  const serversOf = (id) =>
    world
      .names(id)
      .flatMap((name) => /(.*)__echo/.exec(name)?.[1] ?? [])
      .sort()
  const run = (folder) => {
    const origin = { kind: 'run', folder: join(world.paths.home, folder) }
    return world.clients.add(
      { ...world.clients.get('client'), id: folder, origin, parentId: 'client' },
      'the test',
    ).id
  }
  expect(serversOf('client')).toEqual(['free', 'kid', 'narrow', 'wide'])
  expect(serversOf(run('shop'))).toEqual(['kid', 'narrow'])
  expect(serversOf(run('blog'))).toEqual([])
  expect(await world.call('blog', 'kid__echo', {}).text).toMatch(/^unavailable/)
  expect(serversOf((await world.clients.meet({ pid: 1, uid: 0 }, 'unpaired')).id)).toEqual([])
  world.clients.update('client', { network: false }, 'the test')
  expect([serversOf('client'), serversOf('shop')]).toEqual([['narrow'], ['narrow']])
  world.clients.update('client', { access: 'full' }, 'the test')
  expect(serversOf('client')).toEqual(['free', 'kid', 'narrow', 'wide'])
})

test('a server of the same name elsewhere does not inherit what was always allowed', async () => {
  const world = startWorld({ settings: { allowlist: { ...BOTH.allowlist, serverTools: ['kid__echo'] } } })
  await world.trusted()
  world.declare({})
  await expect.poll(() => world.server()).toBeUndefined()
  world.write('../blog/server.mjs', CHILD)
  world.declare({ kid: KID }, '../blog/.mcp.json')
  await world.answer('trust')
  await world.until('running')
  expect(world.names().filter((name) => name.endsWith('__echo'))).toEqual([
    expect.stringMatching(/^kid-\w{4}__echo$/),
  ])
})

test('a server behind npx and a shell leaves no descendant when it is stopped, and stays stopped', async () => {
  const first = startWorld()
  const listener = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => listener.close())
  first.write('package.json', { scripts: { mcp: 'node server.mjs; sleep 600' } })
  await first.trusted({ command: 'npx', args: ['--offline', '-c', 'npm run -s mcp'] })
  const connected = once(listener, 'connection')
  await first.use('kid__detach', { port: listener.address().port })
  const closed = once((await connected)[0].resume(), 'close')
  await first.send('server.stop', { id: first.server().id })
  await closed
  expect((await first.restart()).server().state.kind).toBe('stopped')
})

test('a server that crashes or is never ready is restarted, each time later', async () => {
  const world = startWorld({
    settings: {
      mcpServers: {
        kid: { command: 'sh', args: ['-c', 'echo no config >&2; exit 3'] },
        mute: { command: 'sleep', args: ['600'], startTimeoutMs: 100 },
      },
    },
  })
  const waits = new Map()
  await expect
    .poll(() => {
      const { at } = world.server().state
      if (at && !waits.has(at)) waits.set(at, world.server().state.cause)
      return waits.size
    })
    .toBeGreaterThanOrEqual(3)
  const [, second, third] = waits.keys()
  expect(third - second).toBeGreaterThanOrEqual(2000)
  expect([...new Set(waits.values())]).toEqual(['It exited with code 3.'])
  const logOf = async (name) => (await world.send('server.details', { id: world.server(name).id })).log
  expect(await logOf('kid')).toContain('no config')
  await expect.poll(() => logOf('mute')).toContain('not ready within 0.1 s')
})

test('a hung, flooding or oversized server leaves the others answering', async () => {
  const mine = { ...KID, cwd: '~/shop' }
  const world = startWorld({ settings: { mcpServers: { kid: mine, noisy: mine } } })
  await Promise.all([world.until('running'), world.until('running', 'noisy')])
  const hanging = world.use('noisy__hang')
  expect(await world.use('noisy__flood')).toBe('flooding')
  const logOf = async () => (await world.send('server.details', { id: world.server('noisy').id })).log
  await expect.poll(async () => (await logOf()).length).toBeGreaterThan(30_000)
  for (let n = 0; n < 20; n++) expect(await world.use('kid__echo', { text: n })).toBe(String(n))
  expect((await logOf()).length).toBeLessThanOrEqual(65_536)
  await world.killSwitch.disable('the test')
  expect(await hanging).toMatch(/^disabled/)
  await world.killSwitch.enable('the test')
  expect(await world.use('kid__huge')).toContain('over 15 MB')
  expect(await world.use('kid__echo', { text: 'back' })).toBe('back')
})
