import { expect, test } from 'vitest'
import { CHILD, KID, startWorld } from '../servers.fixture.ts'

test('an idle server stops and stays on offer, starts on use, and is checked against its receipt first', async () => {
  const world = startWorld()
  world.declare({ kid: { ...KID, idleTimeoutMs: 100 }, busy: { ...KID, idleTimeoutMs: 0 } })
  await world.answer('trust')
  await world.answer('trust')
  await Promise.all([world.until('idle'), world.until('running', 'busy')])
  expect([world.starts(), world.names()]).toEqual([2, expect.arrayContaining(['kid__echo'])])

  const hanging = world.call('client', 'kid__hang', {})
  await expect.poll(() => world.lines('calls.log')).toEqual(['hanging'])
  // An open call keeps the server running for longer than its limit.
  const since = Date.now()
  await expect.poll(() => Date.now() - since).toBeGreaterThan(300)
  expect([await world.use('kid__echo', { text: 'awake' }), world.starts()]).toEqual(['awake', 3])
  hanging.cancel()
  await world.until('idle')

  world.write('server.mjs', `${CHILD}// changed\n`)
  expect(await world.use('kid__echo', { text: 'a' })).toContain('is not running')
  expect([(await world.request()).wants, world.starts()]).toEqual([expect.stringContaining('has changed'), 3])
})
