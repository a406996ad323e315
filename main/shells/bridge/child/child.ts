// The bridge child: the only process of Drawbridge that listens. It does what main orders.
import type { Socket } from 'node:net'
import { loadPeerOf, type PeerOf } from '../../../core/clients/peer-of.ts'
import { Signal } from '../../../lib/signal.ts'
import { messageOf } from '../../../model/failure.ts'
import type { Address, HttpAddress, SocketAddress, ToChild } from '../messages.ts'
import { Connections } from './connections.ts'
import type { Context } from './context.ts'
import { serveLineSocket } from './line-socket.ts'
import type { MainLink } from './main-link.ts'
import { serveMcpSocket } from './mcp-socket.ts'
import { listenOnSocket } from './socket-listener.ts'

interface Listening {
  port?: number
  readdress?(address: HttpAddress): void
  stop(): void
}

export class Child {
  readonly #context: Context
  readonly #peerOf: PeerOf
  readonly #listeners = new Map<number, Promise<Listening | null>>()

  constructor(main: MainLink, { version, peerAddon }: Extract<ToChild, { type: 'start' }>) {
    this.#context = {
      main,
      version,
      connections: new Connections(),
      toolsChanged: new Signal(),
      contentChanged: new Signal(),
    }
    this.#peerOf = loadPeerOf(peerAddon)
  }

  obey(order: ToChild): void {
    const { main, connections, toolsChanged, contentChanged } = this.#context
    switch (order.type) {
      case 'progress':
        main.showProgress(order.id, order.update)
        break
      case 'ping':
        main.tell({ type: 'pong' })
        break
      case 'toolsChanged':
        toolsChanged.emit()
        break
      case 'contentChanged':
        contentChanged.emit()
        break
      case 'updated':
        main.showUpdate(order.id)
        break
      case 'ask':
        main.input.ask(order)
        break
      case 'withdraw':
        main.input.withdraw(order)
        break
      case 'listen':
        this.#listeners.set(order.listener, this.#listen(order.listener, order.address))
        break
      case 'readdress':
        void this.#listeners.get(order.listener)?.then((listening) => listening?.readdress?.(order.address))
        break
      case 'unlisten':
        void this.#listeners.get(order.listener)?.then((listening) => listening?.stop())
        this.#listeners.delete(order.listener)
        break
      case 'send':
        connections.get(order.connection)?.send?.(order.line)
        break
      case 'close':
        connections.get(order.connection)?.close()
        break
    }
  }

  async #listen(listener: number, address: Address): Promise<Listening | null> {
    const { main } = this.#context
    try {
      const listening: Listening =
        address.protocol === 'http'
          ? // Most users never turn HTTP on, so its code is loaded only for those who do.
            await (await import('../http/listener.ts')).listenOnPort(this.#context, listener, address)
          : { stop: await listenOnSocket(address.path, (socket) => this.#accept(socket, listener, address)) }
      main.tell({ type: 'listening', listener, port: listening.port })
      return listening
    } catch (error) {
      main.tell({ type: 'listening', listener, error: messageOf(error) })
      return null
    }
  }

  #accept(socket: Socket, listener: number, { protocol }: SocketAddress): void {
    const { main, connections } = this.#context
    const peer = this.#peerOf(socket)
    if (!peer) {
      socket.destroy()
      return
    }
    const connection = connections.add({
      send: (line) => socket.write(`${line}\n`),
      close: () => socket.destroySoon(),
    })
    main.tell({ type: 'opened', connection, listener, peer })
    // Main goes by the peer's pid, which must not pass to another process while the socket lives on.
    socket.on('data', () => socket.destroyed || this.#peerOf(socket) || socket.destroy())
    if (protocol === 'mcp') serveMcpSocket(socket, connection, this.#context)
    else serveLineSocket(socket, connection, main)
    socket.on('close', () => {
      connections.delete(connection)
      main.tell({ type: 'closed', connection })
    })
  }
}
