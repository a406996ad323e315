import { describe, expect, test } from 'vitest'
import { connectClient, ERAS } from '../bridge.fixture.ts'
import { startHttp } from './http.fixture.ts'
import { inEra, openStream } from './messages.fixture.ts'

const WAIT = { name: 'wait', arguments: { for: 'this' } }

async function breakCall({ app, send }, era) {
  const broken = new AbortController()
  const index = app.calls.length
  send({ token: 'ann', ...inEra(era, 'tools/call', WAIT), signal: broken.signal }).catch(() => {})
  const call = await app.call(index)
  broken.abort()
  await new Promise((resolve) => call.lost.addEventListener('abort', resolve))
  return call
}

describe.each(ERAS)('a %s client over HTTP', (era) => {
  test('calls tools, cancels, hears of progress and changes, and outlives the child', async () => {
    const { app, transports } = await startHttp()
    const session = await connectClient(era, transports())
    expect(await session.tools()).toEqual(['echo', 'wait'])
    expect(await session.call('echo', { text: 'é😀' })).toBe('é😀')
    expect(app.calls[0].clientId).toBe('ann')

    const [updates, cancel] = [[], new AbortController()]
    session
      .call('wait', {}, { signal: cancel.signal, onprogress: (update) => updates.push(update) })
      .catch(() => {})
    const call = await app.call(1)
    call.progress({ progress: 1 })
    await expect.poll(() => updates).toEqual([{ progress: 1 }])
    cancel.abort()
    await expect.poll(() => call.cancelled.aborted).toBe(true)

    await session.listen()
    // A legacy client opens its stream of notifications in its own time.
    await expect
      .poll(() => {
        app.core.tools.changed.emit()
        return session.changes
      })
      .toBeGreaterThan(0)
    expect(session.errors).toEqual([])

    process.kill(app.bridge.pid, 'SIGKILL')
    await expect.poll(() => app.children.length).toBe(2)
    await expect.poll(() => session.call('echo', { text: 'back' })).toBe('back')
    expect(app.calls[0].lost.aborted).toBe(false)
  })

  test('gets JSON if it accepts anything, or JSON alone', async () => {
    const { send } = await startHttp()
    const { headers, body } = inEra(era, 'tools/list')
    for (const accept of ['*/*', 'text/html, */*;q=0.8', 'application/json', '']) {
      const listed = await send({ token: 'ann', headers: { ...headers, accept }, body })
      expect(JSON.parse(await listed.text).result.tools).toHaveLength(2)
    }
    const stream = openStream(era)
    const opened = await send({ token: 'ann', ...stream, headers: { ...stream.headers, accept: '*/*' } })
    expect(opened.headers['content-type']).toMatch(/^text\/event-stream/)
  })

  test('gets plain JSON through a tunnel that carries no streams', async () => {
    const { send, transports } = await startHttp({ streaming: false })
    const tunnel = { 'x-forwarded-for': '198.51.100.1' }
    const session = await connectClient(era, transports('ann', tunnel))
    expect(await session.call('echo', { text: 'hi' })).toBe('hi')
    expect(session.client.getServerCapabilities().tools.listChanged).toBe(false)
    const { headers, body } = inEra(era, 'tools/list')
    const listed = await send({ token: 'ann', headers: { ...headers, ...tunnel }, body })
    expect(listed.headers['content-type']).toMatch(/^application\/json/)
    expect(session.errors).toEqual([])
  })

  test('has its streams cut on revocation, removal, expiry and the kill switch, and only its own', async () => {
    const { app, service, bearers, send } = await startHttp()
    const open = (token) => send({ token, ...openStream(era) })
    const others = await open('bob')
    let othersEnded = false
    others.text.then(() => (othersEnded = true))

    const revoked = await open('ann')
    const calling = send({ token: 'ann', ...inEra(era, 'tools/call', WAIT) }).catch(() => 'cut')
    const call = await app.call(0)
    service.cut({ tokenId: 'ann-1' })
    await revoked.text
    expect([await calling, call.cancelled.aborted]).toEqual(['cut', true])

    const removed = await open('ann')
    app.core.clients.removed.emit({ id: 'ann' })
    await removed.text

    bearers.get('ann').expiresAt = Date.now() + 100
    await open('ann').then((stream) => stream.text, String)

    expect([others.status, othersEnded]).toEqual([200, false])
    app.core.killSwitch.state = { by: 'test' }
    app.core.killSwitch.changed.emit()
    await others.text
  })
})

test('a modern call that comes back after its stream broke is not cancelled', async () => {
  const http = await startHttp()
  const first = await breakCall(http, 'modern')
  const again = http.send({ token: 'ann', ...inEra('modern', 'tools/call', WAIT) })
  const second = await http.app.call(1)
  // A call that never comes back shows when the first would have been cancelled.
  const abandoned = await breakCall(http, 'modern')
  await expect.poll(() => abandoned.cancelled.aborted).toBe(true)
  expect(first.cancelled.aborted).toBe(false)
  second.finish('joined')
  expect(await (await again).text).toContain('joined')
})

test('a modern call that comes back too late is told so once, and does not run', async () => {
  const http = await startHttp()
  const first = await breakCall(http, 'modern')
  await expect.poll(() => first.cancelled.aborted).toBe(true)
  const repeat = (token) => http.send({ token, ...inEra('modern', 'tools/call', WAIT) })
  repeat('bob').catch(() => {})
  expect((await http.app.call(1)).clientId).toBe('bob')
  expect(await (await repeat('ann')).text).toContain('conflict: This same call was interrupted')
  expect(http.app.calls).toHaveLength(2)
  repeat('ann').catch(() => {})
  expect((await http.app.call(2)).clientId).toBe('ann')
})

test('a result whose stream breaks while it is written goes to the repeat', async () => {
  const { app, send } = await startHttp()
  const broken = new AbortController()
  const first = send({ token: 'ann', ...inEra('modern', 'tools/call', WAIT), signal: broken.signal })
  const big = 'x'.repeat(15_000_000)
  ;(await app.call(0)).finish(big)
  await first
  broken.abort()
  await send({ token: 'ann', ...inEra('modern', 'tools/list') })
  const again = await send({ token: 'ann', ...inEra('modern', 'tools/call', WAIT) })
  expect((await again.text).length).toBeGreaterThan(big.length)
  expect(app.calls).toHaveLength(1)
})

test('a legacy call outlives its stream, and only its own client and session can cancel it', async () => {
  const http = await startHttp()
  const broken = new AbortController()
  const { headers, body } = inEra('legacy', 'tools/call', WAIT)
  http.send({ token: 'ann', headers, body, signal: broken.signal }).catch(() => {})
  const call = await http.app.call(0)
  broken.abort()
  await expect.poll(() => call.lost.aborted).toBe(true)

  const cancel = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: body.id } }
  await http.send({ token: 'bob', headers, body: cancel })
  await http.send({ token: 'ann', headers: { 'mcp-session-id': 'two' }, body: cancel })
  await (await http.send({ token: 'ann', ...inEra('legacy', 'tools/list') })).text
  expect(call.cancelled.aborted).toBe(false)
  await http.send({ token: 'ann', headers, body: cancel })
  await expect.poll(() => call.cancelled.aborted).toBe(true)

  expect((await http.send({ token: 'ann', headers, method: 'DELETE' })).status).toBe(200)
  expect((await http.send({ token: 'ann', headers, body })).status).toBe(404)
})
