// Starts the proxy when a sandbox first needs it, and again when it dies. Meanwhile nothing leaves a sandbox,
// because the proxy is the only way out.
import { setTimeout as sleep } from 'node:timers/promises'
import { Backoff } from '../../lib/backoff.ts'
import { Signal } from '../../lib/signal.ts'
import { Failure, messageOf } from '../../model/failure.ts'
import type { Paths } from '../host/paths.ts'
import type { MainCalls } from './messages.ts'
import { type ForkUtility, ProxyProcess } from './proxy-process.ts'

const RESTART_DELAYS_MS = [0, 100, 250, 500, 1000, 2000, 5000]
/** A proxy that has lived this long is restarted at once. */
const STEADY_MS = 10_000
const IDS_PER_PROXY = 2 ** 32

export interface SupervisorParts {
  paths: Paths
  forkUtility: ForkUtility
  /** What each proxy may ask of main. */
  callsFor(proxy: () => ProxyProcess): MainCalls
  proxyVariables(): Promise<Readonly<Record<string, string>>>
}

export class ProxySupervisor {
  /** Fires with how it ended, and how many have ended in a row soon after their start. */
  readonly lost = new Signal<{ why: string; failures: number }>()
  readonly #parts: SupervisorParts
  readonly #backoff = new Backoff(RESTART_DELAYS_MS, STEADY_MS)
  #latest: ProxyProcess | null = null
  #ready: Promise<ProxyProcess> | null = null
  #delayMs = 0
  #starts = 0
  #isStopped = false

  constructor(parts: SupervisorParts) {
    this.#parts = parts
  }

  /** The proxy that has started, and has not ended. */
  get current(): ProxyProcess | null {
    return this.#latest?.isServing ? this.#latest : null
  }

  ready(): Promise<ProxyProcess> {
    this.#ready ??= this.#start()
    return this.#ready
  }

  stop(): void {
    this.#isStopped = true
    this.#latest?.kill('was stopped')
  }

  async #start(): Promise<ProxyProcess> {
    const { paths, forkUtility, callsFor, proxyVariables } = this.#parts
    const [variables] = await Promise.all([proxyVariables(), sleep(this.#delayMs)])
    if (this.#isStopped) throw new Failure('unavailable', 'Drawbridge is quitting')
    const startedAt = performance.now()
    let proxy: ProxyProcess
    try {
      proxy = new ProxyProcess(
        paths,
        forkUtility,
        callsFor(() => proxy),
      )
    } catch (error) {
      this.#onLost(`could not start (${messageOf(error)})`, 0)
      throw error
    }
    this.#latest = proxy
    void proxy.exited.then((why) => this.#onLost(why, performance.now() - startedAt))
    await proxy.start({ lastId: this.#starts++ * IDS_PER_PROXY, variables }).catch((error) => {
      proxy.kill(`could not start (${messageOf(error)})`)
      throw error
    })
    return proxy
  }

  #onLost(why: string, livedMs: number): void {
    this.#ready = null
    this.#delayMs = this.#backoff.next(livedMs)
    if (!this.#isStopped) this.lost.emit({ why, failures: this.#backoff.failures })
  }
}
