import { expect, onTestFinished, test, vi } from 'vitest'
import { HOLD_MS } from './attempt.ts'
import { startGate } from './gate.fixture.ts'

function setUp() {
  const world = startGate()
  const client = world.pair('a')
  const run = vi.fn(() => 'done')
  const action = { kind: 'server-tool', tool: 'notes__find' }
  const forClient = (signal = new AbortController().signal) =>
    world.gate
      .perform({ clientId: 'a', name: 'connection', action, summary: 'connect', signal, run })
      .catch(({ code }) => code)
  const event = { kind: 'user', summary: 'Did it', decidedBy: 'the user' }
  const decided = (terms) => world.gate.perform({ event, run, ...terms }).catch(({ code }) => code)
  const kinds = () => world.audit.events.map(({ kind }) => kind)
  world.audit.events.length = 0
  return { ...world, client, run, forClient, decided, kinds }
}

test("a client's operation is held for longer than a call, then recorded and run", async () => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const { forClient, answer, run, kinds } = setUp()
  const held = forClient()
  await vi.advanceTimersByTimeAsync(3 * HOLD_MS)
  expect(run).not.toHaveBeenCalled()
  await answer('once')
  expect(await held).toBe('done')
  expect(kinds()).toEqual(['request', 'answer', 'call', 'result'])
})

test('identical operations share a request, and each runs under its grant', async () => {
  const { forClient, answer, run, kinds } = setUp()
  const held = [forClient(), forClient()]
  await answer('minutes')
  expect(await Promise.all(held)).toEqual(['done', 'done'])
  expect(run).toHaveBeenCalledTimes(2)
  expect(kinds().filter((kind) => kind === 'request')).toHaveLength(1)
})

test.each([
  ['denied', ({ answer }) => answer('deny')],
  ['disabled', ({ killSwitch }) => killSwitch.disable('the test')],
  ['unavailable', (_world, closing) => closing.abort()],
])('a held operation that ends as %s is recorded as a refusal and never runs', async (code, end) => {
  const world = setUp()
  const closing = new AbortController()
  const held = world.forClient(closing.signal)
  await world.settle()
  await end(world, closing)
  expect(await held).toBe(code)
  expect(world.run).not.toHaveBeenCalled()
  expect(world.audit.events).toContainEqual(expect.objectContaining({ kind: 'refusal', tool: 'connection' }))
})

test('a loosening is refused on a full disk and while disabled, and a tightening is not', async () => {
  const { decided, audit, killSwitch, run } = setUp()
  await killSwitch.disable('the test')
  expect(await decided({ effect: 'loosens' })).toBe('disabled')
  audit.isBroken = true
  expect(await decided({ effect: 'loosens', whileDisabled: true })).toBe('unavailable')
  expect(run).not.toHaveBeenCalled()
  expect(await decided({ effect: 'tightens' })).toBe('done')
  expect(audit.events.at(-1).summary).toBe('Did it')
})

test('a grant that is given again is renewed, and lasts as the user last chose', () => {
  vi.useFakeTimers()
  onTestFinished(() => vi.useRealTimers())
  const { gate, grants, client, shop } = setUp()
  const give = (durationMs) =>
    gate.giveGrant(client, { scope: { kind: 'folder', path: shop }, durationMs }, 'the user')
  const { id } = give(60_000)
  vi.advanceTimersByTime(50_000)
  give(60_000)
  vi.advanceTimersByTime(50_000)
  expect(grants.of('a').map((grant) => grant.id)).toEqual([id])
  vi.advanceTimersByTime(10_000)
  expect(grants.of('a')).toEqual([])
})
