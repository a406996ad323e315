import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { Failure } from '../../model/failure.ts'
import { ERAS, INITIALIZE, rawRelay, rawSocket, request, scratchPaths, startApp } from './bridge.fixture.ts'
import { inEra } from './http/messages.fixture.ts'

const echo = (id, text) => request(id, 'tools/call', { name: 'echo', arguments: { text } })
const textOf = (answer) => answer.result.content[0].text

describe.each([
  ['straight on the socket', ({ socket }) => rawSocket(socket)],
  ['through the relay', rawRelay],
])('plain MCP lines %s', (_, open) => {
  test('get a clear error for each bad message, and go on', async () => {
    const app = await startApp()
    const { ask } = open(app.paths)
    expect((await ask(`\uFEFF${JSON.stringify(INITIALIZE)}\r\n\r\n`)).result.protocolVersion).toBe(
      '2025-06-18',
    )
    const huge = { name: 'echo', arguments: { id: 99, text: 'x'.repeat(17 * 2 ** 20) } }
    const keys = Array.from({ length: 1_000_000 }, (_, index) => `"k${index}":0`)
    const wide = JSON.stringify(echo(10, 'WIDE')).replace('"WIDE"', `{${keys}}`)
    const cases = [
      [`${wide}\n`, 10, -32600, /^too_large: .*100,000 values/],
      ['hello\n', null, -32700, /not JSON/],
      ['{"jsonrpc":"2.0","id":1,"method":\n', 1, -32700, /not JSON/],
      [[echo(2, '')], null, -32600, /not a JSON-RPC request/],
      ['null\n', null, -32600, /not a JSON-RPC request/],
      [{ id: 3, method: 'ping' }, 3, -32600, /not a JSON-RPC request/],
      [request(4, 'ping', 'text'), 4, -32600, /not a JSON-RPC request/],
      [request(5, 'no/such'), 5, -32601, /not found/],
      [request(6, 'tools/call', { name: 6 }), 6, -32602, /name/],
      [request(7, 'tools/call', huge), 7, -32600, /^too_large: .*16 MiB/],
      [{ method: 'tools/call', params: huge, jsonrpc: '2.0', id: 'last' }, 'last', -32600, /^too_large/],
    ]
    for (const [line, id, code, message] of cases) {
      expect(await ask(line)).toMatchObject({ id, error: { code, message: expect.stringMatching(message) } })
    }
    const deep = JSON.stringify(echo(8, 'DEEP')).replace('"DEEP"', '['.repeat(50_000) + ']'.repeat(50_000))
    expect(JSON.stringify(await ask(`${deep}\n`))).toMatch(
      /"id":8.*more than 200 deep|more than 200 deep.*"id":8/,
    )

    const large = 'é'.repeat(2 ** 21)
    expect(textOf(await ask(echo(9, large))) === large).toBe(true)
    expect([app.calls.length, app.children.length]).toEqual([1, 1])
  })

  test('may have many calls in flight, and are refused past the limit', async () => {
    const app = await startApp()
    const { ask, write, next } = open(app.paths)
    await ask(INITIALIZE)
    for (let id = 1; id <= 1025; id++) write(request(id, 'tools/call', { name: 'wait' }))
    expect(textOf(await next())).toMatch(/^unavailable: .*1024 calls/)
    await app.call(1023)
    for (const [index, call] of app.calls.entries()) call.finish(`${index + 1}`)
    const answers = await Promise.all(app.calls.map(next))
    expect(answers.filter((answer) => textOf(answer) !== `${answer.id}`)).toEqual([])
  })
})

test.each(ERAS)('a %s call gets the same answer from the SDK and from the direct path', async (era) => {
  const app = await startApp()
  app.core.gate.call = async () => ({ content: [], structuredContent: [1], _meta: { mine: 1 } })
  const { ask } = rawSocket(app.paths.socket)
  if (era === 'legacy') await ask(INITIALIZE)
  const { body } = inEra(era, 'tools/call', { name: 'echo' })
  const [first, second] = [await ask(body), await ask(body)]
  expect(first.result.content).toEqual([{ type: 'text', text: '[1]' }])
  expect(second).toEqual(first)
  app.core.gate.call = async () => ({ content: 'not a list', structuredContent: 1 })
  expect(textOf(await ask(body))).toMatch(/^unavailable: .*not valid MCP/)
  if (era === 'modern') expect((await ask(echo(1, 'with no envelope'))).error.code).toBe(-32602)
})

test('the socket is private, and works under a home folder too long for its address', async () => {
  const app = await startApp(scratchPaths('long-'.repeat(30)))
  expect([app.paths.run, app.paths.socket].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0])
  const { relay, next } = rawRelay(app.paths)
  relay.stdin.write(`${JSON.stringify(echo(1, 'far'))}\n`)
  expect(textOf(await next())).toBe('far')
  expect(app.met).toMatchObject([{ name: 'Unnamed client' }])
})

test('a connection keeps its first name, is met again once unpaired, and hears why it is refused', async () => {
  const app = await startApp()
  const { ask } = rawSocket(app.paths.socket)
  await ask(INITIALIZE)
  await ask({ ...INITIALIZE, params: { ...INITIALIZE.params, clientInfo: { name: 'other', version: '1' } } })
  await ask(echo(1, ''))
  app.known.clear()
  await ask(echo(2, ''))
  expect(app.met).toEqual(Array(2).fill({ name: 'raw', peer: { pid: process.pid, uid: process.getuid() } }))
  expect(app.connected).toBe(1)

  app.known.clear()
  app.core.clients.meet = () => Promise.reject(new Failure('denied', 'Not you.'))
  expect((await ask(echo(3, ''))).result).toMatchObject({
    isError: true,
    content: [{ text: 'denied: Not you.' }],
  })
  expect((await ask(request(4, 'tools/list'))).error.message).toBe('denied: Not you.')
  expect(app.calls).toHaveLength(2)
})

test('a connection is worthless once the process that opened it has exited', async () => {
  const app = await startApp()
  const script = `const socket = require('net').connect(process.argv[1], () => process.send('', socket))`
  const opener = spawn(process.execPath, ['-e', script, app.paths.socket], {
    env: {},
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  })
  onTestFinished(() => void opener.kill())
  const exited = once(opener, 'exit')
  const [, socket] = await once(opener, 'message')
  socket.write(`${JSON.stringify(request(1, 'ping'))}\n`)
  await Promise.race([once(socket, 'data'), once(socket, 'close')]).catch(() => {})
  opener.kill()
  await exited
  socket.on('error', () => {}).write(`${JSON.stringify(echo(2, ''))}\n`)
  await expect.poll(() => socket.closed).toBe(true)
  expect(app.met).toEqual([])
})

test('a run’s own socket has its own identity, outlives the child, and ends when told', async () => {
  const app = await startApp()
  const path = join(app.paths.home, 'run.sock')
  const peers = []
  const identify = async (peer) => {
    peers.push(peer.pid)
    app.known.add('the run')
    return 'the run'
  }
  const stop = await app.bridge.serveSocket(path, identify, { atOnce: true })
  const copy = join(app.paths.home, 'relay')
  copyFileSync(join(app.paths.native, 'relay'), copy)
  const { ask, relay } = rawRelay(app.paths, [copy, 'connect', '--run'])
  await expect.poll(() => peers).toEqual([relay.pid])
  await ask(INITIALIZE)
  process.kill(app.bridge.pid, 'SIGKILL')
  await expect.poll(() => peers).toEqual([relay.pid, relay.pid])
  relay.stdin.write(`${JSON.stringify(echo(1, ''))}\n`)
  expect([(await app.call(0)).clientId, app.met]).toEqual(['the run', []])

  const { socket } = rawSocket(path)
  await expect.poll(() => peers).toContain(process.pid)
  stop()
  await once(socket, 'close')
  expect(existsSync(path)).toBe(false)
  await expect(app.bridge.serveSocket(join(app.paths.home, 'no/run.sock'), () => {})).rejects.toThrow(
    /cannot listen on .*ENOENT/,
  )
})

test('the browser’s host turns frames into messages and back, and ends with either side', async () => {
  const app = await startApp()
  const hosts = []
  await app.bridge.serveLines(join(app.paths.run, 'browser.sock'), async (peer, link) => {
    const host = { peer, link, messages: [], closed: false }
    hosts.push(host)
    return { onMessage: (message) => host.messages.push(message), onClose: () => (host.closed = true) }
  })
  const frame = (text) =>
    Buffer.concat([Buffer.from(Uint32Array.of(Buffer.byteLength(text)).buffer), Buffer.from(text)])
  const start = () => {
    const host = spawn(app.paths.cli, ['chrome-extension://id/'], {
      env: { HOME: app.paths.home },
    })
    onTestFinished(() => void host.kill())
    return host
  }

  const first = start()
  first.stdin.write(Buffer.concat([frame('{\n"a": "é"}'), frame(JSON.stringify('x'.repeat(8_000_000)))]))
  await expect.poll(() => hosts[0]?.messages.length).toBe(2)
  expect([hosts[0].peer.pid, hosts[0].messages[0], hosts[0].messages[1].length]).toEqual([
    first.pid,
    { a: 'é' },
    8_000_000,
  ])
  const printed = first.stdout.toArray()
  hosts[0].link.send({ b: '\n' })
  hosts[0].link.close()
  expect(Buffer.concat(await printed)).toEqual(frame('{"b":"\\n"}'))

  const second = start()
  await expect.poll(() => hosts.length).toBe(2)
  second.stdin.end()
  await expect.poll(() => hosts.map(({ closed }) => closed)).toEqual([true, true])
})
