import { buffer } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { Failure } from '../../../../model/failure.ts'
import { commitOf, headOf, packOf } from '../../../pushes/packs.fixture.ts'
import { makeRepositories } from '../../../pushes/pushes.fixture.ts'
import { intercepted, SIGNED_IN } from './intercept.fixture.ts'

/** Git's own server behind the interceptor, with a main that refuses every push that has a concern. */
async function setUp() {
  const { git, bytesOf, onServer, server } = makeRepositories()
  const proxy = await intercepted(async (request, response) => {
    const [, service] = /git-(\w+-pack)/.exec(request.url)
    const isAdvertising = request.method === 'GET'
    const flags = ['--stateless-rpc', ...(isAdvertising ? ['--advertise-refs'] : [])]
    response.setHeader(
      'content-type',
      `application/x-git-${service}-${isAdvertising ? 'advertisement' : 'result'}`,
    )
    response.end(bytesOf([service, ...flags, server], await buffer(request)))
  })
  const { clear } = proxy.main
  proxy.main.clear = async (request) => {
    const [concern] = request.purpose.findings?.concerns ?? []
    if (concern) throw new Failure('denied', concern)
    return clear(request)
  }
  const [main, topic] = git('rev-parse', 'main', 'topic').split('\n')
  const pushOnto = (parent) => {
    const { id, entry } = commitOf([parent])
    return Buffer.concat([headOf([`${topic} ${id} refs/heads/topic`]), packOf([entry])])
  }
  const post = (body, more = {}) => {
    const headers = { ...SIGNED_IN, 'content-type': 'application/x-git-receive-pack-request', ...more }
    return proxy.send('/shop.git/git-receive-pack', { method: 'POST', headers, body })
  }
  const arrived = () => proxy.seen.filter(({ url }) => url.endsWith('/git-receive-pack'))
  return { ...proxy, main, topic, onServer, pushOnto, post, arrived }
}

test('a push that adds a commit arrives, after the host was asked with the credential', async () => {
  const { topic, onServer, pushOnto, post, asked } = await setUp()
  expect((await post(pushOnto(topic))).text).toContain('ok refs/heads/topic')
  expect(onServer('rev-parse', 'topic~')).toBe(topic)
  expect(asked.map(({ credential, purpose }) => `${credential} ${purpose.kind}`)).toEqual([
    'forge fetch',
    'forge push',
  ])
})

test("only git-receive-pack's listing and the judge's own reading count as the start of a push", async () => {
  const { topic, pushOnto, post, send, asked } = await setUp()
  const list = (service) => send(`/shop.git/info/refs?service=git-${service}-pack`, { headers: SIGNED_IN })
  await list('receive')
  await post(pushOnto(topic))
  await list('upload')
  const headers = { ...SIGNED_IN, 'content-type': 'application/x-git-upload-pack-request' }
  await send('/shop.git/git-upload-pack', { method: 'POST', headers, body: '0000' })
  const fetches = asked.filter(({ purpose }) => purpose.kind === 'fetch')
  expect(fetches.map(({ purpose }) => purpose.isForPush === true)).toEqual([true, true, false, false])
})

test("a refused push does not arrive, and is answered in git's protocol", async () => {
  const { main, pushOnto, post, arrived } = await setUp()
  expect(await post(pushOnto(main))).toMatchObject({
    status: 200,
    text: expect.stringContaining('ng refs/heads/topic Drawbridge: It forces topic'),
  })
  expect(arrived()).toEqual([])
})

test('a body that the host would read otherwise than the judge does not arrive', async () => {
  const { topic, pushOnto, post, arrived, refusals } = await setUp()
  await post(Buffer.concat([pushOnto(topic), Buffer.from('more')]))
  await post(pushOnto(topic), { 'content-encoding': 'deflate' })
  await post('nonsense')
  await post('0000more')
  expect(refusals).toEqual(
    ['after its end', 'Content-Encoding', 'impossible length'].map((part) => expect.stringContaining(part)),
  )
  expect(arrived()).toEqual([])
})
