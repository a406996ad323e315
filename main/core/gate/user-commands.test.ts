import { expect, test, vi } from 'vitest'
import { View } from '../window/view.ts'
import { startGate } from './gate.fixture.ts'
import { dispatcherFor } from './user-commands.fixture.ts'

function setUp() {
  const core = startGate()
  const view = new View()
  const run = vi.fn()
  for (const name of ['run.resume', 'run.stop', 'change.undo'])
    view.plan(name, () => ({ summary: name, run }))
  view.plan('terminal.takeOver', ({ on }) => ({ summary: 'Took over', onlyTightens: on, run }))
  view.handle('selfTest.run', run)
  const dispatch = dispatcherFor(view, core)
  const send = async (name, input = { id: 'a' }) => (await dispatch(name, input)).code ?? 'ok'
  return { ...core, run, send, dispatch }
}

test('a loosening is recorded before it runs, with who gave it', async () => {
  const { send, run, audit } = setUp()
  const last = []
  run.mockImplementation(() => void last.push(audit.events.at(-1)))
  await send('run.resume')
  expect(last).toEqual([{ kind: 'user', summary: 'run.resume', decidedBy: 'the user, in the window' }])
  expect(audit.events.at(-1)).toMatchObject({ kind: 'result', outcome: 'ok' })
})

test('on a full disk only what tightens works', async () => {
  const { send, run, audit } = setUp()
  audit.isBroken = true
  expect(await send('run.resume')).toBe('unavailable')
  expect(await send('terminal.takeOver', { id: 'a', on: false })).toBe('unavailable')
  expect(run).not.toHaveBeenCalled()
  expect(await send('run.stop')).toBe('ok')
  expect(await send('terminal.takeOver', { id: 'a', on: true })).toBe('ok')
})

test('while disabled, a loosening works only if the contract says so', async () => {
  const { send, dispatch, run, killSwitch } = setUp()
  await killSwitch.disable('the test')
  expect(await send('run.resume')).toBe('disabled')
  expect(await dispatch('selfTest.run', undefined)).toMatchObject({ code: 'disabled' })
  expect(run).not.toHaveBeenCalled()
  expect([await send('run.stop'), await send('change.undo')]).toEqual(['ok', 'ok'])
})
