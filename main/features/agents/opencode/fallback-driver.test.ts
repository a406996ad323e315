import { once } from 'node:events'
import { createServer } from 'node:http'
import { connect } from 'node:net'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { makeRun } from '../run.fixture.ts'
import { OpencodeApi } from './api.ts'
import { FallbackDriver } from './fallback-driver.ts'

const USER = { kind: 'user' } as const
const basic = (password) => `Basic ${btoa(`opencode:${password}`)}`

/** A stand-in for opencode's server, whose connections and identity the test can change at will. */
async function setUp() {
  const server = {
    password: 'right',
    session: 'ses_1',
    status: {},
    messages: [],
    permissions: [],
    posts: [],
    seen: [],
  }
  const streams = []
  const http = createServer(async (request, response) => {
    const { authorization } = request.headers
    server.seen.push(authorization)
    if (server.password && authorization !== basic(server.password)) return response.writeHead(401).end()
    const path = request.url.split('?')[0]
    if (path === '/event') return streams.push(response.writeHead(200)) && response.flushHeaders()
    if (request.method === 'POST' && path !== '/session') {
      server.posts.push([path, await json(request)])
      return response.writeHead(204).end()
    }
    const answer = {
      '/global/health': {},
      '/session': { id: server.session, title: '', directory: '' },
      '/session/status': server.status,
      '/permission': server.permissions,
      [`/session/${server.session}`]: {},
      [`/session/${server.session}/message`]: server.messages,
    }[path]
    response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer))
  })
  await once(http.listen(0, '127.0.0.1'), 'listening')
  const { port } = http.address()
  const made = makeRun()
  onTestFinished(() => {
    made.run.end('the test is over')
    http.close().closeAllConnections()
  })

  const overStdin = []
  const acp = {
    open: async (_, __, id) => id,
    interrupt: async () => {},
    deliver: async (text) => overStdin.push(text),
  }
  const { execution } = made
  const api = new OpencodeApi({
    port,
    password: 'right',
    signal: execution.signal,
    connect: async () => connect(port, '127.0.0.1'),
  })
  const driver = new FallbackDriver({
    api,
    acp,
    listener: execution,
    folder: '/',
    onFailure: expect.unreachable,
  })
  await driver.open(null)
  await execution.connect(driver)
  const emit = (type, properties) =>
    streams
      .at(-1)
      .write(`data: ${JSON.stringify({ type, properties: { sessionID: 'ses_1', ...properties } })}\n\n`)
  return { ...made, server, streams, emit, overStdin }
}

const part = (id, text) => ({ id, sessionID: 'ses_1', messageID: 'msg_1', type: 'text', text })

test('after a drop, the subscription resumes with the text, the question and the end of turn that it missed', async () => {
  const { run, core, server, streams, emit, texts } = await setUp()
  await run.send(USER, 'Go')
  emit('message.part.updated', { part: part('prt_a', '') })
  emit('message.part.delta', { partID: 'prt_a', delta: 'Half' })
  await expect.poll(texts).toEqual(['Go', 'Half'])

  const info = { id: 'msg_1', role: 'assistant', time: { created: Date.now() } }
  server.messages = [{ info, parts: [part('prt_a', 'Half and whole'), part('prt_b', 'Missed')] }]
  server.permissions = [
    { id: 'per_1', sessionID: 'ses_1', permission: 'bash', patterns: ['ls'], metadata: {} },
  ]
  streams[0].destroy()
  await expect.poll(() => run.state).toBe('asking')
  expect(texts()).toEqual(['Go', 'Half and whole', 'Missed'])
  core.requests.answer({ ...core.requests.list()[0], choice: 'once' }, 'the test')
  await expect.poll(() => server.posts.at(-1)).toEqual(['/permission/per_1/reply', { reply: 'once' }])
  await expect.poll(() => run.state).toBe('idle')
  expect(run.alarm).toBeNull()
})

test('a question that is answered elsewhere is withdrawn, and a broken event only drops the stream', async () => {
  const { core, server, streams, emit } = await setUp()
  emit('permission.asked', { id: 'per_1', permission: 'bash', patterns: ['ls'], metadata: {} })
  await expect.poll(() => core.requests.count).toBe(1)
  emit('permission.replied', { requestID: 'per_1' })
  await expect.poll(() => core.requests.count).toBe(0)
  streams[0].write('data: {broken\n\n')
  await expect.poll(() => streams.length).toBe(2)
  expect(server.posts).toEqual([])
})

test.each([
  ['another password', { password: 'other' }, 'refused the password'],
  ['no password', { password: null }, 'asks for no password'],
  ['another conversation', { session: 'ses_2' }, 'does not know this conversation'],
])(
  'a server with %s on the port gets nothing, and the message goes by standard input',
  async (_, change, words) => {
    const { run, core, events, server, overStdin } = await setUp()
    Object.assign(server, change)
    expect(await run.send(USER, 'Go')).toBe(true)
    expect(overStdin).toEqual([expect.stringContaining('Go')])
    expect(server.posts).toEqual([])
    expect(server.seen).not.toContain(undefined)
    for (const text of [run.alarm, events[0].summary, core.notices.list()[0].lines[0]])
      expect(text).toContain(words)
    expect([run.channel, run.state]).toEqual(['acp', 'working'])
  },
)

test('a server that asks for no password is never sent ours', async () => {
  const { run, server, streams } = await setUp()
  Object.assign(server, { password: null, seen: [] })
  streams[0].destroy()
  await expect.poll(() => run.channel).toBe('acp')
  await expect.poll(() => run.state).toBe('idle')
  expect(server.seen).toEqual([expect.not.stringContaining(basic('right'))])
})
