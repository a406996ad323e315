import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { CHILD, KID, startWorld } from '../servers.fixture.ts'

const environmentOf = async (world) => JSON.parse(await world.use('kid__environment'))

test('a mistyped command is tested, mended and saved, and the rest of its entry stays', async () => {
  const world = startWorld()
  const entry = `{\n "command": "ndoe",\n "args": ["server.mjs", "a'b\\n"],\n "cwd": "~/shop" // Here.\n}`
  world.settings.edit(
    (text) => text.replace('{', `{"mcpServers": {"kid": ${entry}},`).replace(/,\s*"mcpServers": \{\}/, ''),
    'the user',
  )
  await world.until('broken')
  const form = await world.send('server.form', { id: world.server().id })
  await expect(world.send('server.test', form)).rejects.toThrow('no executable "ndoe"')
  expect(await world.send('server.test', { ...form, target: 'node -e "throw 4711"' })).toMatchObject({
    outcome: 'failed',
    log: expect.stringContaining('4711'),
  })

  const mended = {
    ...form,
    target: form.target.replace('ndoe', 'node'),
    variables: 'KEY=${secret:key}',
    secrets: { key: 'one-secret' },
  }
  await expect(world.send('server.test', mended)).rejects.toThrow('Agree to that first')
  mended.mayExposeSecrets = true
  expect(await world.send('server.test', mended)).toMatchObject({
    outcome: 'works',
    tools: expect.arrayContaining(['echo']),
  })
  expect([world.server().state.kind, world.stored.size, world.names()]).toEqual([
    'broken',
    0,
    ['exec', 'act'],
  ])

  await world.send('server.save', mended)
  await world.until('running')
  expect(await environmentOf(world)).toMatchObject({
    env: { KEY: 'one-secret' },
    argv: expect.arrayContaining(["a'b\n"]),
  })
  expect(readFileSync(world.paths.settings, 'utf8')).toContain('// Here.')
  await expect(world.send('server.save', { ...mended, hosts: 'late' })).rejects.toThrow(
    'changed in settings.json',
  )

  const again = await world.send('server.form', { id: world.server().id })
  await world.send('server.save', { ...again, network: 'hosts', hosts: 'a.test, b.test' })
  await world.until('running')
  expect(world.settings.current.mcpServers.kid.network).toEqual(['a.test', 'b.test'])
  expect((await environmentOf(world)).env.KEY).toBe('one-secret')
})

test('a test does not run a script that has changed since it was pinned', async () => {
  const world = startWorld({ settings: { mcpServers: { kid: { ...KID, cwd: '~/shop' } } } })
  await world.until('running')
  world.write('server.mjs', `${CHILD}// Changed.\n`)
  const form = await world.send('server.form', { id: world.server().id })
  await expect(world.send('server.test', form)).rejects.toThrow('needs your review')
  expect(world.starts()).toBe(1)
})

test('a test runs confined, and not at all without its row in the log or under the kill switch', async () => {
  const world = startWorld()
  const outside = world.write('../blog/private.txt', 'outside')
  const inside = world.write('public.txt', 'inside')
  const target = `sh -c 'cat ${inside} ${outside} >&2'`
  const test = (confined) =>
    world.send('server.test', { name: 'kid', transport: 'stdio', target, variables: '', confined })
  expect((await test(true)).log).toMatch(/inside.*(No such file|not permitted)/s)
  expect((await test(false)).log).toContain('insideoutside')

  world.audit.isBroken = true
  await expect(test(true)).rejects.toThrow('audit log')
  world.audit.isBroken = false
  await world.killSwitch.disable('the user')
  await expect(test(true)).rejects.toThrow(/disabled|kill switch/i)
  expect(world.starts()).toBe(2)
})

test("a removed server's banner goes with it", async () => {
  const world = startWorld({ settings: { mcpServers: { kid: { command: 'missing' } } } })
  const { id } = world.server()
  world.notices.show({ id, tone: 'warning', title: 'It keeps failing', lines: [] })
  await world.send('server.remove', { id })
  expect(world.notices.list().map((notice) => notice.id)).not.toContain(id)
})

test('inputs in arguments are asked for, and a withheld variable with a default is offered', async () => {
  const world = startWorld()
  const kid = {
    ...KID,
    args: ['server.mjs', '${input:org}', '${input:pin}'],
    env: { K: 'x${env:APP_ONLY:-}' },
  }
  world.write('.vscode/mcp.json', { inputs: [{ id: 'org' }, { id: 'pin', password: true }], kid })
  await world.answer('trust')
  await world.until('needs-secret')
  expect(world.server().secrets).toMatchObject([
    { name: 'org', use: 'value' },
    { name: 'pin', use: 'argument' },
    { name: 'APP_ONLY', use: 'environment', isOptional: true },
  ])
  const enter = (name, value, mayEnterEnvironment) =>
    world.send('server.setSecret', { id: world.server().id, name, value, mayEnterEnvironment })
  await enter('org', 'acme', false)
  await expect(enter('pin', 'pin-4711', false)).rejects.toThrow('command line')
  await enter('pin', 'pin-4711', true)
  await world.until('running')
  const { env, argv } = await environmentOf(world)
  expect([env.K, argv.slice(2), [...world.stored.values()]]).toEqual([
    'x',
    ['acme', 'pin-4711'],
    ['pin-4711'],
  ])

  await enter('APP_ONLY', 'entered', true)
  await world.until('running')
  expect((await environmentOf(world)).env.K).toBe('xentered')
})

test('a mistyped token is replaced in the form, and a test leaves the stored one alone', async () => {
  const tokens = []
  const site = createServer((request, response) => {
    tokens.push(request.headers.authorization)
    response.writeHead(401).end()
  }).listen(0, '127.0.0.1')
  onTestFinished(() => site.close().closeAllConnections())
  await once(site, 'listening')
  const world = startWorld()
  const target = `http://127.0.0.1:${site.address().port}/mcp`
  const variables = 'Authorization: Bearer ${secret:token}'
  await world.send('server.save', {
    name: 'kid',
    transport: 'http',
    target,
    variables,
    confined: true,
    secrets: { token: 'mistyped' },
  })
  await expect.poll(() => world.server().state.cause).toContain('Its token is wrong')

  const form = await world.send('server.form', { id: world.server().id })
  await world.send('server.test', { ...form, secrets: { token: 'only-tried' } })
  expect(tokens).toContain('Bearer only-tried')
  expect([...world.stored.values()]).toEqual(['mistyped'])
  await world.send('server.save', { ...form, secrets: { token: 'mended' } })
  await expect.poll(() => tokens).toContain('Bearer mended')
})
