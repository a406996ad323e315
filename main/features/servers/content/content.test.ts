import { once } from 'node:events'
import { createServer } from 'node:http'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js'
import { SubscribeRequestSchema, UnsubscribeRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect, onTestFinished, test } from 'vitest'
import { startWorld } from '../servers.fixture.ts'
import { locate } from './addresses.ts'
import { NO_CATALOG } from './catalog.ts'

/** A server of the old SSE transport, with one resource and no tools. */
async function startNotes(note) {
  const notes = { heard: [], server: null }
  let transport
  const listener = createServer(async (request, response) => {
    if (request.url.startsWith('/messages')) return transport.handlePostMessage(request, response)
    if (request.method !== 'GET') return response.writeHead(405).end()
    const mcp = new McpServer(
      { name: 'notes', version: '1' },
      { capabilities: { resources: { subscribe: true }, completions: {} } },
    )
    mcp.registerResource('today', 'note://today', {}, ({ href }) => ({
      contents: [{ uri: href, text: note }],
    }))
    for (const schema of [SubscribeRequestSchema, UnsubscribeRequestSchema])
      mcp.server.setRequestHandler(schema, ({ method }) => notes.heard.push(method) && {})
    notes.server = mcp.server
    transport = new SSEServerTransport('/messages', response)
    await mcp.connect(transport)
  })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => listener.close().closeAllConnections())
  return Object.assign(notes, { url: `http://127.0.0.1:${listener.address().port}/sse` })
}

test('resources of SSE servers ask under Strict, are told apart, and stay followed across a restart', async () => {
  const [home, work] = await Promise.all([startNotes('at home'), startNotes('at work')])
  const mcpServers = { home: { type: 'sse', url: home.url }, work: { url: work.url } }
  const world = startWorld({ settings: { strictApprovals: true, mcpServers } })
  const [atHome, atWork] = ['home', 'work'].map((name) => ({ uri: `drawbridge://${name}/note://today` }))
  await expect.poll(() => world.serve('resources/list')).toMatchObject({ resources: [atHome, atWork] })
  await expect(world.serve('resources/read', { uri: 'note://today' })).rejects.toThrow('several servers')

  const completion = { ref: { type: 'ref/resource', ...atWork }, argument: { name: 'day', value: 'private' } }
  expect(await world.serve('completion/complete', completion)).toEqual({ completion: { values: [] } })
  expect(world.requests.count).toBe(0)

  await Promise.all([
    expect(world.serve('resources/read', atHome)).rejects.toThrow('denied'),
    world.answer('deny'),
  ])
  const reading = world.serve('resources/read', atWork)
  expect((await world.request()).wants).toBe('read note://today of the server work')
  await world.answer('always')
  expect((await reading).contents[0].text).toBe('at work')
  expect(world.settings.current.allowlist.serverTools).toEqual(['work__resources/read'])

  const [leave, updates] = [new AbortController(), []]
  for (const name of ['first', 'second'])
    await world.serve('resources/subscribe', atWork, {
      signal: leave.signal,
      onUpdate: () => updates.push(name),
    })
  await work.server.close()
  await expect.poll(() => work.heard).toEqual(['resources/subscribe', 'resources/subscribe'])
  await work.server.sendResourceUpdated({ uri: 'note://today' })
  await expect.poll(() => updates).toEqual(['first', 'second'])
  world.clients.update('client', { network: false }, 'the test')
  world.pair('other')
  await world.serve('resources/subscribe', atWork, {
    clientId: 'other',
    onUpdate: () => updates.push('other'),
  })
  await work.server.sendResourceUpdated({ uri: 'note://today' })
  await expect.poll(() => updates).toEqual(['first', 'second', 'other'])
  world.clients.update('client', { network: true }, 'the test')
  world.clients.remove('other', 'the test')
  leave.abort()
  await expect.poll(() => work.heard.slice(2)).toEqual(['resources/unsubscribe'])

  await world.killSwitch.disable('the test')
  await expect(world.serve('resources/read', atWork)).rejects.toMatchObject({ code: 'disabled' })
})

test("a server's earlier lists are not offered to a client that may use only its successor", async () => {
  const world = startWorld({ settings: { mcpServers: { kid: { url: (await startNotes('at home')).url } } } })
  await expect.poll(async () => (await world.serve('resources/list')).resources).toHaveLength(1)
  world.clients.update('client', { network: false }, 'the test')
  const silent = { command: 'sleep', args: ['600'], network: false }
  world.settings.set(['mcpServers', 'kid'], silent, 'the test')
  await expect.poll(world.starts).toBe(2)
  expect(await world.serve('resources/list')).toEqual({ resources: [] })
})

test.each([
  ['db://tables/users', 'listed'],
  ['db://tables/orders', 'narrow'],
  ['db://views/1', 'wide'],
  ['file:///linked', 'files'],
  ['drawbridge://wide/db://tables/users', 'wide'],
])('%s belongs to the server %s', (uri, prefix) => {
  const offer = (name, uris, templates = []) => ({
    prefix: name,
    catalog: {
      ...NO_CATALOG,
      hasResources: true,
      resources: uris.map((each) => ({ uri: each })),
      templates: templates.map((uriTemplate) => ({ uriTemplate })),
    },
  })
  const offers = [
    offer('wide', [], ['db://{path}']),
    offer('narrow', [], ['db://tables/{name}']),
    offer('listed', ['db://tables/users']),
    offer('files', ['file:///readme']),
  ]
  expect(locate(offers, uri)[0].prefix).toBe(prefix)
})
