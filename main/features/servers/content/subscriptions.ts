// The resources of one server that clients follow. The server is subscribed once to each, and again after a restart.
import { expected } from '../../../lib/diagnostics.ts'
import { Signal } from '../../../lib/signal.ts'
import { Failure } from '../../../model/failure.ts'

export const MOST_SUBSCRIPTIONS = 1000

type Send = (method: 'resources/subscribe' | 'resources/unsubscribe', uri: string) => Promise<unknown>

interface Followed {
  updated: Signal
  count: number
  accepted: Promise<unknown>
}

export class Subscriptions {
  readonly #send: Send
  readonly #followed = new Map<string, Followed>()
  #count = 0

  constructor(send: Send) {
    this.#send = send
  }

  get isEmpty(): boolean {
    return this.#count === 0
  }

  /** Resolves once the server has accepted it. It lasts until `signal` fires. */
  async add(uri: string, onUpdate: () => void, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted()
    if (this.#count >= MOST_SUBSCRIPTIONS)
      throw new Failure('too_large', `This server has ${MOST_SUBSCRIPTIONS} subscriptions. End some first.`)
    const followed = this.#followed.get(uri) ?? {
      updated: new Signal(),
      count: 0,
      accepted: this.#send('resources/subscribe', uri),
    }
    this.#followed.set(uri, followed)
    followed.count++
    this.#count++
    const stopListening = followed.updated.on(onUpdate)
    let hasEnded = false
    const end = (): void => {
      if (hasEnded) return
      hasEnded = true
      stopListening()
      this.#count--
      if (--followed.count > 0) return
      this.#followed.delete(uri)
      this.#send('resources/unsubscribe', uri).catch(expected('The server may have ended'))
    }
    signal.addEventListener('abort', end, { once: true })
    await followed.accepted.catch((error: unknown) => {
      end()
      throw error
    })
  }

  announce(uri: string): void {
    this.#followed.get(uri)?.updated.emit()
  }

  /** Call when the server has started anew. They go one by one, since only so many requests may wait for it. */
  async repeat(): Promise<void> {
    for (const uri of [...this.#followed.keys()])
      if (this.#followed.has(uri))
        await this.#send('resources/subscribe', uri).catch(expected('The resource may have gone'))
  }
}
