import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import { createMcpHandler, McpServer as ModernServer } from '@modelcontextprotocol/server'
import { expect, onTestFinished, test } from 'vitest'
import { startWorld } from '../servers.fixture.ts'

function withHello(server) {
  server.registerTool('hello', {}, () => ({ content: [{ type: 'text', text: 'hi' }] }))
  return server
}

async function listen(handler) {
  const seen = { connections: 0, open: 0, headers: {} }
  const server = createServer((request, response) => {
    seen.headers = request.headers
    handler(request, response)
  })
  server.keepAliveTimeout = 600_000
  server.on('connection', (socket) => {
    seen.connections++
    seen.open++
    socket.on('close', () => seen.open--)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { seen, url: `http://127.0.0.1:${server.address().port}/mcp` }
}

async function legacyServer() {
  const sessions = new Map()
  const listening = await listen(async (request, response) => {
    const id = request.headers['mcp-session-id']
    if (id) return sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end()
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made) => void sessions.set(made, transport),
    })
    await withHello(new McpServer({ name: 'legacy', version: '1' })).connect(transport)
    await transport.handleRequest(request, response)
  })
  return { ...listening, sessions }
}

test("a workspace's HTTP server is not contacted before Trust, is let go by the kill switch, and gets a new session when it forgets one", async () => {
  const { seen, url, sessions } = await legacyServer()
  const world = startWorld()
  world.declare({ kid: { type: 'http', url, headers: { Authorization: 'Bearer ${TOKEN}' } } })
  expect(await world.shown()).toContain(url)
  await world.answer('trust')
  await world.until('needs-secret')
  expect(seen.connections).toBe(0)
  const secret = { id: world.server().id, name: 'TOKEN', value: 'sesame', mayEnterEnvironment: false }
  await world.send('server.setSecret', secret)
  await world.until('running')
  expect([await world.use('kid__hello'), seen.headers.authorization]).toEqual(['hi', 'Bearer sesame'])

  await world.killSwitch.disable('the test')
  await expect.poll(() => seen.open).toBe(0)
  await world.killSwitch.enable('the test')
  expect(await world.use('kid__hello')).toBe('hi')

  sessions.clear()
  const starts = world.starts()
  expect(await Promise.all([world.use('kid__hello'), world.use('kid__hello')])).toEqual(['hi', 'hi'])
  expect([sessions.size, world.starts()]).toEqual([1, starts])
})

test('an address without secrets waits for Trust too, and its redirect to another origin is not followed', async () => {
  const elsewhere = await legacyServer()
  const { url, seen } = await listen((_request, response) =>
    response.writeHead(307, { location: elsewhere.url }).end(),
  )
  const world = startWorld()
  world.declare({ kid: { url } })
  await world.request()
  expect(seen.connections).toBe(0)
  await world.answer('trust')
  await world.until('restarting')
  expect([seen.connections > 0, elsewhere.seen.connections]).toEqual([true, 0])
})

test('an address that is no MCP endpoint is reported by what it answered', async () => {
  const answers = {
    gone: [404, `<!DOCTYPE html>${'<p>'.repeat(1000)}`, /^It answered HTTP 404\.$/],
    busy: [503, 'Try later', /^It answered HTTP 503: Try later$/],
    other: [200, '{"ok":true}', /^Its answer is not valid MCP\.$/],
  }
  const { url } = await listen((request, response) => {
    const [status, body] = answers[request.url.split('?')[1]]
    response.writeHead(status, { 'content-type': 'application/json' }).end(body)
  })
  const mcpServers = Object.fromEntries(Object.keys(answers).map((name) => [name, { url: `${url}?${name}` }]))
  const world = startWorld({ settings: { mcpServers } })
  for (const [name, [, , cause]] of Object.entries(answers))
    await expect.poll(() => world.server(name).state.cause).toMatch(cause)
})

test('a server that speaks only the 2026 protocol works, over HTTP and over stdio', async () => {
  const make = () => withHello(new ModernServer({ name: 'modern', version: '1' }))
  const { url, seen } = await listen(toNodeHandler(createMcpHandler(make, { legacy: 'reject' })))
  const script = `${import.meta.dirname}/../../../../e2e/fixtures/modern-server.mjs`
  const world = startWorld({
    settings: { mcpServers: { web: { url }, kid: { command: 'node', args: [script] } } },
  })
  await Promise.all([world.until('running'), world.until('running', 'web')])
  expect([await world.use('web__hello'), await world.use('kid__hello')]).toEqual(['hi', 'hi'])
  expect(world.starts()).toBe(2)

  // The thread lives on for the other server, so it is the link that must close these.
  await world.send('server.stop', { id: world.server('web').id })
  await expect.poll(() => seen.open).toBe(0)
  expect(await world.use('kid__hello')).toBe('hi')
})
