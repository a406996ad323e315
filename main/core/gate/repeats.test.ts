import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { View } from '../window/view.ts'
import { REPEAT_WITHIN_MS } from './repeats.ts'
import { dispatcherFor } from './user-commands.fixture.ts'

beforeEach(() => vi.useFakeTimers())
afterEach(() => vi.useRealTimers())

function setUp() {
  const view = new View()
  const resume = vi.fn()
  const dispatch = dispatcherFor(view)
  view.plan('run.resume', () => ({ summary: 'Resumed', run: resume }))
  for (const name of ['run.stop', 'run.transcript']) view.handle(name, () => null)
  return { view, resume, send: (name, input = {}) => dispatch(name, { id: 'a', ...input }) }
}

test('a double click acts once and gets one answer, though the page reads in between', async () => {
  const { send, resume } = setUp()
  resume.mockReturnValue('resumed')
  const first = await send('run.resume')
  expect((await send('run.transcript', { after: 0 })).ok).toBe(true)
  expect(await send('run.resume')).toEqual(first)
  expect(resume).toHaveBeenCalledTimes(1)
})

test('a command that is still running is not started again, however late the repeat', async () => {
  const { send, resume } = setUp()
  resume.mockReturnValue(new Promise(() => {}))
  void send('run.resume')
  vi.advanceTimersByTime(10 * REPEAT_WITHIN_MS)
  void send('run.resume')
  await vi.advanceTimersByTimeAsync(0)
  expect(resume).toHaveBeenCalledTimes(1)
})

test('it acts again after a pause, another action or a failure, and for another input', async () => {
  const { send, resume } = setUp()
  resume.mockRejectedValueOnce(new Error('Not now.'))
  await send('run.resume')
  await send('run.resume')
  await send('run.stop')
  await send('run.resume')
  vi.advanceTimersByTime(REPEAT_WITHIN_MS)
  await send('run.resume')
  await send('run.resume', { id: 'b' })
  expect(resume).toHaveBeenCalledTimes(5)
})

test('a key that is typed twice arrives twice', async () => {
  const { view, send } = setUp()
  const type = vi.fn()
  view.handle('terminal.type', type)
  await Promise.all([1, 2].map(() => send('terminal.type', { text: 'l' })))
  expect(type).toHaveBeenCalledTimes(2)
})
