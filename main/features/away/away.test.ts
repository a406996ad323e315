import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { LONG_WORK_MS } from '../../core/away/work.ts'
import { scratchPaths, startGate } from '../../core/gate/gate.fixture.ts'
import { REQUEST_LAPSES_MS } from '../../core/requests/requests.ts'
import { MOST_EVENTS } from './card.ts'
import { AWAY_AFTER_MS } from './presence.ts'
import { LOOK_EVERY_MS, startAway } from './start.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

const END = {
  kind: 'job',
  page: 'activity',
  owner: 'Editor',
  label: 'npm test',
  result: 'finished',
  how: 'Exit code 0.',
}

function start(paths = scratchPaths()) {
  const desk = { inputAt: Date.now(), isLocked: false }
  const host = { desk: () => ({ idleMs: Date.now() - desk.inputAt, isLocked: desk.isLocked }) }
  const core = startGate({ paths, host, keychain: { secrets: new Set(['a-stored-secret']) } })
  const [told, missed] = [[], []]
  core.notices.shown.on(({ title }) => told.push(title))
  startAway(core).onMissed(({ title }) => missed.push(title))
  const card = () => core.view.attach(() => {}).state.away
  const titles = () => card().events.map(({ title }) => title)
  async function touch() {
    await vi.advanceTimersByTimeAsync(LOOK_EVERY_MS)
    desk.inputAt = Date.now()
    await vi.advanceTimersByTimeAsync(LOOK_EVERY_MS)
  }
  return { ...core, desk, told, missed, card, titles, touch }
}

test('a user at the desk is told at once, and gets no card', async () => {
  const { work, told, missed, titles, touch } = start()
  work.report(END)
  await touch()
  await vi.advanceTimersByTimeAsync(2 * AWAY_AFTER_MS)
  expect({ told, missed, card: titles() }).toEqual({ told: ['A job has ended'], missed: [], card: [] })
})

test('what happens from the moment that the user leaves is on one card, which greets them and survives a restart', async () => {
  const { work, told, missed, titles, card, touch, call, pair, notices, paths, stop } = start()
  const end = work.begin()
  call(pair('Editor').id, 'exec', { command: 'make' })
  await vi.advanceTimersByTimeAsync(LONG_WORK_MS)
  end({ ...END, result: 'failed', label: 'deploy a-stored-secret' })
  await vi.advanceTimersByTimeAsync(REQUEST_LAPSES_MS)
  work.report({ ...END, kind: 'run' })
  const all = ['A job has failed', 'A request lapsed unanswered', 'A run has ended']
  expect(missed).toEqual(all)
  expect(titles()).toEqual(all.toReversed())
  expect(card().events[2].detail).toBe('deploy [redacted] (Editor): Exit code 0.')
  expect(notices.list()).toEqual([])

  await touch()
  await touch()
  expect(told).toEqual(['A job has failed', 'While you were away'])
  await stop()
  const next = start(paths)
  expect(next.titles()).toEqual(all.toReversed())
  await next.userCommands.send('away.dismiss', undefined, 'the user')
  expect(start(paths).titles()).toEqual([])
})

test('an end just before the machine sleeps is on the card when it wakes', async () => {
  const { work, desk, titles } = start()
  work.report(END)
  vi.setSystemTime(Date.now() + 3_600_000)
  desk.inputAt = Date.now()
  await vi.advanceTimersByTimeAsync(LOOK_EVERY_MS)
  expect(titles()).toEqual(['A job has ended'])
})

test('a locked screen counts as away at once, and many ordinary ends do not push a failure off the card', () => {
  const { work, desk, card, titles } = start()
  desk.isLocked = true
  work.report({ ...END, result: 'failed' })
  for (let count = 0; count < MOST_EVENTS; count++) work.report(END)
  expect(titles().at(-1)).toBe('A job has failed')
  expect(card().leftOut).toBe(1)
})
