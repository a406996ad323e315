// What the user gave a server ends with it, and a request shows what the server would be given.
import { readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { CHILD, KID, startWorld } from '../servers.fixture.ts'
import { Records } from './records.ts'

const MINE = { ...KID, cwd: '~/shop' }
const OTHER = { ...MINE, confined: false }
const WITH_KEY = { ...KID, env: { KEY: '${secret:key}' } }

const rulesOf = (world) => world.settings.current.allowlist.serverTools
const declareMine = (world, entry) => world.settings.set(['mcpServers', 'mine'], entry, 'the user')
const enter = (world, value?) =>
  world.send('server.setSecret', { id: world.server().id, name: 'key', value, mayEnterEnvironment: true })

async function allowed() {
  const world = startWorld({ settings: { strictApprovals: true, mcpServers: { mine: MINE } } })
  await world.until('running', 'mine')
  for (const [tool, choice] of Object.entries({ mine__read: 'always', mine__echo: 'minutes' })) {
    const result = world.use(tool, { path: 'server.mjs' })
    await world.answer(choice)
    await result
  }
  expect([rulesOf(world), world.grants.list().length]).toEqual([['mine__read'], 1])
  return world
}

async function expectToAsk(world) {
  await world.until('running', 'mine')
  expect([rulesOf(world), world.grants.list()]).toEqual([[], []])
  void world.use('mine__read', { path: 'server.mjs' })
  expect((await world.request()).wants).toBe('use read of the server mine')
}

async function withSecret() {
  const world = startWorld()
  world.declare({ kid: WITH_KEY })
  await world.answer('trust')
  await world.until('needs-secret')
  await enter(world, 'correct-horse')
  await world.until('running')
  return world
}

test('rules and grants end when their server is removed', async () => {
  const world = await allowed()
  await world.send('server.remove', { id: world.server('mine').id })
  expect([rulesOf(world), world.grants.list()]).toEqual([[], []])
  declareMine(world, OTHER)
  await expectToAsk(world)
})

test('rules outlast a restart, but not another server that took the name while the app was closed', async () => {
  const same = await (await allowed()).restart()
  await same.until('running', 'mine')
  expect(await same.use('mine__read', { path: 'server.mjs' })).toBe(CHILD)
  const world = await same.restart(() => {
    const file = JSON.parse(readFileSync(same.paths.settings, 'utf8'))
    writeFileSync(same.paths.settings, JSON.stringify({ ...file, mcpServers: { mine: OTHER } }))
  })
  await expectToAsk(world)
})

test('a waiting request is withdrawn when its server is replaced, so that it gives the new one no rule', async () => {
  const world = await allowed()
  void world.use('mine__environment')
  const { id } = await world.request()
  declareMine(world, OTHER)
  await expect.poll(() => world.requests.list().map((request) => request.id)).not.toContain(id)
  expect([rulesOf(world), world.grants.list()]).toEqual([[], []])
})

test("a revoked server's secret is asked for again, and is handed on only at the user's word", async () => {
  const world = await withSecret()
  await world.send('receipt.revoke', { id: world.server().id })
  world.write('server.mjs', `${CHILD}// another script\n`)
  await world.send('server.start', { id: world.server().id })
  await world.answer('trust')
  await world.until('needs-secret')
  expect(world.server().secrets).toMatchObject([{ isSet: false, isStored: true }])
  await enter(world)
  await world.until('running')
  expect(JSON.parse(await world.use('kid__environment')).env.KEY).toBe('correct-horse')
})

test('a secret that version 1 left behind at a revocation is asked for again', async () => {
  const first = await withSecret()
  new Records(first.seals).tighten(first.server(), { receipt: null, isRevoked: true })
  const world = await first.restart()
  await world.answer('trust')
  await world.until('needs-secret')
})

test('an edited script keeps its secret, as its request says, and another declaration does not', async () => {
  const world = await withSecret()
  world.write('server.mjs', `${CHILD}// edited\n`)
  await world.send('server.start', { id: world.server().id })
  expect(await world.shown()).toContain('The secret key')
  await world.answer('trust')
  await world.until('running')
  world.declare({ kid: { ...WITH_KEY, args: ['server.mjs', '--other'] } })
  expect(await world.shown()).not.toContain('The secret key')
  await world.answer('trust')
  await world.until('needs-secret')
})

test('the secret of a server that is no longer declared is listed, and can be forgotten twice', async () => {
  const world = await withSecret()
  const { id } = world.server()
  expect(world.state().storedSecrets).toMatchObject([{ isInUse: true }])
  world.declare({})
  await expect
    .poll(() => world.state().storedSecrets)
    .toEqual([{ id, name: 'key', server: 'kid', workspace: world.shop, isInUse: false }])
  for (const _ of [1, 2]) await world.send('server.forgetSecret', { id, name: 'key' })
  expect([world.state().storedSecrets, world.stored.size]).toEqual([[], 0])
})

test('a request shows literal values, flags those that load code, and keeps passwords of an env file out', async () => {
  const world = startWorld()
  await world.trusted({ ...KID, env: { API_URL: 'https://shop.example' } })
  const NODE_OPTIONS = '--import=data:text/javascript,console.error(1)'
  world.write('.env', 'PASSWORD=hunter2\nPYTHONPATH=lib\n')
  world.declare({ kid: { ...KID, envFile: '.env', env: { API_URL: 'https://other.example', NODE_OPTIONS } } })
  const { blocks } = await world.request()
  expect(blocks.find(({ label }) => label === 'Environment').items).toEqual([
    { text: 'PYTHONPATH=lib', warning: 'can change which code runs' },
    { text: `NODE_OPTIONS=${NODE_OPTIONS}`, warning: 'loads code' },
    { text: 'PASSWORD, with its value in the env file' },
    { text: 'API_URL=https://other.example' },
  ])
  const shown = await world.shown()
  expect(shown).toContain('+Variable: API_URL=https://other.example')
  expect(shown).not.toMatch(/hunter2|value [0-9a-f]{32}/)
})
