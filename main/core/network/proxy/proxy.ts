// The network proxy, which carries every connection out of the sandboxes whose network is `hosts`. It parses
// what agents send, so it is a process of its own, and main makes every decision.
import type { AddressInfo } from 'node:net'
import type { SocketKind } from '../../processes/wire.ts'
import type { Entrance, MainCalls, ProxyCalls, ProxySetup } from '../messages.ts'
import type { Interceptor } from './interceptor.ts'
import { checked, type Kernel, loadKernel, receiveSockets } from './kernel.ts'
import { Ledger } from './ledger.ts'
import { listen, Namespace } from './namespace.ts'
import { Outbound } from './outbound.ts'
import { DIAGNOSIS_PROTOCOL, SocketTable } from './socket-table.ts'
import { Upstreams } from './upstream.ts'

interface Attached {
  owner: string
  outbound: Outbound
  namespace?: Namespace
  stopListening?(): void
}

interface Linux {
  kernel: Kernel
  machine: SocketTable
  takeSocket(serial: number): Promise<number>
}

export function createProxy(main: MainCalls, interceptor: Interceptor | null): ProxyCalls {
  const sandboxes = new Map<number, Attached>()
  const ledger = new Ledger((report) => main.report(report))
  let upstreams = new Upstreams({})
  let linux: Linux | null = null

  const isPublishedBy = (owner: string, port: number): boolean =>
    sandboxes.values().some((each) => each.owner === owner && each.namespace?.published.isListening(port))

  async function openEntrance(sandbox: number, attached: Attached, entrance: Entrance): Promise<number> {
    const { outbound } = attached
    if (entrance.kind === 'explicit') {
      const server = await listen({ host: '127.0.0.1', port: entrance.port }, (client) =>
        outbound.serveHttp(client, entrance.password, () => 0),
      )
      attached.stopListening = (): void => void server.close()
      return (server.address() as AddressInfo).port
    }
    if (!linux) throw new Error('only Linux has network namespaces')
    const { kernel, takeSocket } = linux
    const open = (kind: SocketKind | number): Promise<number> =>
      main
        .openSocket(typeof kind === 'number' ? { sandbox, kind: 'connected', port: kind } : { sandbox, kind })
        .then(takeSocket)
    const siblings = (): Namespace[] =>
      [...sandboxes.values()].flatMap((each) =>
        each !== attached && each.owner === attached.owner ? (each.namespace ?? []) : [],
      )
    attached.namespace = new Namespace({ kernel, outbound, entrance, open, siblings })
    return attached.namespace.start()
  }

  function detach(id: number): void {
    const attached = sandboxes.get(id)
    sandboxes.delete(id)
    attached?.stopListening?.()
    attached?.namespace?.close()
    attached?.outbound.close()
    ledger.report()
  }

  return {
    async start({ native, lastId, socketFolder, variables }: ProxySetup) {
      ledger.lastId = lastId
      upstreams = new Upstreams(variables)
      if (socketFolder === null) return
      const kernel = loadKernel(native)
      const machine = new SocketTable(kernel, checked(kernel.openNetlink(DIAGNOSIS_PROTOCOL)))
      linux = { kernel, machine, takeSocket: await receiveSockets(socketFolder, native) }
    },
    attach({ id, owner, entrance }) {
      const outbound = new Outbound({ main, ledger, upstreams, interceptor, isPublishedBy }, id, owner)
      const attached = { owner, outbound }
      sandboxes.set(id, attached)
      return openEntrance(id, attached, entrance).catch((error) => {
        detach(id)
        throw error
      })
    },
    detach,
    async syncPorts({ sandboxes: ids, reserved, starting }) {
      // The new command's first connection to each host is then decided, and recorded, under its own name.
      if (starting !== null) sandboxes.get(starting)?.outbound.forgetPermissions()
      const namespaces = ids.flatMap((id) => sandboxes.get(id)?.namespace ?? [])
      if (!linux || namespaces.length === 0) return []
      // In this order, so that a server in one sandbox shows in the others after a single call.
      const own = await Promise.all(namespaces.map((each) => each.publishPorts(reserved)))
      const machine = linux.machine.listeningPorts()
      await Promise.all(namespaces.map((each, index) => each.mirrorPorts(machine, own[index] ?? new Set())))
      return own.some(({ size }) => size > 0) ? null : [...machine]
    },
    listeningPorts: async (sandbox) => sandboxes.get(sandbox)?.namespace?.ownPorts() ?? [],
    async openPort({ sandbox, port, machinePort }) {
      const namespace = sandboxes.get(sandbox)?.namespace
      if (!namespace) throw new Error('the sandbox has ended')
      return namespace.openPort(port, machinePort)
    },
    closePort: ({ sandbox, machinePort }) => sandboxes.get(sandbox)?.namespace?.closePort(machinePort),
    async forgetPermissions() {
      for (const { outbound } of sandboxes.values()) outbound.forgetPermissions()
      ledger.report()
    },
    cut(connections) {
      for (const id of connections) ledger.cut(id)
    },
  }
}
