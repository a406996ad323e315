// The resolver and the download are injected, so nothing is sent, whatever the guard decides.
import { expect, test, vi } from 'vitest'
import { startOAuth } from '../remote.fixture.ts'
import { Documents } from './documents.ts'

const ID = 'https://client.example/oauth/client.json'
const PUBLIC = ['93.184.215.14', '2606:2800:21f::1']
const DOCUMENT = { client_id: ID, client_name: 'Editor', redirect_uris: ['http://localhost/callback'] }

function start({ addresses = PUBLIC, document = DOCUMENT } = {}) {
  const resolve = vi.fn(async () => addresses)
  const download = vi.fn(async () => (typeof document === 'string' ? document : JSON.stringify(document)))
  return { resolve, download, documents: new Documents({}, resolve, download) }
}

test('a client whose id is a document signs in, and the document is fetched once, from the checked addresses', async () => {
  const { documents, resolve, download } = start()
  const { begin, works, core } = startOAuth({ documents })
  const flow = await begin({ client_id: ID, redirect_uri: 'http://localhost:4000/callback' })
  expect(core.requests.list()[0].form).toMatchObject({
    name: 'Editor',
    document: ID,
    target: { standing: 'local' },
  })
  expect(works((await flow.exchange(await flow.consent())).json.access_token)).toBe(true)
  expect(resolve).toHaveBeenCalledOnce()
  expect(download.mock.calls).toEqual([[new URL(ID), PUBLIC, expect.any(AbortSignal)]])
})

test.each([
  ...[
    '127.0.0.1',
    '0.0.0.0',
    '10.1.2.3',
    '172.31.0.1',
    '192.168.1.1',
    '169.254.1.1',
    '100.64.0.1',
    '224.0.0.1',
  ],
  ...[
    '::1',
    '::',
    'fd00::1',
    'fe80::1',
    '::ffff:10.0.0.1',
    '64:ff9b::a00:1',
    '2002:a00:1::',
    'not an address',
  ],
])('nothing is fetched from a host that has the address %s among others', async (address) => {
  const { documents, download } = start({ addresses: [...PUBLIC, address] })
  await expect(documents.read(ID, 'local')).rejects.toThrow('a private one')
  expect(download).not.toHaveBeenCalled()
})

test.each([
  'https://127.0.0.1/client.json',
  'https://[::1]/client.json',
  'https://2130706433/client.json',
  'https://localhost./client.json',
  'https://printer.local/client.json',
  'http://client.example/client.json',
  'https://client.example/',
  'https://client.example/a/../client.json',
  'https://user@client.example/client.json',
  'https://client.example/client.json#a',
])('the id %s is refused without a look-up', async (id) => {
  const { documents, resolve, download } = start()
  await expect(documents.read(id, 'local')).rejects.toMatchObject({ code: 'invalid_client' })
  expect([resolve.mock.calls, download.mock.calls]).toEqual([[], []])
})

test.each([
  ['<html>', 'not a JSON object'],
  [{ ...DOCUMENT, client_id: 'https://other.example/client.json' }, 'not its own address'],
  [{ ...DOCUMENT, token_endpoint_auth_method: 'private_key_jwt' }, 'method none'],
])('the document %j is refused', async (document, cause) => {
  await expect(start({ document }).documents.read(ID, 'local')).rejects.toThrow(cause)
})

test('extra grant types and methods are tolerated, and an unsafe redirect in a document is never used', async () => {
  const document = {
    ...DOCUMENT,
    redirect_uris: ['javascript:alert(1)', ...DOCUMENT.redirect_uris],
    grant_types: ['authorization_code', 'urn:ietf:params:oauth:grant-type:jwt-bearer'],
    token_endpoint_auth_method: 'private_key_jwt',
    token_endpoint_auth_methods_supported: ['private_key_jwt', 'none'],
  }
  const { begin } = startOAuth(start({ document }))
  const statusFor = async (redirect_uri) => (await begin({ client_id: ID, redirect_uri })).page.status
  expect([await statusFor('javascript:alert(1)'), await statusFor('http://localhost/callback')]).toEqual([
    400, 200,
  ])
})

test('slow documents use up their own source’s turns, and not a known client’s', async () => {
  const slow = Promise.withResolvers()
  const documents = new Documents(
    {},
    async () => PUBLIC,
    async (url) =>
      url.host === 'claude.ai' ? JSON.stringify({ ...DOCUMENT, client_id: url.href }) : slow.promise,
  )
  const held = Promise.allSettled([1, 2].map((index) => documents.read(`${ID}?${index}`, 'local')))
  await expect(documents.read(ID, 'local')).rejects.toMatchObject({ code: 'temporarily_unavailable' })
  await expect(documents.read('https://claude.ai/client.json', 'local')).resolves.toMatchObject({
    name: 'Editor',
  })
  slow.resolve(JSON.stringify(DOCUMENT))
  await held
  await expect(documents.read(ID, 'local')).resolves.toMatchObject({ id: ID })
})

test('behind a proxy only a known client’s name goes unresolved', async () => {
  const asked = []
  const documents = new Documents(
    { https_proxy: 'proxy.test:3128' },
    async () => [],
    async (url, addresses) =>
      asked.push(...addresses) && JSON.stringify({ ...DOCUMENT, client_id: url.href }),
  )
  await documents.read('https://claude.ai/client.json', 'local')
  await expect(documents.read(ID, 'local')).rejects.toThrow('has no address')
  expect(asked).toEqual(['claude.ai'])
})
