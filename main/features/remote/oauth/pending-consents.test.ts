import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { startOAuth } from '../remote.fixture.ts'
import { MOST_CARDS, MOST_WAITING } from './pending-consents.ts'

beforeEach(() => vi.useFakeTimers())
afterEach(() => vi.useRealTimers())

function start(options) {
  const oauth = startOAuth(options)
  const cards = () => oauth.core.requests.list().map(({ form }) => form.code)
  const flood = async (count, sourceOf = () => 'local', gapMs = 0) => {
    for (let index = 0; index < count; index++) {
      await oauth.begin({}, sourceOf(index))
      await vi.advanceTimersByTimeAsync(gapMs)
    }
  }
  const asked = () => oauth.core.audit.events.filter(({ kind }) => kind === 'request').length
  return { ...oauth, cards, flood, asked }
}

test('a flood from one source leaves room for another, before and after it', async () => {
  const { begin, cards, flood } = start()
  const early = await begin({}, '203.0.113.1')
  await flood(300, () => '198.51.100.7', 100)
  const late = await begin({}, '203.0.113.2')
  expect(cards()).toHaveLength(MOST_CARDS.each + 2)
  expect(cards()).toEqual(expect.arrayContaining([early.shortCode, late.shortCode]))
})

test('after a flood from the same source, a new sign-in gets a card by itself', async () => {
  const { begin, cards, flood } = start()
  await flood(100)
  const real = await begin()
  await vi.advanceTimersByTimeAsync(1000)
  expect(cards()).toContain(real.shortCode)
})

test('a long flood from many sources asks little, holds little, and cannot keep out a code that the user enters', async () => {
  const { begin, cards, flood, asked, server, answer, core } = start()
  const real = await begin({}, 'home')
  await flood(400, (index) => `source ${index}`, 1000)
  expect(cards()).toHaveLength(MOST_CARDS.all)
  expect(asked()).toBeLessThan(30)
  expect(server.consents.pending.heldBack).toBe(MOST_WAITING - MOST_CARDS.all)
  expect(cards()).not.toContain(real.shortCode)

  expect(() => server.consents.call('12')).toThrow('six characters')
  server.consents.call(real.shortCode)
  await real.load()
  await flood(50, (index) => `other ${index}`, 10_000)
  answer(
    'authorize',
    undefined,
    core.requests.list().find(({ form }) => form.code === real.shortCode),
  )
  expect((await real.exchange((await real.load()).returned.code)).status).toBe(200)
})

test('denying one of a flood clears those behind it', async () => {
  const { cards, flood, answer, server } = start()
  await flood(50)
  answer('deny')
  await vi.advanceTimersByTimeAsync(0)
  expect([cards().length, server.consents.pending.heldBack]).toEqual([MOST_CARDS.each - 1, 0])
})

test('with nobody to answer, a flood does not fill the audit log, and the browser hears why', async () => {
  const { begin, flood, asked } = start({ gate: { isAttended: false } })
  const first = await begin()
  await flood(100, (index) => `source ${index}`, 10)
  expect(asked()).toBe(1)
  expect((await first.load()).returned.error_description).toContain('nobody can answer')
})

test('an unanswered sign-in lapses', async () => {
  const { begin, cards } = start()
  const flow = await begin()
  await vi.advanceTimersByTimeAsync(10 * 60_000)
  expect(cards()).toEqual([])
  expect((await flow.load()).returned.error).toBe('access_denied')
})
