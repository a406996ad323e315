import { readFileSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { scratchPaths } from '../../core/gate/gate.fixture.ts'
import { BELIEVED_AFTER_MS, SteadyClock } from './steady-clock.ts'

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000]
const jump = (ms) => vi.setSystemTime(Date.now() + ms)
const run = (ms) => vi.advanceTimersByTime(ms)

beforeEach(() => vi.useFakeTimers())
afterEach(() => vi.useRealTimers())

test('a jump either way is not believed, also across a restart, and leaves no trace', () => {
  for (const by of [400 * DAY, -400 * DAY]) {
    const paths = scratchPaths()
    const start = Date.now()
    const first = new SteadyClock(paths)
    jump(by)
    run(MINUTE)
    first.close()
    const clock = new SteadyClock(paths)
    expect(by > 0 ? clock.earliest() : clock.latest()).toBe(start + MINUTE)
    jump(-by)
    run(2 * BELIEVED_AFTER_MS)
    expect([clock.earliest(), clock.latest()]).toEqual([Date.now(), Date.now()])
  }
})

test('a holiday is believed after some hours of running, however many starts they take', () => {
  const paths = scratchPaths()
  new SteadyClock(paths).close()
  jump(30 * DAY)
  const lags = Array.from({ length: 9 }, () => {
    const clock = new SteadyClock(paths)
    const lag = Date.now() - clock.earliest()
    run(HOUR)
    clock.close()
    return lag
  })
  expect(lags).toEqual([...Array(8).fill(30 * DAY), 0])
})

test('a jump does not ride on an earlier one that is about to be believed', () => {
  const clock = new SteadyClock(scratchPaths())
  jump(DAY)
  clock.earliest()
  run(BELIEVED_AFTER_MS - MINUTE)
  jump(400 * DAY)
  run(2 * MINUTE)
  expect(Date.now() - clock.earliest()).toBe(400 * DAY)
})

test.each(['', '{"version":2}'])('with %j for a file, it starts from the last write of the log', (text) => {
  const paths = scratchPaths()
  const file = join(paths.data, 'clock.json')
  writeFileSync(file, text)
  writeFileSync(paths.audit, '')
  utimesSync(paths.audit, 1_000_000, 1_000_000)
  expect(new SteadyClock(paths).earliest()).toBe(1_000_000_000)
  expect(readFileSync(file, 'utf8') === text).toBe(text !== '')
})
