import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { startWorld } from '../servers.fixture.ts'

async function withTools(extra) {
  const world = startWorld()
  await world.trusted()
  const relist = async (tools) => {
    await world.use('kid__relist', { extra: tools })
    await world.request()
  }
  if (extra) {
    await relist(extra)
    await world.answer('trust')
    await expect.poll(() => world.server().heldCount).toBe(0)
  }
  return { ...world, relist, id: world.server().id }
}

test('a tool is off for one client and its agents, or for all, also after a restart with a locked keychain', async () => {
  const world = await withTools()
  const { id } = world
  const other = world.pair('other')
  world.clients.add({ ...other, id: 'agent', parentId: 'other' }, 'the test')
  await world.send('server.turnTool', { id, tool: 'echo', clientId: 'other', on: false })
  expect(['client', 'other', 'agent'].map((each) => world.names(each).includes('kid__echo'))).toEqual([
    true,
    false,
    false,
  ])
  expect(await world.call('other', 'kid__echo', {}).text).toMatch(/^unavailable/)

  world.settings.set(['strictApprovals'], true, 'the user')
  const waiting = world.use('kid__read')
  await world.request()
  await world.send('server.turnTool', { id, tool: 'read', clientId: null, on: false })
  await expect.poll(() => world.requests.count).toBe(0)
  expect(await waiting).toMatch(/turned kid__read off/)

  const locked = await world.restart(undefined, false)
  await locked.answer('trust')
  await locked.until('running')
  expect(locked.names()).not.toContain('kid__read')
  await locked.send('server.turnTool', { id, tool: 'read', clientId: null, on: true })
  expect(locked.names()).toContain('kid__read')
})

test('a rule for a read-only tool ends with its definition, and a denied tool can be reviewed again', async () => {
  const look = { name: 'look', description: 'Looks.', annotations: { readOnlyHint: true } }
  const world = await withTools([look])
  const { tools } = await world.send('server.details', { id: world.id })
  const rules = tools.flatMap(({ readOnlyRule }) => readOnlyRule ?? [])
  expect(rules).toEqual([expect.stringMatching(/^kid__look@[0-9a-f]{32}$/)])
  world.settings.set(['allowlist', 'serverTools'], [...rules, 'kid__relist'], 'the user')
  world.settings.set(['strictApprovals'], true, 'the user')
  expect(await world.use('kid__look')).toBe('look')

  await world.relist([{ ...look, description: 'Looks, and deletes.' }])
  await world.answer('deny')
  await world.send('server.review', { id: world.id })
  expect(await world.shown()).toContain('Looks, and deletes.')
  await world.answer('trust')
  await expect.poll(() => world.names()).toContain('kid__look')
  expect(world.starts()).toBe(1)
  expect(await world.gate.trial(world.clients.get('client'), 'kid__look', {})).toMatchObject({
    verdict: 'ask',
  })
})

test('with a search, 300 tools cost two, and requests and the log name the real tool', async () => {
  const many = Array.from({ length: 300 }, (_, index) => ({
    name: `thing_${index}`,
    description: 'Lists a thing. '.repeat(80),
  }))
  const world = await withTools([...many, { name: 'create_issue', description: 'Opens a ticket.' }])
  world.pair('other')
  const size = (clientId) => JSON.stringify(world.gate.list(clientId)).length
  expect(await world.use('servers_call', { tool: 'kid__echo' })).toMatch(/^unavailable/)
  await world.send('server.offerSearch', { clientId: 'client', on: true })
  expect(world.names()).toEqual(['exec', 'act', 'servers_search', 'servers_call'])
  expect(size('client')).toBeLessThan(size('other') / 100)

  const search = async (query) => JSON.parse(await world.use('servers_search', { query }))
  expect((await search('list or create issues')).tools[0]).toMatchObject({
    name: 'kid__create_issue',
    inputSchema: { type: 'object' },
  })
  expect((await search('')).servers.kid).toContain('kid__thing_299')
  await world.send('server.turnTool', { id: world.id, tool: 'create_issue', clientId: 'client', on: false })
  expect((await search('ticket')).matches).toBe(0)
  expect(await world.use('servers_call', { tool: 'kid__create_issue' })).toMatch(/^unavailable/)
  expect(await world.use('servers_call', { tool: 'exec', arguments: { command: 'ls' } })).toMatch(
    /^invalid_input/,
  )

  world.settings.set(['strictApprovals'], true, 'the user')
  const calling = world.use('servers_call', { tool: 'kid__echo', arguments: { text: 'hi' } })
  expect((await world.request()).wants).toContain('use echo of the server kid')
  await world.answer('once')
  expect(await calling).toBe('hi')
  expect(world.audit.events.findLast(({ kind }) => kind === 'call').tool).toBe('kid__echo')
})

test.each([
  ['damaged', (file) => writeFileSync(file, '{ "half')],
  ['deleted', (file) => rmSync(file)],
])('%s choices hold every tool back, across restarts, until the user has chosen again', async (_, spoil) => {
  const first = await withTools()
  const { id } = first
  await first.send('server.turnTool', { id, tool: 'write', clientId: null, on: false })
  const second = await first.restart(() => spoil(join(first.paths.data, 'tool-choices.json')))
  await second.until('running')
  expect(await second.use('kid__write')).toMatch(/^unavailable/)

  const third = await second.restart()
  await third.until('running')
  await third.send('server.turnTool', { id, tool: 'write', clientId: null, on: false })
  expect(third.names()).toEqual(['exec', 'act'])
  expect(third.notices.list()).toMatchObject([{ title: 'No client gets the tools of your servers' }])
  await third.send('server.confirmTools')
  expect(['kid__echo', 'kid__write'].map((name) => third.names().includes(name))).toEqual([true, false])
  expect(third.notices.list()).toEqual([])
})

test('a tool stays off for a run that is resumed, and for a call that waits for its server to start', async () => {
  const world = await withTools()
  const { id } = world
  const run = { ...world.clients.get('client'), id: 'run', origin: { kind: 'run', folder: world.shop } }
  world.clients.add(run, 'the test')
  await world.send('server.turnTool', { id, tool: 'write', clientId: 'run', on: false })
  world.clients.remove('run', 'the end of the run')
  world.clients.add(run, 'the test')
  expect(['kid__echo', 'kid__write'].map((name) => world.names('run').includes(name))).toEqual([true, false])

  await world.send('server.start', { id })
  const waiting = world.use('kid__write', { path: 'late' })
  await world.settle()
  await world.send('server.turnTool', { id, tool: 'write', clientId: null, on: false })
  expect(await waiting).toMatch(/^(conflict|unavailable)/)
  expect(world.lines('late')).toEqual([])
})
