import { join } from 'node:path'
import type { Core } from '../core.ts'
import { messageOf } from '../failure.ts'
import { makePrivateFolder } from '../paths.ts'
import type { Bridge, Identify } from './bridge.ts'
import { Listeners } from './listeners.ts'
import type { Send } from './messages.ts'
import { keepRunFiles } from './run-files.ts'
import { Supervisor } from './supervisor.ts'
import { type Service, Switchboard } from './switchboard.ts'

/** Resolves once clients can connect, or once a health check says why they cannot. */
export async function startBridge(core: Core): Promise<Bridge> {
  const { paths } = core
  const supervisor = new Supervisor(core, join(paths.dist, 'bridge.cjs'))
  const send: Send = (message) => supervisor.send(message)
  const listeners = new Listeners<Service>(send)
  const failing = Promise.withResolvers<void>()
  let switchboard: Switchboard | undefined

  supervisor.started.on(() => {
    switchboard = new Switchboard(core, listeners, send)
    send({ type: 'start', version: core.host.version, peerAddon: join(paths.native, 'peer.node') })
    listeners.repeat()
  })
  supervisor.heard.on((message) => switchboard?.handle(message))
  supervisor.exited.on(() => {
    switchboard?.end()
    if (supervisor.isFailing) failing.resolve()
  })
  core.tools.changed.on(() => send({ type: 'toolsChanged' }))
  core.host.resumed.on(() => supervisor.probe())

  makePrivateFolder(paths.run)
  const removeRunFiles = keepRunFiles(paths.run, () => supervisor.probe())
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

  return {
    get pid() {
      return supervisor.pid
    },
    serveSocket: (path, identify) =>
      listeners.add({ address: { protocol: 'mcp', path }, service: { identify } }),
    serveLines: (path, accept) =>
      listeners.add({ address: { protocol: 'lines', path }, service: { accept } }),
  }
}
