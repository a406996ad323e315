import { expect, test, vi } from 'vitest'
import { Notices } from '../../core/health/notices.ts'
import { Signal } from '../../lib/signal.ts'
import { Profiles } from './profiles.ts'
import { PROTOCOL_VERSION } from './protocol.ts'

async function connect(pairedAt) {
  const client = { id: 'client_abcd', pairedAt }
  const clients = {
    changed: new Signal(),
    removed: new Signal(),
    meet: vi.fn(async () => client),
    get: () => client,
    connect: () => () => {},
  }
  const core = { clients, grants: { revokeAll: vi.fn() }, killSwitch: { changed: new Signal() } }
  const link = { send: vi.fn(), close: vi.fn() }
  const { onMessage } = new Profiles(core, { changed: new Signal() }).accept({}, link)
  onMessage({ type: 'hello', version: PROTOCOL_VERSION, name: 'Profile' })
  await expect.poll(() => link.send).toHaveBeenCalledOnce()
  return { ...core, link, onMessage }
}

test('a paired profile that calls a tool is cut off without an answer', async () => {
  const { clients, link, onMessage } = await connect(1)
  // Under any other kind, its pairing would also hold on the socket that serves tools.
  expect(clients.meet).toHaveBeenCalledWith({}, 'Profile', 'browser')
  expect(link.close).not.toHaveBeenCalled()
  onMessage({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'browser_tabs' } })
  expect(link.close).toHaveBeenCalled()
  expect(link.send.mock.calls).toEqual([[{ type: 'status', status: 'paired' }]])
})

test.each([
  [1, 1],
  [null, 0],
])('only a paired profile can end the grants for sites (paired at %s)', async (pairedAt, times) => {
  const { grants, onMessage } = await connect(pairedAt)
  onMessage({ type: 'stopped' })
  expect(grants.revokeAll).toHaveBeenCalledTimes(times)
})

test('an extension from another release gets no orders, and the user and clients are told to reload it', () => {
  const clients = { changed: new Signal(), removed: new Signal(), meet: vi.fn() }
  const core = { clients, notices: new Notices(), killSwitch: { changed: new Signal() } }
  const profiles = new Profiles(core, { changed: new Signal() })
  const link = { send: vi.fn(), close: vi.fn() }
  const { onMessage, onClose } = profiles.accept({}, link)
  onMessage({ type: 'hello', version: 1, name: 'Profile' })
  expect(link.send.mock.calls).toEqual([[{ type: 'status', status: 'outdated' }]])
  expect(clients.meet).not.toHaveBeenCalled()
  expect(core.notices.list()).toMatchObject([{ title: 'Reload the browser extension' }])
  expect(() => profiles.latest).toThrow('press Reload')
  onClose()
  expect(core.notices.list()).toEqual([])
})
