import { join } from 'node:path'
import { makePrivateFolder } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import type { Bridge, Identify, StopServing } from '../../model/bridge.ts'
import { messageOf, toFailure } from '../../model/failure.ts'
import { serveHttp } from './http-service.ts'
import { Listeners } from './listeners.ts'
import { MessageRouter, type Service } from './message-router.ts'
import type { Send, SocketAddress } from './messages.ts'
import { keepRunFiles } from './run-files.ts'
import { Supervisor } from './supervisor.ts'
import { TokenPresence } from './token-presence.ts'

type Parts = Needs<
  | 'paths'
  | 'host'
  | 'health'
  | 'watches'
  | 'audit'
  | 'killSwitch'
  | 'clients'
  | 'tools'
  | 'content'
  | 'gate'
  | 'onQuit'
>

/** Resolves once clients can connect, or once a health check says why they cannot. */
export async function startBridge(core: Parts): Promise<Bridge> {
  const { paths } = core
  const supervisor = new Supervisor(core, join(paths.dist, 'bridge.cjs'), {
    hear: (message) => router?.handle(message)?.catch((error) => Promise.reject(toFailure(error))),
  })
  const send: Send = (message) => supervisor.send(message)
  const listeners = new Listeners<Service>(send)
  const presence = new TokenPresence(core.clients)
  const failing = Promise.withResolvers<void>()
  let router: MessageRouter | undefined

  supervisor.started.on(() => {
    router = new MessageRouter(core, listeners, presence, send)
    send({ type: 'start', version: core.host.version, peerAddon: join(paths.native, 'peer.node') })
    listeners.repeat()
  })
  supervisor.exited.on(() => {
    router?.end()
    if (supervisor.isFailing) failing.resolve()
  })
  core.tools.changed.on(() => send({ type: 'toolsChanged' }))
  core.content.changed.on(() => send({ type: 'contentChanged' }))
  core.clients.removed.on(({ id }) => router?.cut(({ clientId }) => clientId === id))
  core.killSwitch.changed.on(() => core.killSwitch.state && router?.cutStreams())
  core.host.resumed.on(() => supervisor.probe())

  makePrivateFolder(paths.run)
  const removeRunFiles = keepRunFiles(paths.run, core.watches, () => supervisor.probe())
  core.onQuit(() => {
    removeRunFiles()
    listeners.removeAll()
    supervisor.stop()
  })
  supervisor.start()

  const report = (error: string | null): void =>
    core.health.report({
      id: 'socket',
      title: 'Local clients',
      ...(error === null
        ? { state: 'ok', detail: 'They can connect.' }
        : { state: 'failed', detail: error, mend: 'Remove the cause, then restart Drawbridge.' }),
    })
  const identify: Identify = async (peer, name) => (await core.clients.meet(peer, name)).id
  const listening = listeners
    .add({ address: { protocol: 'mcp', path: paths.socket }, service: { identify }, onRestart: report })
    .then(() => null, messageOf)
    .then(report)
  await Promise.race([listening, failing.promise])

  async function serve(address: SocketAddress, service: Service): Promise<StopServing> {
    const id = await listeners.add({ address, service })
    return () => listeners.remove(id)
  }
  return {
    get pid() {
      return supervisor.pid
    },
    serveSocket: (path, identify, options) => serve({ protocol: 'mcp', path }, { identify, ...options }),
    serveLines: (path, accept) => serve({ protocol: 'lines', path }, { accept }),
    serveHttp: (options) => serveHttp(options, listeners, presence, (matches) => router?.cut(matches)),
  }
}
