import type { Bridge } from '../bridge/bridge.ts'
import type { Core } from '../core.ts'
import { IN_WINDOW } from '../view/view.ts'
import { Bearers } from './bearers.ts'
import { Listener } from './listener.ts'

/** Resolves once the port is open, if the settings ask for one, or once a health check says why it is not. */
export async function startRemote(core: Core, bridge: Bridge): Promise<void> {
  const { settings, view } = core
  const bearers = new Bearers(core)
  const listener = new Listener(bridge, {
    verify: async (token) => bearers.verify(token),
    handle: async () => ({ status: 404 }),
  })
  bearers.ended.on((tokenId) => listener.cut(tokenId))

  view.slice('remoteListener', () => listener.state, [listener.changed])
  view.slice('remoteBearers', () => bearers.list(), [bearers.changed])
  view.handle('remote.issueToken', ({ name }) => bearers.issue(name, IN_WINDOW))
  view.handle('remote.rotateToken', ({ clientId }) => bearers.rotate(clientId, IN_WINDOW))

  const follow = (): Promise<void> => {
    const { enabled, port, publicUrl } = settings.current.http
    listener.setPublicAddress({ publicUrl, streaming: true })
    return listener.listenOn(enabled ? port : null)
  }
  settings.changed.on(follow)
  await follow()
}
