import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { ORIGIN, startOAuth } from './remote.fixture.ts'
import { ACCESS_LASTS_MS, REUSE_GRACE_MS, SignIns, UNUSED_LASTS_MS } from './sign-ins.ts'

beforeEach(() => vi.useFakeTimers({ toFake: ['Date'] }))
afterEach(() => vi.useRealTimers())
const wait = (ms) => vi.setSystemTime(Date.now() + ms)

test('an access token works at its own resource, until it expires', async () => {
  const { signIn, signIns, works } = startOAuth()
  const { access_token, refresh_token, expires_in } = await signIn()
  expect(expires_in * 1000).toBe(ACCESS_LASTS_MS)
  expect([works(access_token), works(refresh_token)]).toEqual([true, false])
  expect(signIns.verify(access_token, 'https://other.example/mcp')).toBeNull()
  wait(ACCESS_LASTS_MS)
  expect(works(access_token)).toBe(false)
})

test('a sign-in is silent until a request comes with its token', async () => {
  const { signIn, signIns, works } = startOAuth()
  const { access_token } = await signIn()
  expect(signIns.list()).toMatchObject([{ isSilent: true }])
  works(access_token)
  expect(signIns.list()).toMatchObject([{ isSilent: false }])
})

test('the same refresh token works twice within seconds, and much later ends its family', async () => {
  const { core, signIn, works } = startOAuth()
  const [other, { refresh, refresh_token }] = [await signIn(), await signIn()]
  const first = (await refresh(refresh_token)).json
  wait(5000)
  const second = (await refresh(refresh_token)).json
  expect([works(first.access_token), works(second.access_token)]).toEqual([true, true])
  expect(first.refresh_token).not.toBe(refresh_token)

  wait(REUSE_GRACE_MS)
  expect((await refresh(refresh_token)).json.error).toBe('invalid_grant')
  expect([works(first.access_token), works(second.access_token), works(other.access_token)]).toEqual([
    false,
    false,
    true,
  ])
  expect((await refresh(second.refresh_token)).json.error).toBe('invalid_grant')
  expect(core.clients.list()).toHaveLength(1)
  expect(core.notices.list()).toMatchObject([{ title: 'A remote client was signed out' }])
})

test('a repeat within the grace gets the newest refresh token, so a family never forks', async () => {
  const { refresh, refresh_token } = await startOAuth().signIn()
  const second = (await refresh(refresh_token)).json.refresh_token
  const third = (await refresh(second)).json.refresh_token
  expect((await refresh(refresh_token)).json.refresh_token).toBe(third)
  wait(2 * REUSE_GRACE_MS)
  expect((await refresh(third)).status).toBe(200)
})

test('a refresh is refused to another client, for another resource or with an access token, and harms nothing', async () => {
  const { signIn, register } = startOAuth()
  const { refresh, refresh_token, access_token } = await signIn()
  const { client_id } = (await register()).json
  expect((await refresh(refresh_token, { client_id })).json.error).toBe('invalid_grant')
  expect((await refresh(refresh_token, { resource: 'https://other.example/mcp' })).json.error).toBe(
    'invalid_target',
  )
  expect((await refresh(access_token)).json.error).toBe('invalid_grant')
  wait(2 * REUSE_GRACE_MS)
  expect((await refresh(refresh_token, { resource: `${ORIGIN}/` })).status).toBe(200)
})

test('a client revokes its own tokens and no other’s, and its refresh token takes all with it', async () => {
  const { core, signIn, post, works } = startOAuth()
  const [mine, theirs] = [await signIn(), await signIn()]
  const revoke = async (token) => (await post('/revoke', { client_id: mine.client_id, token })).status
  const next = (await mine.refresh(mine.refresh_token)).json
  expect([
    await revoke(theirs.refresh_token),
    await revoke('unknown'),
    await revoke(mine.access_token),
  ]).toEqual([200, 200, 200])
  expect([theirs, mine, next].map(({ access_token }) => works(access_token))).toEqual([true, false, true])
  await revoke(next.refresh_token)
  expect(works(next.access_token)).toBe(false)
  expect(core.clients.list()).toHaveLength(1)
})

test('a refresh that cannot be stored spends nothing', async () => {
  const { core, signIn } = startOAuth()
  const { refresh, refresh_token } = await signIn()
  const file = join(core.paths.data, 'sign-ins.json')
  rmSync(file)
  mkdirSync(file)
  const refused = await refresh(refresh_token)
  expect([refused.status, refused.body.includes(core.paths.home)]).toEqual([503, false])
  rmSync(file, { recursive: true })
  wait(2 * REUSE_GRACE_MS)
  expect((await refresh(refresh_token)).status).toBe(200)
})

test('a sign-in outlasts a restart, but not a missing keychain or 90 days without use', async () => {
  const { core, signIn } = startOAuth()
  const { access_token } = await signIn()
  const restart = (key) => startOAuth({ gate: { paths: core.paths, clock: core.clock, key } })
  const key = { bytes: Buffer.alloc(32, 1), isNew: false }
  expect(restart(null).works(access_token)).toBe(false)
  expect(restart(key).works(access_token)).toBe(true)
  wait(UNUSED_LASTS_MS + 1)
  vi.spyOn(core.clock, 'earliest').mockReturnValue(Date.now())
  expect(restart(key).core.clients.list()).toEqual([])
})

test('a start while the clock is 400 days ahead signs nobody out', async () => {
  const { core, signIn } = startOAuth()
  await signIn()
  wait(400 * 86_400_000)
  expect(new SignIns(core).list()).toHaveLength(1)
})
