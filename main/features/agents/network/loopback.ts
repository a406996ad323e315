// Furnishes a run's private loopback: the host ports that it was given, and the proxy.
import { lookup } from 'node:dns/promises'
import { once } from 'node:events'
import { connect, type Socket } from 'node:net'
import type { Processes } from '../../../core/processes/processes.ts'
import type { Confinement } from '../../../model/confinement.ts'
import type { Scope } from '../../../model/run.ts'
import { ownAddresses } from './addresses.ts'
import { createProxy, type Outside, splice } from './proxy.ts'

const MOST_CONNECTIONS = 256
const PROXY_PORT = 3128

const OUTSIDE: Outside = {
  resolve: async (host) => (await lookup(host, { all: true })).map(({ address }) => address),
  async connect(host, port) {
    const socket = connect({ host, port })
    await once(socket, 'connect')
    return socket.on('error', () => socket.destroy())
  },
  ownAddresses,
}

export interface Loopback {
  processes: Processes
  owner: string
  confinement: Confinement
  scope: Pick<Scope, 'internet' | 'ports'>
  onRefusal(target: string): void
}

/** Gives the variables that lead programs to the proxy. All of it ends with the sandbox. */
export async function furnishLoopback(loopback: Loopback): Promise<Record<string, string>> {
  const { processes, owner, confinement, scope, onRefusal } = loopback
  let connections = 0
  const listen = (port: number, serve: (socket: Socket) => void): Promise<void> =>
    processes.listenInside(owner, confinement, port, (socket) => {
      socket.on('error', () => socket.destroy()).on('close', () => connections--)
      // Each one costs main two descriptors.
      if (++connections > MOST_CONNECTIONS) socket.destroy()
      else serve(socket)
    })

  for (const port of scope.ports) {
    await listen(port, (socket) => {
      processes.connectInside(owner, null, port).then(
        (host) => splice(socket, host),
        () => socket.destroy(),
      )
    })
  }
  if (!scope.internet) return {}
  const port = portBeside(scope.ports, PROXY_PORT)
  await listen(port, createProxy(OUTSIDE, onRefusal))
  const url = `http://127.0.0.1:${port}`
  const variables = Object.entries({ http_proxy: url, https_proxy: url, no_proxy: 'localhost,127.0.0.1,::1' })
  return {
    ...Object.fromEntries(
      variables.flatMap(([name, value]) => [
        [name, value],
        [name.toUpperCase(), value],
      ]),
    ),
    NODE_USE_ENV_PROXY: '1',
  }
}

/** The first port from `wanted` up that is not taken. */
export function portBeside(taken: readonly number[], wanted: number): number {
  return taken.includes(wanted) ? portBeside(taken, wanted + 1) : wanted
}
