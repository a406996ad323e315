// The proxy's side of one Linux sandbox's network namespace: its name server, the listener to which its
// connections are redirected, and the ports that it shares with the machine.
import { createSocket, type Socket as DatagramSocket } from 'node:dgram'
import { once } from 'node:events'
import { closeSync } from 'node:fs'
import { type AddressInfo, createServer, type ListenOptions, type Server, Socket } from 'node:net'
import { expected, logged } from '../../../lib/diagnostics.ts'
import type { SocketKind } from '../../processes/wire.ts'
import { isLoopback } from '../addresses.ts'
import type { Entrance } from '../messages.ts'
import { descriptorOf } from '../passing.ts'
import { checked, type Kernel } from './kernel.ts'
import { isStandIn, Names } from './names.ts'
import type { Outbound } from './outbound.ts'
import { PortListeners } from './port-listeners.ts'
import { addRoutes, redirectTo, SANDBOX_ADDRESS } from './routing.ts'
import { type Endpoint, SocketTable } from './socket-table.ts'
import { join, onSocketError, reset } from './tunnel.ts'

const MOST_SHARED_PORTS = 256
const NAME_SERVER_PORT = 53
const BACKLOG = 4096
const LOCALHOST = ['127.0.0.1', '::1', SANDBOX_ADDRESS.ipv4, SANDBOX_ADDRESS.ipv6]

export interface NamespaceParts {
  kernel: Kernel
  outbound: Outbound
  entrance: Extract<Entrance, { kind: 'transparent' }>
  /** Gives a socket that was made inside. With a port, it is connected to that port of the sandbox's loopback. */
  open(kind: SocketKind | number): Promise<number>
  /** The namespaces of its owner's other sandboxes. */
  siblings(): Namespace[]
}

export class Namespace {
  /** On the machine's loopback, the ports that the sandbox listens on. */
  readonly published = new PortListeners(MOST_SHARED_PORTS, (port) => this.#publish(port))
  /**
   * On the sandbox's loopback, the ports that the machine listens on. So a port where nobody listens refuses,
   * and a port that is taken outside is taken inside too, as programs that look for a free one expect.
   */
  readonly #mirrored = new PortListeners(MOST_SHARED_PORTS, (port) => this.#mirror(port))
  readonly #parts: NamespaceParts
  readonly #names = new Names()
  readonly #closers: (() => void)[] = []
  /** How to close each port that `openPort` has opened on the machine. */
  readonly #opened = new Map<number, () => void>()
  #table: SocketTable | null = null
  #tcp: 'tcp4' | 'tcp6' = 'tcp6'
  #port = 0
  #isClosed = false

  constructor(parts: NamespaceParts) {
    this.#parts = parts
  }

  async start(): Promise<number> {
    const { kernel, entrance, outbound } = this.#parts
    await this.#withSocket('route', (socket) => {
      addRoutes(kernel, socket, 'ipv4')
      try {
        addRoutes(kernel, socket, 'ipv6')
      } catch {
        // IPv6 is turned off on this machine.
        this.#tcp = 'tcp4'
      }
    })
    const [listener, nameServer, diagnosis] = await Promise.all([
      this.#listenInside(0, (client) => this.#serveRedirected(client)).then((made) => this.#closing(made)),
      this.#bound('udp4', NAME_SERVER_PORT).then((fd) => this.#closing(createSocket('udp4').bind({ fd }))),
      this.#parts.open('diagnosis').then((fd) => this.#closing({ fd, close: () => closeSync(fd) })),
    ])
    this.#serveNames(nameServer)
    if (entrance.proxyPort) {
      const serve = (client: Socket): void => outbound.serveHttp(client, null, this.#inodeFinder(client))
      this.#closing(await this.#listenInside(entrance.proxyPort, serve))
    }
    this.#port = (listener.address() as AddressInfo).port
    await this.#withSocket('netfilter', (socket) => redirectTo(kernel, socket, this.#port))
    if (!this.#isClosed) this.#table = new SocketTable(kernel, diagnosis.fd)
    return this.#port
  }

  /** The ports that the sandbox's programs listen on, without those of the proxy. */
  ownPorts(): number[] {
    return [...(this.#table?.listeningPorts() ?? [])].filter(
      (port) => ![this.#port, this.#parts.entrance.proxyPort].includes(port) && !this.#mirrored.has(port),
    )
  }

  async openPort(port: number, wanted: number): Promise<number> {
    const visitors = new Set<Socket>()
    const server = await listen({ host: '127.0.0.1', port: wanted }, (visitor) => {
      visitors.add(visitor.on('close', () => visitors.delete(visitor)))
      this.#leadInside(visitor, port)
    })
    const machinePort = (server.address() as AddressInfo).port
    this.#opened.set(machinePort, () => {
      server.close()
      for (const visitor of visitors) reset(visitor)
    })
    if (this.#isClosed) this.closePort(machinePort)
    return machinePort
  }

  closePort(machinePort: number): void {
    this.#opened.get(machinePort)?.()
    this.#opened.delete(machinePort)
  }

  /** Publishes the ports that the sandbox listens on now, and gives them. */
  async publishPorts(reserved: readonly number[]): Promise<Set<number>> {
    const own = this.ownPorts()
    if (!this.#parts.entrance.privatePorts)
      await this.published.follow(own.filter((port) => !reserved.includes(port)))
    return new Set(own)
  }

  async mirrorPorts(machine: ReadonlySet<number>, own: ReadonlySet<number>): Promise<void> {
    if (!this.#table) return
    const ofSiblings = this.#visibleSiblings().flatMap((sibling) => sibling.ownPorts())
    const wanted = [...new Set([...ofSiblings, ...(this.#parts.entrance.machinePorts ?? machine)])]
    await this.#mirrored.follow(wanted.filter((port) => !own.has(port) && !this.published.has(port)))
  }

  close(): void {
    this.#isClosed = true
    this.#table = null
    for (const close of this.#closers.splice(0)) close()
    for (const machinePort of this.#opened.keys()) this.closePort(machinePort)
    void this.published.follow([])
    void this.#mirrored.follow([])
  }

  #visibleSiblings(): Namespace[] {
    return this.#parts.entrance.seesOwnersPorts ? this.#parts.siblings() : []
  }

  #closing<Resource extends { close(): unknown }>(resource: Resource): Resource {
    if (this.#isClosed) {
      resource.close()
      throw new Error('the sandbox has ended')
    }
    this.#closers.push(() => resource.close())
    return resource
  }

  #serveNames(server: DatagramSocket): void {
    const onError = expected('The program that asked has gone')
    server.on('error', onError)
    server.on('message', (query, sender) => {
      const reply = this.#names.answer(query)
      if (reply && sender.port > 0) server.send(reply, sender.port, sender.address, onError)
    })
  }

  #serveRedirected(client: Socket): void {
    const to = this.#parts.kernel.originalDestination(descriptorOf(client))
    // A program that finds this listener and connects to it has named no destination.
    const isDirect = typeof to === 'number' || (to.port === this.#port && isLoopback(to.address))
    const host = !isDirect && (isStandIn(to.address) ? this.#names.nameAt(to.address) : to.address)
    if (host) this.#parts.outbound.serve(client, { host, port: to.port }, this.#inodeFinder(client, to))
    else reset(client.on('error', onSocketError))
  }

  #inodeFinder(client: Socket, to?: Endpoint): () => number {
    return () => {
      const from = { address: unmapped(client.remoteAddress ?? '::'), port: client.remotePort ?? 0 }
      return this.#table?.inodeOf(from, to ?? localEndpointOf(client)) ?? 0
    }
  }

  async #mirror(port: number): Promise<Server[]> {
    const serve = (client: Socket): void => {
      const { address } = localEndpointOf(client)
      const host = LOCALHOST.includes(address) ? 'localhost' : address
      const sibling = this.#visibleSiblings().find((each) => each.ownPorts().includes(port))
      if (sibling) sibling.#leadInside(client, port)
      else this.#parts.outbound.serve(client, { host, port }, this.#inodeFinder(client))
    }
    return [await this.#listenInside(port, serve)]
  }

  #leadInside(visitor: Socket, port: number): void {
    // Once the port mirrors the machine's, a visitor would be led in a circle.
    if (!this.#parts.outbound.hold(visitor) || this.#mirrored.has(port)) reset(visitor)
    else
      this.#parts.open(port).then(
        (fd) =>
          join(visitor, new Socket({ fd, readable: true, writable: true, allowHalfOpen: true }).setNoDelay()),
        () => reset(visitor),
      )
  }

  async #publish(port: number): Promise<Server[]> {
    const serve = (visitor: Socket): void => this.#leadInside(visitor, port)
    const first = await listen({ host: '127.0.0.1', port }, serve)
    return [
      first,
      ...(await listen({ host: '::1', port }, serve).then(
        (second) => [second],
        () => [],
      )),
    ]
  }

  async #listenInside(port: number, serve: (client: Socket) => void): Promise<Server> {
    return listen({ fd: await this.#bound(this.#tcp, port) }, serve)
  }

  async #bound(kind: SocketKind, port: number): Promise<number> {
    const socket = await this.#parts.open(kind)
    const result = this.#parts.kernel.bind(socket, port)
    if (result < 0) closeSync(socket)
    checked(result)
    return socket
  }

  async #withSocket(kind: SocketKind, use: (socket: number) => void): Promise<void> {
    const socket = await this.#parts.open(kind)
    try {
      use(socket)
    } finally {
      closeSync(socket)
    }
  }
}

/** Its connections arrive paused and half open, as a tunnel needs them. */
export async function listen(
  place: ListenOptions | { fd: number },
  serve: (client: Socket) => void,
): Promise<Server> {
  const server = createServer({ allowHalfOpen: true, pauseOnConnect: true, noDelay: true }, serve)
  await once(server.listen(place, BACKLOG), 'listening')
  return server.on('error', logged('Accepting a connection'))
}

function localEndpointOf(client: Socket): Endpoint {
  return { address: unmapped(client.localAddress ?? '::'), port: client.localPort ?? 0 }
}

function unmapped(address: string): string {
  return address.replace(/^::ffff:/, '')
}
