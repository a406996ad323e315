import { join } from 'node:path'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { HOLD_MS } from './attempt.ts'
import { startGate } from './gate.fixture.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => vi.useRealTimers())

async function startLate(name = 'exec', input: object = { command: 'make' }) {
  const core = startGate()
  core.pair('a')
  core.pair('b')
  const send = () => core.call('a', name, input).text
  const first = send()
  await core.settle()
  const asked = core.requests.list()[0]
  await vi.advanceTimersByTimeAsync(HOLD_MS)
  expect(await first).toMatch(/^approval_pending/)
  const never = new AbortController().signal
  /** The news that comes with the result of another call. */
  const news = async (clientId = 'a', lost = never) => {
    const call = { name: 'act', arguments: { kind: 'own' }, cancelled: never, lost, progress() {} }
    return (await core.gate.call(clientId, call)).structuredContent?.late_answers
  }
  const runs = () => core.world.ran.filter(({ plan }) => plan.kind !== 'own').length
  return { ...core, asked, send, news, runs }
}
const saysNobodyWaits = ({ blocks }) => blocks.some(({ text }) => text?.startsWith('Nobody is waiting'))
const offersJob = ({ choices }) => choices.some(({ id }) => id === 'job')

test('a request says that nobody waits only while that is so, and offers a job only for a command', async () => {
  const { asked, requests, send, settle } = await startLate()
  expect([saysNobodyWaits(asked), offersJob(asked)]).toEqual([false, false])
  expect([saysNobodyWaits(requests.list()[0]), offersJob(requests.list()[0])]).toEqual([true, true])
  void send()
  await settle()
  expect(saysNobodyWaits(requests.list()[0])).toBe(false)

  const other = await startLate('act', { kind: 'server-tool', tool: 'x__y' })
  expect([saysNobodyWaits(other.requests.list()[0]), offersJob(other.requests.list()[0])]).toEqual([
    true,
    false,
  ])
})

test.each([
  ['once', /"Allow once".*Nothing has run/],
  ['deny', /"Deny"/],
])(
  'a late %s runs nothing, and only its own client is told, once, in a result that arrives',
  async (choice, told) => {
    const { answer, news, runs } = await startLate()
    await answer(choice)
    expect(await news('b')).toBeUndefined()
    await news('a', AbortSignal.abort())
    expect(await news()).toEqual([expect.stringMatching(told)])
    expect(await news()).toBeUndefined()
    expect(runs()).toBe(0)
  },
)

test('an answer that the same call has collected is no news', async () => {
  const { answer, send, news } = await startLate()
  await answer('once')
  expect(await send()).toBe('run 1')
  expect(await news()).toBeUndefined()
})

test('a job runs once, also if the call comes again much later and a rule would allow it', async () => {
  const { answer, send, runs, settings, world } = await startLate()
  await answer('job')
  expect(runs()).toBe(1)
  expect(world.ran[0].context.deadline).toBeLessThanOrEqual(Date.now())
  settings.set(['strictApprovals'], false, 'the user')
  await vi.advanceTimersByTimeAsync(3_600_000)
  expect([await send(), await send(), await send()]).toEqual(['run 1', 'run 1', 'run 1'])
  expect(runs()).toBe(1)
})

test('the command of a job is new work once the client has heard of the job and then changed a file', async () => {
  const { answer, send, call, settings, shop } = await startLate()
  await answer('job')
  settings.set(['strictApprovals'], false, 'the user')
  const touches = [{ path: join(shop, 'a.ts'), access: 'write', nature: 'plain' }]
  const edit = () => call('a', 'act', { kind: 'files', touches }).text
  await edit()
  expect(await send()).toBe('run 1')
  await edit()
  expect(await send()).toBe('run 4')
})

test('a job runs once if the call has come back before the answer, and its answer allows no second run', async () => {
  const { answer, send, runs, requests, settle } = await startLate()
  const again = send()
  await answer('job')
  expect(await again).toBe('run 1')
  void send()
  await settle()
  expect([runs(), requests.count]).toEqual([1, 1])
})

test('a job whose plan has changed does not start, and the user is told', async () => {
  const { answer, runs, world, shop, notices } = await startLate()
  world.cwd = join(shop, 'elsewhere')
  await answer('job')
  await vi.advanceTimersByTimeAsync(1)
  expect(runs()).toBe(0)
  expect(notices.list()).toMatchObject([{ title: 'The job did not start' }])
})
