import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { buffer, text } from 'node:stream/consumers'
import zlib from 'node:zlib'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Failure } from '../../../../model/failure.ts'
import { HOST, intercepted, PLACEHOLDER, SIGNED_IN, VALUE } from './intercept.fixture.ts'

const STARS = '*'.repeat(VALUE.length)
const basic = (pair) => `Basic ${btoa(pair)}`

describe('the value', () => {
  test.for([
    [`Bearer ${PLACEHOLDER}`, `Bearer ${VALUE}`],
    [`token ${PLACEHOLDER}`, `token ${VALUE}`],
    [PLACEHOLDER, VALUE],
    [basic(`me:${PLACEHOLDER}`), basic(`me:${VALUE}`)],
    [basic(`${PLACEHOLDER}:`), basic(`${VALUE}:`)],
    [`Bearer x${PLACEHOLDER}`, `Bearer x${PLACEHOLDER}`],
    [`Bearer ${PLACEHOLDER}-other`, `Bearer ${PLACEHOLDER}-other`],
  ])('makes of %s what the host expects', async ([authorization, expected]) => {
    const { send, seen } = await intercepted()
    await send('/', { headers: { authorization } })
    expect(seen[0].headers.authorization).toBe(expected)
  })

  test('goes into its one header, and into no other, no address and no body', async () => {
    const bodies = []
    const { send, seen } = await intercepted(
      async (request, response) => response.end(String(bodies.push(await text(request)))),
      { header: 'x-api-key' },
    )
    const headers = { ...SIGNED_IN, 'x-api-key': PLACEHOLDER, 'user-agent': PLACEHOLDER }
    await send(`/?key=${PLACEHOLDER}`, { method: 'POST', headers, body: PLACEHOLDER })
    expect(seen[0].headers).toMatchObject({ ...headers, 'x-api-key': VALUE })
    expect([seen[0].url, ...bodies]).toEqual([`/?key=${PLACEHOLDER}`, PLACEHOLDER])
  })

  test.for([
    ['from an unknown authority', { isTrusted: false }],
    ['for another name', { certifiedAs: 'other.test' }],
  ])('is not sent to a host whose certificate is %s', async ([, options]) => {
    const { send, seen, refusals } = await intercepted(undefined, options)
    expect(await send()).toMatchObject({ status: 502, text: expect.stringContaining('no valid certificate') })
    expect([seen.length, refusals.length]).toEqual([0, 1])
  })

  test('is not sent unless TLS and the Host header name the host that was connected to', async () => {
    const { send, sendRaw, seen } = await intercepted()
    await expect(send('/', { servername: 'other.test', rejectUnauthorized: false })).rejects.toThrow()
    for (const host of ['other.test', `${HOST}:8443`, `${HOST}@other.test`])
      expect((await send('/', { headers: { ...SIGNED_IN, host } })).status).toBe(421)
    const rest = `Authorization: ${PLACEHOLDER}\r\nConnection: close\r\n\r\n`
    for (const head of [
      `GET / HTTP/1.1\r\nHost: ${HOST}\r\nHost: other.test\r\n`,
      `GET https://other.test/ HTTP/1.1\r\nHost: ${HOST}\r\n`,
      'GET / HTTP/1.0\r\n',
    ])
      expect(await sendRaw(head + rest, { end: false })).toMatch(/^HTTP\/1.1 4/)
    expect(seen).toEqual([])
    expect((await send('/', { headers: { ...SIGNED_IN, host: 'Forge.Test.:443' } })).status).toBe(200)
  })

  test('goes in clear only to this machine', async () => {
    const far = await intercepted(undefined, { isSecure: false })
    expect(await far.send()).toMatchObject({ status: 403, text: expect.stringContaining('in clear') })
    expect([far.seen, far.asked]).toEqual([[], []])
    expect((await far.send('/', { headers: {} })).status).toBe(200)
    const near = await intercepted(undefined, { isSecure: false, isMachine: true })
    await near.send()
    expect(near.seen[0].headers.authorization).toBe(`Bearer ${VALUE}`)
  })

  test('follows no redirect, and the cookie that it earns stays outside', async () => {
    const { send, seen } = await intercepted((_request, response) =>
      response.writeHead(302, { location: '/next', 'set-cookie': 'session=1' }).end(),
    )
    const { status, reply } = await send()
    expect([status, reply.headers['set-cookie'], seen.length]).toEqual([302, undefined, 1])
    expect((await send('/', { headers: {} })).reply.headers['set-cookie']).toEqual(['session=1'])
  })

  test.for([
    ['/a', { headers: { ...SIGNED_IN, 'x-http-method-override': 'DELETE' } }],
    ['/a', { headers: { ...SIGNED_IN, x_forwarded_host: 'other.test' } }],
    ['/a', { headers: { authorization: [SIGNED_IN.authorization, 'Bearer own'] } }],
    ['/a', { headers: { ...SIGNED_IN, 'content-length': 14 }, body: '_method=DELETE' }],
    ['/a', { method: 'TRACE' }],
    ['/a?%5Fmethod=DELETE', {}],
    ['/a/../b', {}],
    ['/a/%2e%2E%2fb', {}],
    ['/a/%252e%252e/b', {}],
    ['/a/..;/b', {}],
    ['/a%5cb', {}],
  ])('is not sent with a request that a host could read otherwise: %s %j', async ([path, options]) => {
    const { send, seen } = await intercepted()
    expect((await send(path, options)).status).toBe(400)
    expect(seen).toEqual([])
  })

  test('is not sent with a WebSocket, which is refused with the status on which a program falls back', async () => {
    const { send, seen } = await intercepted()
    const headers = { ...SIGNED_IN, connection: 'upgrade', upgrade: 'websocket' }
    expect([(await send('/a', { headers })).status, seen]).toEqual([426, []])
  })

  test('is not sent once main refuses, and main hears when the program gives up', async () => {
    const { send, start, main, seen, abandoned } = await intercepted()
    main.clear = () => Promise.reject(new Failure('denied', 'The user denied this.'))
    expect(await send()).toMatchObject({ status: 403, text: 'Drawbridge: The user denied this.\n' })
    const { promise: isAsked, resolve } = Promise.withResolvers()
    main.clear = ({ id }) => new Promise(() => resolve(id))
    const request = start()
      .on('error', () => {})
      .end()
    const id = await isAsked
    request.destroy()
    await expect.poll(() => abandoned).toEqual([id])
    expect(seen).toEqual([])
  })
})

describe('a reply', () => {
  test('is masked in its status line, headers and body, also for a request with no credential', async () => {
    const { send } = await intercepted((request, response) =>
      response.writeHead(200, VALUE, { 'x-echo': VALUE }).end(`${VALUE} ${request.headers.authorization}`),
    )
    const { reply, text } = await send('/', { headers: { authorization: basic(`me:${PLACEHOLDER}`) } })
    expect([reply.statusMessage, reply.headers['x-echo']]).toEqual([STARS, STARS])
    expect(text).toMatch(/^\*+ Basic \*+$/)
    expect((await send('/', { headers: {} })).text).toBe(`${STARS} undefined`)
  })

  const CODINGS = [
    ['gzip', zlib.gzipSync, zlib.gunzipSync],
    ['deflate', zlib.deflateSync, zlib.inflateSync],
    [
      'br',
      (bytes) => zlib.brotliCompressSync(bytes, { params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 2 } }),
      zlib.brotliDecompressSync,
    ],
    ['zstd', zlib.zstdCompressSync, zlib.zstdDecompressSync],
  ]
  test.for(CODINGS)(
    'in %s is masked, short or long, and a clean one keeps its bytes',
    async ([coding, pack, unpack]) => {
      const filler = { '/short': Buffer.from('a'.repeat(999)), '/long': randomBytes(3 << 19) }
      const clean = pack('nothing to hide '.repeat(100))
      const { send } = await intercepted(({ url }, response) => {
        const body = url === '/clean' ? clean : pack(Buffer.concat([filler[url], Buffer.from(VALUE)]))
        response.writeHead(200, { 'content-encoding': coding, 'content-length': body.length }).end(body)
      })
      for (const [path, bytes] of Object.entries(filler))
        expect(unpack((await send(path)).bytes).equals(Buffer.concat([bytes, Buffer.from(STARS)]))).toBe(true)
      expect((await send('/clean')).bytes).toEqual(clean)
    },
  )

  test.for(['compress', 'gzip, gzip', 'gzip'])('that cannot be read as %s is refused', async (coding) => {
    const { send, seen } = await intercepted((_request, response) =>
      response.writeHead(200, { 'content-encoding': coding }).end('not what it says'),
    )
    const headers = { ...SIGNED_IN, 'accept-encoding': 'compress, gzip;q=0.5, *' }
    expect((await send('/', { headers })).status).toBe(502)
    expect(seen[0].headers['accept-encoding']).toBe('gzip;q=0.5')
  })

  test.for(['identity', 'gzip'])(
    'in %s streams, and a value split between chunks is masked',
    async (coding) => {
      const { promise: mayGoOn, resolve: goOn } = Promise.withResolvers()
      const { start } = await intercepted(async (_request, response) => {
        response.writeHead(200, { 'content-encoding': coding })
        const out = coding === 'gzip' ? zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH }) : response
        if (out !== response) out.pipe(response)
        out.write(`first ${VALUE.slice(0, 9)}`)
        await mayGoOn
        out.end(`${VALUE.slice(9)} last`)
      })
      const [reply] = await once(start().end(), 'response')
      const chunks = []
      for await (const chunk of coding === 'gzip' ? reply.pipe(zlib.createGunzip()) : reply)
        goOn(chunks.push(String(chunk)))
      expect([chunks[0], chunks.join('')]).toEqual(['first ', `first ${STARS} last`])
    },
  )

  test('that the host cuts short fails in the sandbox too', async () => {
    const { send } = await intercepted((_request, response) =>
      response.write('half', () => response.destroy()),
    )
    await expect(send()).rejects.toThrow()
  })

  test('and a request carry large bodies unchanged, over one connection to the host', async () => {
    const { send, seen, asked } = await intercepted((request, response) => request.pipe(response))
    const body = randomBytes(4 << 20)
    for (const headers of [SIGNED_IN, { ...SIGNED_IN, 'transfer-encoding': 'chunked' }])
      expect((await send('/', { method: 'PUT', body, headers })).bytes.equals(body)).toBe(true)
    expect(seen[0].socket).toBe(seen[1].socket)
    expect(asked[0].purpose).toMatchObject({ kind: 'write', body: null })
  })

  test('to a WebSocket with no credential passes both ways', async () => {
    const { start, host } = await intercepted()
    host.on('upgrade', (_request, socket) => {
      socket.write('HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n')
      socket.pipe(socket)
    })
    const request = start('/', { headers: { connection: 'upgrade', upgrade: 'websocket' } })
    const [, socket] = await once(request.end(), 'upgrade')
    expect(await text(socket.end('ping'))).toBe('ping')
  })
})

describe("a request's purpose", () => {
  const git = (service, body) => ({
    method: 'POST',
    body,
    headers: { ...SIGNED_IN, 'content-type': `application/x-git-${service}-pack-request` },
  })
  const gitHost = async (request, response) => {
    const isRefs = request.url.startsWith('/a/b.git/info/refs')
    response.setHeader('content-type', isRefs ? 'application/x-git-upload-pack-advertisement' : 'text/plain')
    response.end(isRefs ? request.headers.authorization : await buffer(request))
  }

  test('is a fetch only where the host has answered as a git server', async () => {
    const { send, asked } = await intercepted(gitHost)
    for (const repository of ['a/b.git', 'api/contents']) {
      await send(`/${repository}/info/refs?service=git-upload-pack`)
      await send(`/${repository}/git-upload-pack`, git('upload', '0000'))
    }
    await send('/a/b.git/git-receive-pack', git('receive', '0000'))
    expect(asked.map(({ purpose }) => purpose.kind)).toEqual(['fetch', 'fetch', 'fetch', 'write', 'fetch'])
  })

  test('is never a write if a host could take it for a push', async () => {
    const { send, asked } = await intercepted(gitHost)
    for (const path of [
      '/a/b.git/git-receive-pack/',
      '/a/b.git/git-%72eceive-pack',
      '/a/b.git/git-receive-pack?x',
    ])
      expect((await send(path, { method: 'POST', body: 'commands' })).status).toBe(400)
    expect(asked).toEqual([])
  })

  test("a write's digest stands for its query and its body", async () => {
    const { send, asked } = await intercepted()
    for (const [path, body] of [
      ['/a', '1'],
      ['/a', '1'],
      ['/a', '2'],
      ['/a?b', '1'],
    ])
      await send(path, { method: 'POST', body })
    const digests = asked.map(({ purpose }) => purpose.digest)
    expect(digests.map((digest) => digests.indexOf(digest))).toEqual([0, 0, 2, 3])
  })

  test('the audit that comes with npm install goes without the credential', async () => {
    const { send, seen, asked } = await intercepted()
    const headers = { ...SIGNED_IN, 'npm-command': 'install' }
    await send('/-/npm/v1/security/advisories/bulk', { method: 'POST', headers, body: '{}' })
    expect([asked[0].credential, seen[0].headers.authorization]).toEqual([null, undefined])
  })
})

describe('bad input', () => {
  const head = `Host: ${HOST}\r\nAuthorization: ${PLACEHOLDER}\r\n`

  test.for([
    ['nothing', '', false],
    ['half a TLS record', '\x16\x03\x01', false],
    ['half a head', 'GET / HTTP/1.1\r\nHo', true],
    ['half a body', `POST / HTTP/1.1\r\n${head}Content-Length: 9\r\n\r\nhalf`, true],
  ])('a sender of %s is closed in time', async ([, bytes, inTls]) => {
    const { sendRaw, seen } = await intercepted(undefined, { patienceMs: 100 })
    await sendRaw(bytes, { inTls, end: false })
    expect(seen).toEqual([])
  })

  test.for([
    [
      'two framings',
      `POST / HTTP/1.1\r\n${head}Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n`,
    ],
    ['a huge head', `GET / HTTP/1.1\r\n${head}X: ${'a'.repeat(100_000)}\r\n\r\n`],
    ['a tunnel', `CONNECT other.test:443 HTTP/1.1\r\n${head}\r\n`],
    ['HTTP/2', 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n'],
    ['a flood with no pause for replies', `GET / HTTP/1.1\r\n${head}\r\n`.repeat(500)],
  ])('%s is refused, and the next connection is served', async ([, bytes]) => {
    const { sendRaw, send, seen } = await intercepted()
    expect(await sendRaw(bytes, { end: false })).not.toContain('200')
    expect(seen).toEqual([])
    expect((await send()).status).toBe(200)
  })

  test('random bytes, inside TLS or in its place, end their connection and reach no host', async () => {
    const { sendRaw, send, seen } = await intercepted()
    const starts = fc.constantFrom('', '\x16\x03\x01', 'GET /', `GET / HTTP/1.1\r\n${head}`)
    await fc.assert(
      fc.asyncProperty(
        starts,
        fc.uint8Array({ maxLength: 300 }),
        fc.boolean(),
        async (start, bytes, inTls) => {
          await sendRaw(Buffer.concat([Buffer.from(start), bytes]), { inTls })
        },
      ),
      { seed: 17, numRuns: 80 },
    )
    expect(seen).toEqual([])
    expect((await send()).status).toBe(200)
  })
})
