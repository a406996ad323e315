import { logError, logged, onLogged } from '../../../lib/diagnostics.ts'
import { openRpc, type Port } from '../../../lib/rpc.ts'
import { type ChildApi, MOST_LOG_LENGTH } from '../messages.ts'
import { Child } from './child.ts'
import { MainLink } from './main-link.ts'

const { parentPort } = process as unknown as { parentPort: Port }
const port: Port = {
  postMessage: (message) => parentPort.postMessage(message),
  on: (name, hear) => parentPort.on(name, (event) => hear((event as { data: unknown }).data)),
}
let child: Child | undefined
const api: ChildApi = {
  obey(order) {
    try {
      if (order.type === 'start') child = new Child(main, order)
      else child?.obey(order)
    } catch (error) {
      // Main starts a new child, which is safer than going on with an order half done.
      logError(`Obeying ${order.type}`, error)
      process.exit(1)
    }
  },
}
const main = new MainLink(openRpc(port, api))

onLogged((text) => main.tell({ type: 'log', text: text.slice(0, MOST_LOG_LENGTH) }))
process.on('uncaughtExceptionMonitor', logged('Crashing'))
// Sockets are born private.
process.umask(0o077)
