import { once } from 'node:events'
import { createServer as createHttpServer } from 'node:http'
import { connect, createServer } from 'node:net'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { isElsewhere } from './addresses.ts'
import { createProxy } from './proxy.ts'

const OWN = ['192.0.2.10', '2001:db8::10']

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return server.address().port
}

/** Whatever address the proxy dials, it reaches the test's own server. */
async function setUp(names = {}) {
  const origin = await listen(
    createHttpServer(async (request, response) => {
      response.end(JSON.stringify({ url: request.url, ...request.headers, body: await text(request) }))
    }),
  )
  const dialled = []
  const refused = []
  const outside = {
    resolve: async (host) =>
      names[host] ?? (/^[\d.]+$|:/.test(host) ? [host] : Promise.reject(new Error('no such name'))),
    async connect(address, port) {
      dialled.push(`${address} ${port}`)
      if (address.startsWith('2001:db8:dead')) throw new Error('unreachable')
      const socket = connect(origin, '127.0.0.1')
      await once(socket, 'connect')
      return socket
    },
    ownAddresses: () => OWN,
  }
  const port = await listen(createServer(createProxy(outside, (target) => refused.push(target))))
  const ask = (request) => {
    const socket = connect(port, '127.0.0.1')
    socket.write(request)
    return text(socket)
  }
  return { ask, dialled, refused }
}

const tunnel = (target) => `CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n\r\n`
const get = (url) => `GET ${url} HTTP/1.1\r\nHost: other.test\r\nConnection: close\r\n\r\n`

test('a tunnel carries bytes both ways, to the address that was checked', async () => {
  const { ask, dialled } = await setUp({ 'model.test': ['203.0.113.5'] })
  expect(await ask(tunnel('model.test:443') + get('/inside'))).toMatch(
    /^HTTP\/1.1 200 Conn.*"url":"\/inside"/s,
  )
  expect(dialled).toEqual(['203.0.113.5 443'])
})

test("a plain request is passed on with its body, and without the proxy's headers", async () => {
  const { ask, dialled } = await setUp({ 'site.test': ['2001:db8:dead::1', '203.0.113.5'] })
  const head = 'Host: other.test\r\nProxy-Authorization: x\r\nContent-Length: 2\r\nConnection: close'
  const answer = await ask(`POST http://site.test/a?b HTTP/1.1\r\n${head}\r\n\r\nhi`)
  expect(JSON.parse(/\{.*\}/.exec(answer)[0])).toEqual({
    url: '/a?b',
    host: 'site.test',
    connection: 'close',
    'content-length': '2',
    body: 'hi',
  })
  expect(dialled).toEqual(['2001:db8:dead::1 80', '203.0.113.5 80'])
})

test.each([
  ...['127.0.0.1', '127.9.9.9', '0.0.0.0', '2130706433', '0x7f.1', '[::1]', '[::]', '[::ffff:127.0.0.1]'],
  ...['192.0.2.10', '[::ffff:192.0.2.10]', '[2001:db8::10]', 'loopback.test', 'mixed.test'],
])('%s is this machine, and is never dialled', async (host) => {
  const names = { 'loopback.test': ['127.0.0.1'], 'mixed.test': ['203.0.113.5', '::1'] }
  const { ask, dialled, refused } = await setUp(names)
  for (const request of [tunnel(`${host}:8080`), get(`http://${host}:8080/`)])
    expect(await ask(request)).toMatch(/^HTTP\/1.1 403 .*give the run that port/s)
  expect(dialled).toEqual([])
  expect(refused).toHaveLength(2)
})

test('link-local addresses count as this machine, and a private network does not', () => {
  expect(['169.254.1.1', 'fe80::1'].filter((address) => isElsewhere(address, []))).toEqual([])
  expect(['10.1.2.3', '2001:db8::11'].every((address) => isElsewhere(address, OWN))).toBe(true)
})

test('a request that is no proxy request, or names no known host, gets an error', async () => {
  const { ask } = await setUp()
  for (const url of ['/', 'file:///etc/passwd']) expect(await ask(get(url))).toMatch(/^HTTP\/1.1 400/)
  expect(await ask(tunnel('missing.test:443'))).toMatch(/^HTTP\/1.1 502.*no such name/s)
})
