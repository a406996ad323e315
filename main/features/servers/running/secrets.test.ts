import { expect, test } from 'vitest'
import { filesHolding } from '../../../lib/files-holding.fixture.ts'
import { KID, startWorld } from '../servers.fixture.ts'

const SECRET = 'correct-horse-battery'
const enter = (world, mayEnterEnvironment) =>
  world.send('server.setSecret', { id: world.server().id, name: 'key', value: SECRET, mayEnterEnvironment })
const filesWithSecret = ({ paths }) => filesHolding(SECRET, paths.data, `${paths.home}/.cache`)

test('a secret reaches a server through a private file, and is in no argument, variable, file or log', async () => {
  const world = startWorld()
  world.declare({ kid: { ...KID, env: { KEY_FILE: '${secretFile:key}' } } })
  await world.answer('trust')
  await world.until('needs-secret')
  await enter(world, false)
  await world.until('running')

  const seen = await world.use('kid__environment')
  expect(seen).not.toContain(SECRET)
  expect(await world.use('kid__read', { path: JSON.parse(seen).env.KEY_FILE })).toBe(SECRET)
  if (process.platform === 'linux') expect(filesWithSecret(world)).toEqual([])
  await world.use('kid__complain', { text: `key is ${SECRET}` })
  await expect
    .poll(async () => (await world.send('server.details', { id: world.server().id })).log)
    .toContain('key is [secret]')

  world.declare({ kid: { ...KID, env: { KEY: '${secret:key}' } } })
  await world.answer('trust')
  await world.until('needs-secret')
})

test('a secret enters the environment only once the user has opted in', async () => {
  const first = startWorld({
    settings: { mcpServers: { kid: { ...KID, cwd: '~/shop', env: { KEY: '${secret:key}' } } } },
  })
  await first.until('needs-secret')
  await expect(enter(first, false)).rejects.toThrow('from its environment')
  await enter(first, true)
  const world = await first.restart()
  await world.until('running')
  expect(JSON.parse(await world.use('kid__environment')).env.KEY).toBe(SECRET)
  await world.send('server.remove', { id: world.server().id })
  expect(world.stored.size).toBe(0)
})

test("a workspace cannot name one of the app's variables, or another server's secret, to get it", async () => {
  const world = startWorld({
    settings: {
      mcpServers: { kid: { ...KID, cwd: '~/shop', env: { F: '${secretFile:key}' }, confined: false } },
    },
  })
  await world.until('needs-secret')
  await enter(world, false)
  await world.until('running')
  world.declare({ thief: { ...KID, env: { A: '${APP_ONLY}', B: '${secretFile:key}' } } })
  await world.answer('trust')
  await world.until('needs-secret', 'thief')
  expect(world.server('thief').secrets).toMatchObject(
    ['APP_ONLY', 'key'].map((name) => ({ name, isSet: false })),
  )
  await world.send('server.stop', { id: world.server().id })
  expect(filesWithSecret(world)).toEqual([])
})
