// Keeps the bridge's HTTP port open while the settings ask for it.
import pLimit from 'p-limit'
import type { ListenerState } from '../../../preload/contract/remote.ts'
import { Signal } from '../../lib/signal.ts'
import type { Bridge, HttpOptions, HttpService, PublicAddress } from '../../model/bridge.ts'
import { messageOf } from '../../model/failure.ts'

type Handlers = Pick<HttpOptions, 'verify' | 'handle' | 'credentialPaths'>

export class Listener {
  readonly changed = new Signal()
  state: ListenerState = { kind: 'off' }
  readonly #bridge: Pick<Bridge, 'serveHttp'>
  readonly #handlers: Handlers
  #service: HttpService | null = null
  #address: PublicAddress = { publicUrl: null, streaming: true }
  #wanted: number | null = null
  readonly #queue = pLimit(1)

  constructor(bridge: Pick<Bridge, 'serveHttp'>, handlers: Handlers) {
    this.#bridge = bridge
    this.#handlers = handlers
  }

  /** The port that Drawbridge holds right now. */
  get port(): number | null {
    return this.state.kind === 'listening' ? (this.#service?.port ?? null) : null
  }

  /** Null closes it. A port that could not be had is tried again. */
  listenOn(port: number | null): Promise<void> {
    this.#wanted = port
    return this.#queue(() => this.#follow())
  }

  setPublicAddress(address: PublicAddress): void {
    this.#address = address
    this.#service?.setPublicAddress(address)
  }

  cut(tokenId: string): void {
    this.#service?.cut({ tokenId })
  }

  async #follow(): Promise<void> {
    const port = this.#wanted
    if (port === this.port && this.state.kind !== 'failed') return
    this.#service?.close()
    this.#service = null
    this.#set({ kind: 'off' })
    if (port === null) return
    const report = (cause: string | null): void =>
      this.#set(
        cause === null
          ? { kind: 'listening', url: `http://127.0.0.1:${port}/mcp` }
          : { kind: 'failed', cause },
      )
    try {
      this.#service = await this.#bridge.serveHttp({
        ...this.#handlers,
        ...this.#address,
        port,
        onRestart: report,
      })
      this.#service.setPublicAddress(this.#address)
      report(null)
    } catch (error) {
      report(messageOf(error))
    }
  }

  #set(state: ListenerState): void {
    this.state = state
    this.changed.emit()
  }
}
