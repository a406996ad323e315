import { expect, test, vi } from 'vitest'
import { Signal } from '../../lib/signal.ts'
import { dispatcherFor } from '../gate/user-commands.fixture.ts'
import { View } from './view.ts'

test('a window gets one snapshot, then numbered changes, and nothing is read while none looks', async () => {
  const view = new View()
  const changed = new Signal()
  const read = vi.fn(() => [])
  view.slice('notices', read, [changed])
  changed.emit()
  expect(read).not.toHaveBeenCalled()
  const events = []
  expect(view.attach((event) => events.push(event))).toEqual({ sequence: 0, state: { notices: [] } })
  changed.emit()
  changed.emit()
  await expect.poll(() => events).toEqual([{ sequence: 1, changes: { notices: [] } }])
})

test('a command is checked against its schema before its handler runs', async () => {
  const view = new View()
  const handler = vi.fn()
  view.handle('strict.set', handler)
  expect(await dispatcherFor(view)('strict.set', { on: 'no' })).toMatchObject({
    ok: false,
    code: 'invalid_input',
  })
  expect(await dispatcherFor(view)('constructor', {})).toMatchObject({ ok: false, code: 'not_found' })
  expect(handler).not.toHaveBeenCalled()
})
