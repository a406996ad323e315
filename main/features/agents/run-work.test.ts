import { expect, onTestFinished, test, vi } from 'vitest'
import { LONG_WORK_MS, Work } from '../../core/away/work.ts'
import { makeRun } from './run.fixture.ts'
import { countRunAsWork } from './run-work.ts'

function start() {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  const seen = { isAwake: false, ends: [] }
  const work = new Work({
    keepAwake() {
      seen.isAwake = true
      return () => (seen.isAwake = false)
    },
  })
  work.ended.on(({ result, how }) => seen.ends.push(`${result}: ${how}`))
  const { run, execution } = makeRun()
  countRunAsWork(work, run, execution)
  return { run, execution, seen }
}

test('the user is told of the end of a long turn, and not of a short one or of their own stop', async () => {
  const { run, execution, seen } = start()
  await execution.connect({ deliver: async () => {} })
  for (const ms of [1000, LONG_WORK_MS]) {
    await run.send({ kind: 'user' }, 'Go on')
    vi.advanceTimersByTime(ms)
    execution.setBusy(false)
  }
  expect(seen.isAwake).toBe(true)
  await run.send({ kind: 'user' }, 'Go on')
  run.end('stopped by the user')
  expect(seen).toEqual({
    isAwake: false,
    ends: ['finished: It has ended its turn, and waits for a message.'],
  })
})

test.each([
  [0, 'the agent crashed', true, ['failed: Ended: the agent crashed.']],
  [LONG_WORK_MS, 'the agent crashed', true, ['failed: Ended: the agent crashed.']],
  [LONG_WORK_MS, 'its deadline passed', false, ['finished: Ended: its deadline passed.']],
  [0, 'the agent exited', false, []],
])('what is told of a run that ends after %i ms because %s', (ms, why, failed, ends) => {
  const { run, seen } = start()
  vi.advanceTimersByTime(ms)
  run.end(why, failed)
  expect(seen).toEqual({ isAwake: false, ends })
})
