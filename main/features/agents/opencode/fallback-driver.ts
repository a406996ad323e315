// Drives a run's opencode through its port, and over standard input once the port has failed to authenticate.
import type { AcpDriver } from '../acp.ts'
import type { Driver, Listener } from '../driver.ts'
import { IdentityFailure, type OpencodeApi } from './api.ts'
import { sessionSchema } from './events.ts'
import { HttpDriver } from './http-driver.ts'

interface Parts {
  api: OpencodeApi
  acp: AcpDriver
  listener: Listener
  folder: string
  onFailure(error: unknown): void
}

export class FallbackDriver implements Driver {
  readonly #parts: Parts
  #http: HttpDriver | null = null
  #fallback: Promise<string> | null = null
  #isDelivering = false

  constructor(parts: Parts) {
    this.#parts = parts
  }

  get channel(): Driver['channel'] {
    return this.#fallback ? 'acp' : 'http'
  }

  /** Starts a conversation, or takes up an earlier one. Gives its id. */
  async open(earlier: string | null): Promise<string> {
    const { api, listener } = this.#parts
    try {
      await api.verify(null)
      const sessionId = earlier ?? sessionSchema.parse(await api.call('/session', {})).id
      this.#http = new HttpDriver({ api, sessionId, ownsServer: true }, listener, (failure) => {
        this.#fallback = this.#fallBack(failure, sessionId)
        this.#fallback.catch(this.#parts.onFailure)
      })
      await this.#http.subscribe()
      return (await this.#fallback) ?? sessionId
    } catch (error) {
      if (!(error instanceof IdentityFailure)) throw error
      this.#fallback = this.#fallBack(error, earlier)
      return this.#fallback
    }
  }

  async deliver(text: string, key: string): Promise<void> {
    this.#isDelivering = true
    try {
      await this.#either((driver) => driver.deliver(text, key))
    } finally {
      this.#isDelivering = false
    }
  }

  interrupt(): Promise<void> {
    return this.#either((driver) => driver.interrupt())
  }

  async #either(act: (driver: Driver) => Promise<void>): Promise<void> {
    try {
      if (this.#http && !this.#fallback) return await act(this.#http)
    } catch (error) {
      if (!this.#fallback) throw error
    }
    await this.#fallback
    await act(this.#parts.acp)
  }

  async #fallBack({ message }: IdentityFailure, earlier: string | null): Promise<string> {
    const { acp, listener, folder } = this.#parts
    listener.raiseAlarm(`${message} Drawbridge no longer uses that port, and delivers over standard input.`)
    const sessionId = await acp.open(folder, [], earlier)
    // The end of a turn that began on the port would never be heard of.
    await acp.interrupt()
    if (!this.#isDelivering) listener.setBusy(false)
    listener.setReachable(true)
    return sessionId
  }
}
