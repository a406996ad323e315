import { once } from 'node:events'
import { connect } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { MOST_CONNECTIONS } from './connection-limiter.ts'
import { PUBLIC, startHttp } from './http.fixture.ts'
import { inEra, openStream } from './messages.fixture.ts'

const LIST = inEra('legacy', 'tools/list').body
const statuses = async (count, send) =>
  (await Promise.all(Array.from({ length: count }, send))).map(({ status }) => status)

test('every request to /mcp needs a token, from loopback too', async () => {
  const { app, service, send, verified, bearers } = await startHttp()
  const loopback = `http://127.0.0.1:${service.port}`
  const call = inEra('legacy', 'tools/call', { name: 'echo', arguments: { text: '' } })
  for (const method of ['POST', 'GET', 'DELETE']) {
    const { status, headers } = await send({ method, ...(method === 'POST' && call) })
    expect([status, headers['www-authenticate']]).toEqual([
      401,
      `Bearer resource_metadata="${loopback}/.well-known/oauth-protected-resource/mcp"`,
    ])
  }
  expect((await send({ token: 'ann', body: LIST })).status).toBe(200)
  bearers.delete('ann')
  const stale = await send({ token: 'ann', body: call.body, headers: { host: 'bridge.example.test' } })
  expect([stale.status, stale.headers['www-authenticate']]).toEqual([
    401,
    `Bearer error="invalid_token", resource_metadata="${PUBLIC}/.well-known/oauth-protected-resource/mcp"`,
  ])
  expect(verified).toEqual([`${loopback}/mcp`, `${PUBLIC}/mcp`])
  expect(app.calls).toEqual([])
})

test('a foreign Host or Origin is refused on every path, also with a token', async () => {
  const { service, send, handled } = await startHttp()
  const status = async (headers, path) => (await send({ token: 'ann', body: LIST, headers, path })).status
  for (const path of ['/mcp', '/token']) {
    for (const host of [
      'evil.test',
      `evil.test:${service.port}`,
      'bridge.example.test.evil.test',
      '127.0.0.1:1',
    ]) {
      expect(await status({ host }, path)).toBe(403)
    }
    for (const origin of ['https://evil.test', 'null', 'http://localhost:1'])
      expect(await status({ origin }, path)).toBe(403)
  }
  expect(handled).toEqual([])
  expect(await status({ host: `localhost:${service.port}` })).toBe(200)
  expect(await status({ host: 'Bridge.example.test:443', origin: PUBLIC })).toBe(200)

  service.setPublicAddress({ publicUrl: 'https://next.example.test/', streaming: true })
  await expect.poll(() => status({ host: 'next.example.test' })).toBe(200)
  expect(await status({ host: 'bridge.example.test' })).toBe(403)
})

test('bad and oversized bodies get a clear error', async () => {
  const { send, handled } = await startHttp()
  const answer = async (options) => {
    const { status, text } = await send({ token: 'ann', ...options })
    return `${status} ${await text}`
  }
  expect(await answer({ body: '{"jsonrpc":' })).toMatch(/^400 .*not JSON/)
  expect(await answer({ body: [LIST] })).toMatch(/^400 .*Batches/)
  expect(await answer({ body: `{"a":${'['.repeat(50_000)}${']'.repeat(50_000)}}` })).toMatch(
    /^400 .*too deep/,
  )
  expect(await answer({ body: { ...LIST, params: { many: Array(100_000).fill(0) } } })).toMatch(
    /^413 .*100,000 values/,
  )
  expect(await answer({ headers: { 'content-length': 17 * 2 ** 20 } })).toMatch(/^413 .*16 MiB/)
  const chunked = { 'transfer-encoding': 'chunked', connection: 'keep-alive' }
  expect(await answer({ path: '/token', headers: chunked, body: 'x'.repeat(70_000) })).toMatch(
    /^413 .*64 KiB/,
  )
  expect(handled).toEqual([])
})

test('other paths reach main as plain data, and a long poll hears when its sender leaves', async () => {
  const { send, handled } = await startHttp()
  const headers = { 'x-forwarded-for': '192.0.2.1, 2001:db8::1:2' }
  const answer = await send({ path: '/token?a=1', headers, body: 'code=é' })
  expect([answer.status, answer.headers['content-type'], await answer.text]).toEqual([
    200,
    'text/plain',
    'handled',
  ])
  expect(handled[0]).toMatchObject({
    method: 'POST',
    url: `${PUBLIC}/token?a=1`,
    body: 'code=é',
    source: '2001:db8:0:0::/64',
  })

  const leave = new AbortController()
  send({ path: '/poll', method: 'GET', signal: leave.signal }).catch(() => {})
  await expect.poll(() => handled.length).toBe(2)
  leave.abort()
  await expect.poll(() => handled[1].gone.aborted).toBe(true)

  const broken = await send({ path: '/broken' })
  expect(broken.status).toBe(500)
  expect(await broken.text).not.toContain('secret')
})

test('a flood is refused, and locks out neither a client with its address nor a newcomer with another', async () => {
  const { send, bearers } = await startHttp()
  const headers = { 'x-forwarded-for': '192.0.2.1' }
  await send({ token: 'ann', headers, body: LIST })
  for (const flood of [{ token: 'guess' }, {}, { path: '/token', body: 'wrong' }, { path: '/register' }]) {
    await expect.poll(() => statuses(100, () => send({ headers, ...flood }))).toContain(429)
  }
  bearers.delete('ann')
  const noise = statuses(100, () => send({ headers }))
  const real = await Promise.all([
    send({ token: 'ann', headers, body: LIST }),
    send({ path: '/token', headers, body: 'right' }),
    send({ token: 'bob', headers, body: LIST }),
    send({ path: '/register', headers: { 'x-forwarded-for': '192.0.2.1, 192.0.2.2' } }),
  ])
  expect(real.map(({ status }) => status)).toEqual([401, 200, 200, 200])
  await noise
  await expect.poll(() => statuses(100, () => send({ token: 'ann', headers }))).toContain(429)
})

test('strangers who hold every connection lose the oldest, and a client keeps its stream', async () => {
  const { app, service, send } = await startHttp()
  const stream = await send({ token: 'ann', ...openStream('legacy') })
  const held = []
  onTestFinished(() => held.forEach((socket) => void socket.destroy()))
  for (let count = 0; count < MOST_CONNECTIONS + 10; count++) {
    held.push(
      connect(service.port, '127.0.0.1')
        .on('error', () => {})
        .resume(),
    )
    await once(held.at(-1), 'connect')
  }
  await expect.poll(() => held[10].closed).toBe(true)
  expect(held.at(-1).closed).toBe(false)
  app.core.tools.changed.emit()
  expect((await send({ token: 'bob', body: LIST })).status).toBe(200)
  service.cut({ clientId: 'ann' })
  expect(await stream.text).toContain('list_changed')
})

test('a client counts as connected between its requests, until its token is cut or HTTP is turned off', async () => {
  const { app, service, send } = await startHttp()
  for (const token of ['ann', 'bob']) await (await send({ token, body: LIST })).text
  expect(app.connected).toBe(2)
  service.cut({ tokenId: 'ann-1' })
  expect(app.connected).toBe(1)
  service.close()
  expect(app.connected).toBe(0)
})

test('a port in use is a clear error, and a closed one is free again', async () => {
  const { app, service } = await startHttp()
  const options = { port: service.port, publicUrl: null, streaming: true }
  await expect(app.bridge.serveHttp(options)).rejects.toMatchObject({
    code: 'unavailable',
    message: expect.stringContaining(`port ${service.port}: another program is using it`),
  })
  service.close()
  expect((await app.bridge.serveHttp(options)).port).toBe(service.port)
})
