import { logError, onLogged } from '../../../lib/diagnostics.ts'
import { openRpc, type Port } from '../../../lib/rpc.ts'
import type { InterceptionCalls } from '../interception.ts'
import type { MainCalls } from '../messages.ts'
import { createInterceptor } from './intercept/intercept.ts'
import { createProxy } from './proxy.ts'

// Look-ups block a thread each, and with Node's four, one sandbox's slow names would hold up the others.
process.env.UV_THREADPOOL_SIZE = '64'

const { parentPort } = process as unknown as { parentPort: Port }
const port: Port = {
  postMessage: (message) => parentPort.postMessage(message),
  on: (name, hear) => parentPort.on(name, (event) => hear((event as { data: unknown }).data)),
}
const main: MainCalls = {
  decide: (question) => link.call('decide', question),
  openSocket: (order) => link.call('openSocket', order),
  fail: (failure) => link.call('fail', failure),
  report: (report) => link.notify('report', report),
  log: (text) => link.notify('log', text),
}
const interception: InterceptionCalls = {
  marksFor: (target) => link.call('marksFor', target),
  certificateFor: (target) => link.call('certificateFor', target),
  trustedAuthorities: () => link.call('trustedAuthorities'),
  spoolFolder: () => link.call('spoolFolder'),
  clear: (request) => link.call('clear', request),
  abandon: (id) => link.notify('abandon', id),
  reportRefusal: (target, reason) => link.call('reportRefusal', target, reason),
  reportRejected: (target, name) => link.notify('reportRejected', target, name),
}
const link = openRpc<MainCalls & InterceptionCalls>(port, createProxy(main, createInterceptor(interception)))

onLogged(main.log)
// What one connection throws must not end every other sandbox's connections.
process.on('uncaughtException', (error) => logError('Serving a connection', error))
process.umask(0o077)
