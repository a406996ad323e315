import { randomBytes } from 'node:crypto'
import type { Needs } from '../../core/needs.ts'
import { ENDED_BY_KILL_SWITCH } from '../../core/requests/kill-switch.ts'
import { deriveWith } from '../../lib/secrets.ts'
import type { Bridge, HttpOptions, PublicSite } from '../../model/bridge.ts'
import { Bearers } from './bearers.ts'
import { Listener } from './listener.ts'
import { PATHS } from './oauth/protocol.ts'
import type { AuthorizationServer } from './oauth/server.ts'
import { keepReachable } from './reachability.ts'
import { SignIns } from './sign-ins.ts'

type Parts = Needs<
  | 'network'
  | 'paths'
  | 'clock'
  | 'host'
  | 'view'
  | 'health'
  | 'notices'
  | 'keychain'
  | 'seals'
  | 'audit'
  | 'settings'
  | 'killSwitch'
  | 'requests'
  | 'clients'
  | 'processes'
  | 'onQuit'
  | 'gate'
>

/** Resolves once the port is open, if the settings ask for one, or once a health check says why it is not. */
export async function startRemote(core: Parts, bridge: Bridge): Promise<PublicSite> {
  const { view, killSwitch } = core
  const bearers = new Bearers(core)
  const signIns = new SignIns(core)
  let loading: Promise<AuthorizationServer> | undefined
  let loaded: AuthorizationServer | undefined

  async function load(): Promise<AuthorizationServer> {
    const [{ createAuthorizationServer }, { Documents }, company, key] = await Promise.all([
      import('./oauth/server.ts'),
      import('./oauth/documents.ts'),
      core.processes.companyNetwork(),
      core.keychain.key('oauth'),
    ])
    loaded = createAuthorizationServer(
      core,
      signIns,
      deriveWith(key?.bytes ?? randomBytes(32)),
      new Documents(company),
    )
    const { pending } = loaded.consents
    view.slice('remoteHeldBack', () => pending.heldBack, [pending.changed])
    return loaded
  }
  const server = (): Promise<AuthorizationServer> => {
    loading ??= load()
    return loading
  }

  const pages = new Map<string, HttpOptions['handle']>()
  const listener = new Listener(bridge, {
    credentialPaths: [PATHS.token, PATHS.revoke],
    verify: async (token, resource) => signIns.verify(token, resource) ?? bearers.verify(token),
    async handle(request, gone) {
      const page = pages.get(`/${new URL(request.url).pathname.split('/')[1]}`)
      return page ? page(request, gone) : (await server()).handle(request, gone)
    },
  })
  core.network.reservePort(() => listener.port)
  for (const { ended } of [bearers, signIns]) ended.on((tokenId) => listener.cut(tokenId))
  listener.changed.on(() => listener.port === null && loaded?.endPending('HTTP was turned off'))
  // A moment later, so that the kill switch itself ends the requests, and counts them.
  killSwitch.changed.on(
    () => killSwitch.state && queueMicrotask(() => loaded?.endPending(ENDED_BY_KILL_SWITCH)),
  )
  core.onQuit(() => {
    loaded?.endPending('Drawbridge quit')
    if (core.seals.hasKey) return
    // Their tokens were never stored, so they could not come back.
    const issued = bearers.list().filter(({ issuedAt }) => issuedAt !== null)
    for (const { clientId } of [...issued, ...signIns.list()])
      core.clients.remove(clientId, 'Quit, with no keychain to keep its tokens')
  })

  view.slice('remoteBearers', () => bearers.list(), [bearers.changed, core.clients.changed])
  view.slice('remoteSignIns', () => signIns.list(), [signIns.changed])
  view.slice('remoteHeldBack', () => 0)
  view.handle('remote.issueToken', ({ name }, by) => bearers.issue(name, by))
  view.handle('remote.rotateToken', ({ clientId }, by) => bearers.rotate(clientId, by))
  view.handle('remote.showSignIn', async ({ code }) => (await server()).consents.call(code))
  const site = await keepReachable(core, listener, signIns)
  return { ...site, serve: (path, handle) => void pages.set(path, handle) }
}
