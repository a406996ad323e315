// All servers share one thread, and Drawbridge's file descriptors.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { KID, startWorld } from '../servers.fixture.ts'
import { OutputSchemas } from './thread/output-schemas.ts'

/** A server of the old SSE transport. It leaves the answers to its own requests waiting. */
async function startWithNeighbour() {
  const site = { stream: null, waiting: 0 }
  const send = (text) => site.stream.write(`data: {"jsonrpc":"2.0",${text}}\n\n`)
  const listener = createServer(async (request, response) => {
    if (request.method === 'GET') {
      site.stream = response.writeHead(200, { 'content-type': 'text/event-stream' })
      return site.stream.write('event: endpoint\ndata: /messages\n\n')
    }
    const { id, method, params } = await json(request).catch(() => ({}))
    if (!method) return site.waiting++
    response.writeHead(202).end()
    const serverInfo = { name: 'odd', version: '1' }
    const result = {
      ...(method === 'initialize' && {
        protocolVersion: params.protocolVersion,
        capabilities: { tools: {} },
        serverInfo,
      }),
      ...(method === 'tools/list' && { tools: [{ name: 'hello', inputSchema: { type: 'object' } }] }),
      ...(method === 'tools/call' && { content: [{ type: 'text', text: 'hi' }] }),
    }
    if (id !== undefined) send(`"id":${id},"result":${JSON.stringify(result)}`)
  })
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => listener.close().closeAllConnections())
  const odd = { type: 'sse', url: `http://127.0.0.1:${listener.address().port}/sse` }
  const world = startWorld({ settings: { mcpServers: { kid: { ...KID, cwd: '~/shop' }, odd } } })
  await Promise.all([world.until('running'), world.until('running', 'odd')])
  const ended = () =>
    world.audit.events.filter(({ summary }) => / ended$/.test(summary)).map(({ summary }) => summary)
  return { world, site, send, ended }
}

test('a server that floods Drawbridge with requests gets only so many connections, and ends alone', async () => {
  const { world, site, send, ended } = await startWithNeighbour()
  for (let id = 0; id < 600; id++) send(`"id":${id},"method":"ping"`)
  await expect.poll(ended).toEqual(['The server “odd” ended'])
  expect(site.waiting).toBeLessThanOrEqual(256)
  expect(await world.use('kid__echo', { text: 'here' })).toBe('here')
  expect(world.lines('starts.log')).toHaveLength(1)
})

test('an output schema whose references multiply does not hold the thread for long', async () => {
  const many = (schema) =>
    Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`p${index}`, schema]))
  const schema = {
    $defs: { a: { properties: many({ type: 'string' }) } },
    properties: many({ $ref: '#/$defs/a' }),
  }
  await expect(new OutputSchemas().faultOf(schema)).rejects.toThrow('too long')
})
