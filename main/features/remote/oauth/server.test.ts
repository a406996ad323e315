import { afterEach, expect, test, vi } from 'vitest'
import { CALLBACK, ORIGIN, RESOURCE, startOAuth } from '../remote.fixture.ts'
import { CODE_LASTS_MS } from './codes.ts'

afterEach(() => vi.useRealTimers())

test('discovery names the resource, the issuer and what the server supports', async () => {
  const { ask } = startOAuth()
  expect((await ask('GET', '/.well-known/oauth-protected-resource/mcp')).json).toMatchObject({
    resource: RESOURCE,
    authorization_servers: [ORIGIN],
  })
  expect((await ask('GET', '/.well-known/oauth-authorization-server')).json).toMatchObject({
    issuer: ORIGIN,
    code_challenge_methods_supported: ['S256'],
    client_id_metadata_document_supported: true,
    authorization_response_iss_parameter_supported: true,
  })
  expect([(await ask('GET', '/token')).status, (await ask('GET', '/')).status]).toEqual([405, 404])
})

test.each([
  'javascript:alert(1)',
  'data:text/html,x',
  'file:///etc/passwd',
  'http://example.com/callback',
  'http://localhost.example.com/callback',
  'https://claude.ai@example.com/',
  'https://example.com\\@claude.ai/',
  'https://example.com/#',
  'https://exam\nple.com/',
  '/callback',
  `https://example.com/${'x'.repeat(600)}`,
])('the redirect %j cannot be registered', async (uri) => {
  const { status, json } = await startOAuth().register({ redirect_uris: [CALLBACK, uri] })
  expect([status, json.error]).toEqual([400, 'invalid_redirect_uri'])
  expect(json.error_description).toMatch(/^Redirect URI 2 /)
})

test('a registration that is malformed, altered or from another key is refused', async () => {
  const { ask, register, begin, core } = startOAuth()
  for (const body of ['{', 'null', '[]', '{"redirect_uris":[]}'])
    expect((await ask('POST', '/register', { body })).status).toBe(400)
  const { client_id } = (await register()).json
  const content = Buffer.from(JSON.stringify(['nonce', 0, 'Claude', CALLBACK])).toString('base64url')
  const foreign = (await startOAuth({ key: Buffer.alloc(32, 9) }).register()).json.client_id
  for (const id of [`db1-${content}${client_id.slice(-22)}`, foreign, 'x']) {
    const { page } = await begin({ client_id: id })
    expect([page.status, page.location]).toEqual([400, undefined])
  }
  expect(core.requests.count).toBe(0)
})

test.each([
  ['http://127.0.0.1/callback', 'http://127.0.0.1:49152/callback', true],
  ['http://localhost:8787/callback', 'http://localhost:3000/callback', true],
  ['http://[::1]:1/callback', 'http://[::1]:2/callback', true],
  ['cursor://anysphere.cursor-mcp/oauth/callback', 'cursor://anysphere.cursor-mcp/oauth/callback', true],
  ['https://example.com/back?a=%7e+b', 'https://example.com/back?a=%7e+b', true],
  ['http://127.0.0.1/callback', 'http://127.0.0.1:1/other', false],
  ['http://127.0.0.1/callback', 'http://127.0.0.1:1/callback?next=x', false],
  ['http://127.0.0.1/callback', 'http://127.0.0.1:1@example.com/callback', false],
  [CALLBACK, 'https://claude.ai:8443/api/mcp/auth_callback', false],
  [CALLBACK, `${CALLBACK}/`, false],
  [CALLBACK, 'https://example.com/', false],
])('with %s registered, the browser is sent to %s: %s', async (registered, redirect_uri, isSent) => {
  const { register, begin, core } = startOAuth()
  const { client_id } = (await register({ redirect_uris: [registered] })).json
  const flow = await begin({ client_id, redirect_uri })
  expect([flow.page.status, flow.page.location, core.requests.count]).toEqual(
    isSent ? [200, undefined, 1] : [400, undefined, 0],
  )
  if (!isSent) return
  const code = await flow.consent()
  expect((await flow.load()).location.split(/[?&]code=/)[0]).toBe(redirect_uri)
  expect((await flow.exchange(code, { redirect_uri })).status).toBe(200)
})

test.each([
  [{ code_challenge: undefined }, 'invalid_request'],
  [{ code_challenge_method: 'plain' }, 'invalid_request'],
  [{ code_challenge_method: undefined }, 'invalid_request'],
  [{ response_type: 'token' }, 'unsupported_response_type'],
  [{ resource: 'https://other.example/mcp' }, 'invalid_target'],
])('a request with %o goes back with an error, its state and iss', async (changes, error) => {
  const { begin, core } = startOAuth()
  expect((await begin(changes)).page.returned).toMatchObject({ error, state: 'xyz', iss: ORIGIN })
  expect(core.requests.count).toBe(0)
})

test('an error never redirects to an unknown target by itself', async () => {
  const { register, begin } = startOAuth()
  const redirect_uri = 'https://example.com/'
  const { client_id } = (await register({ redirect_uris: [redirect_uri] })).json
  const { page } = await begin({ client_id, redirect_uri, response_type: 'token' })
  expect([page.status, page.location]).toEqual([400, undefined])
})

test('there is no code before the answer, and Deny sends back access_denied', async () => {
  const { begin, answer, ask, core } = startOAuth()
  const flow = await begin()
  expect((await flow.load()).body).toBe(flow.page.body)
  expect(flow.page.body).not.toContain('dbc_')
  expect(flow.page.headers['content-security-policy']).toContain("frame-ancestors 'none'")
  const told = core.requests.list().flatMap(({ blocks }) => blocks[0].rows.flat())
  expect(told).toEqual(
    expect.arrayContaining([flow.shortCode, 'Claude', CALLBACK, 'A known client’s: Claude']),
  )

  const status = ask('GET', `${/data-status="([^"]+)/.exec(flow.page.body)[1]}&stage=asking`)
  answer('deny')
  expect((await status).json).toEqual({ stage: 'denied' })
  expect((await flow.load()).returned).toMatchObject({ error: 'access_denied', state: 'xyz', iss: ORIGIN })
  expect(core.clients.list()).toEqual([])
})

test('a code needs its client, verifier, redirect and resource, and works once', async () => {
  const { begin, register, works } = startOAuth()
  const flow = await begin()
  const code = await flow.consent()
  const errorWith = async (fields) => (await flow.exchange(code, fields)).json.error
  expect(await errorWith({ client_id: (await register()).json.client_id })).toBe('invalid_grant')
  expect(await errorWith({ code_verifier: 'x'.repeat(43) })).toBe('invalid_grant')
  expect(await errorWith({ code_verifier: undefined })).toBe('invalid_request')
  expect(await errorWith({ redirect_uri: 'https://example.com/' })).toBe('invalid_grant')
  expect(await errorWith({ resource: 'https://other.example/mcp' })).toBe('invalid_target')
  expect(await errorWith({ grant_type: 'client_credentials' })).toBe('unsupported_grant_type')

  const { access_token } = (await flow.exchange(code)).json
  await errorWith({ code_verifier: 'x'.repeat(43) })
  expect(works(access_token)).toBe(true)
  expect(await errorWith({})).toBe('invalid_grant')
  expect(works(access_token)).toBe(false)
})

test('a code expires and leaves no client, and its page then asks again', async () => {
  const { begin, core } = startOAuth()
  const flow = await begin()
  const code = await flow.consent()
  vi.setSystemTime(Date.now() + CODE_LASTS_MS)
  expect((await flow.exchange(code)).json.error).toBe('invalid_grant')
  expect(core.clients.list()).toEqual([])
  expect([(await flow.load()).status, core.requests.count]).toEqual([200, 1])
})

test('a client that registered for a secret must give it', async () => {
  const { begin, register } = startOAuth()
  const { client_id, client_secret } = (await register({ token_endpoint_auth_method: 'client_secret_basic' }))
    .json
  const flow = await begin({ client_id })
  const code = await flow.consent()
  expect((await flow.exchange(code)).status).toBe(401)
  expect((await flow.exchange(code, { client_secret: 'wrong' })).status).toBe(401)
  const authorization = `Basic ${btoa(`${client_id}:${client_secret}`)}`
  expect((await flow.exchange(code, { client_id: undefined }, { authorization })).status).toBe(200)
})

test('the answer sets the access and a folder grant, and one that cannot hold keeps the request waiting', async () => {
  const { begin, answer, core } = startOAuth()
  const flow = await begin()
  expect(() => answer('authorize', { folder: { path: '~/blog', hours: 4 } })).toThrow(
    'not a writable allowed folder',
  )
  expect(() => answer('authorize', { access: 'root' })).toThrow('access')
  await flow.exchange(await flow.consent({ network: false, folder: { path: '~/shop', hours: 8 } }))
  const [client] = core.clients.list()
  expect(client).toMatchObject({
    access: 'confined',
    network: false,
    origin: { kind: 'remote', via: 'claude.ai' },
  })
  expect(core.grants.of(client.id)).toMatchObject([
    { scope: { path: `${core.paths.home}/shop` }, durationMs: 8 * 3_600_000 },
  ])
})

test('nothing is given that cannot be recorded', async () => {
  const { begin, core } = startOAuth()
  const flow = await begin()
  const code = await flow.consent()
  core.audit.isBroken = true
  expect((await flow.exchange(code)).status).toBe(503)
  expect(core.clients.list()).toEqual([])
})
