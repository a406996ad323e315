// The bridge child: the only process of Drawbridge that listens. It does what main orders.
import type { Socket } from 'node:net'
import { messageOf } from '../../failure.ts'
import { Signal } from '../../signal.ts'
import type { Address, ToChild } from '../messages.ts'
import { serveLineSocket } from './line-socket.ts'
import type { MainLink } from './main-link.ts'
import { type McpContext, serveMcpSocket } from './mcp-socket.ts'
import { listenOnSocket, loadPeerOf, type PeerOf } from './socket-listener.ts'

export class Child {
  readonly #context: McpContext
  readonly #peerOf: PeerOf
  readonly #listeners = new Map<number, Promise<(() => void) | null>>()
  readonly #sockets = new Map<number, Socket>()
  #lastConnection = 0

  constructor(main: MainLink, { version, peerAddon }: Extract<ToChild, { type: 'start' }>) {
    this.#context = { main, version, toolsChanged: new Signal() }
    this.#peerOf = loadPeerOf(peerAddon)
  }

  obey(order: ToChild): void {
    const { main, toolsChanged } = this.#context
    switch (order.type) {
      case 'reply':
      case 'progress':
        main.hear(order)
        break
      case 'ping':
        main.tell({ type: 'pong' })
        break
      case 'toolsChanged':
        toolsChanged.emit()
        break
      case 'listen':
        this.#listeners.set(order.listener, this.#listen(order.listener, order.address))
        break
      case 'unlisten':
        void this.#listeners.get(order.listener)?.then((stop) => stop?.())
        this.#listeners.delete(order.listener)
        break
      case 'send':
        this.#sockets.get(order.connection)?.write(`${order.line}\n`)
        break
      case 'close':
        this.#sockets.get(order.connection)?.destroySoon()
        break
    }
  }

  async #listen(listener: number, address: Address): Promise<(() => void) | null> {
    const { main } = this.#context
    try {
      const stop = await listenOnSocket(address.path, (socket) => this.#accept(socket, listener, address))
      main.tell({ type: 'listening', listener })
      return stop
    } catch (error) {
      main.tell({ type: 'listening', listener, error: messageOf(error) })
      return null
    }
  }

  #accept(socket: Socket, listener: number, { protocol }: Address): void {
    const { main } = this.#context
    const peer = this.#peerOf(socket)
    if (!peer) {
      socket.destroy()
      return
    }
    const connection = ++this.#lastConnection
    main.tell({ type: 'opened', connection, listener, peer })
    if (protocol === 'mcp') serveMcpSocket(socket, connection, this.#context)
    else serveLineSocket(socket, connection, main)
    this.#sockets.set(connection, socket)
    socket.on('close', () => {
      this.#sockets.delete(connection)
      main.tell({ type: 'closed', connection })
    })
  }
}
