// Keeps one cloudflared running and connected for as long as a tunnel is wanted.

import { createInterface } from 'node:readline'
import { isDeepStrictEqual } from 'node:util'
import type { TunnelState } from '../../../../preload/contract/remote.ts'
import type { Child, Processes } from '../../../core/processes/processes.ts'
import { Backoff } from '../../../lib/backoff.ts'
import { Signal } from '../../../lib/signal.ts'
import { Failure, messageOf } from '../../../model/failure.ts'
import { startCloudflared, type TunnelOrder } from './cloudflared.ts'
import { TunnelLog } from './tunnel-log.ts'

/** cloudflared reconnects by itself, but never finds a quick tunnel again that Cloudflare has dropped. */
export const CONNECT_WITHIN_MS = 60_000
const RETRY_MS = [1000, 2000, 4000, 8000, 16_000, 32_000, 60_000]
const STEADY_AFTER_MS = 60_000
const NOT_INSTALLED = 'cloudflared is not installed, or not on your PATH. Install it, then try again.'

/** A string says what the user must supply first. */
export type WantedTunnel = TunnelOrder | string | null

export class Tunnel {
  readonly changed = new Signal()
  state: TunnelState = { kind: 'off' }
  quickUrl: string | null = null
  readonly #processes: Pick<Processes, 'spawn'>
  #wanted: WantedTunnel = null
  #attempt = new AbortController()
  readonly #backoff = new Backoff(RETRY_MS)
  #timer: NodeJS.Timeout | undefined

  constructor(processes: Pick<Processes, 'spawn'>) {
    this.#processes = processes
  }

  want(wanted: WantedTunnel): void {
    if (isDeepStrictEqual(wanted, this.#wanted)) return
    this.#wanted = wanted
    this.retry()
  }

  retry(): void {
    this.#backoff.reset()
    this.#restart()
  }

  /** Sleep has broken its connections. A quick tunnel is left to find them again, since a restart loses its address. */
  wake(): void {
    if (!this.quickUrl) this.retry()
  }

  #restart(): void {
    this.#stop()
    const wanted = this.#wanted
    if (wanted === null) this.#set({ kind: 'off' })
    else if (typeof wanted === 'string') this.#set({ kind: 'failed', cause: wanted, retryAt: null })
    else void this.#run(wanted, this.#attempt.signal)
  }

  #stop(): void {
    clearTimeout(this.#timer)
    this.#attempt.abort()
    this.#attempt = new AbortController()
    this.quickUrl = null
  }

  async #run(order: TunnelOrder, stopped: AbortSignal): Promise<void> {
    this.#set({ kind: 'connecting', detail: null })
    try {
      const child = await startCloudflared(this.#processes, order)
      if (stopped.aborted) return void (await child.kill())
      stopped.addEventListener('abort', () => child.kill())
      await this.#watch(child, order, stopped)
    } catch (error) {
      if (stopped.aborted) return
      const isMissing = error instanceof Failure && error.code === 'not_found'
      if (isMissing) this.#set({ kind: 'failed', cause: NOT_INSTALLED, retryAt: null })
      else this.#fail(messageOf(error))
    }
  }

  async #watch(child: Child, { token }: TunnelOrder, stopped: AbortSignal): Promise<void> {
    const log = new TunnelLog()
    const startedAt = Date.now()
    const fail = (what: string): void => this.#fail(log.complaint ? `${what}: ${log.complaint}` : `${what}.`)
    const expectConnection = (): void => {
      this.#timer = setTimeout(() => fail('cloudflared had no connection for a minute'), CONNECT_WITHIN_MS)
    }
    const hear = (line: string): void => {
      if (stopped.aborted) return
      const wasConnected = log.connections > 0
      log.read(token ? line.replaceAll(token, '[redacted]') : line)
      const { connections, complaint, quickUrl } = log
      if (connections > 0) clearTimeout(this.#timer)
      else if (wasConnected) expectConnection()
      if (wasConnected && Date.now() - startedAt > STEADY_AFTER_MS) this.#backoff.reset()
      this.#set(
        connections > 0 ? { kind: 'connected', connections } : { kind: 'connecting', detail: complaint },
        token === null ? quickUrl : null,
      )
    }
    expectConnection()
    void child.exited.then(() => child.kill())
    const input = child.pipes[2]
    if (input) for await (const line of createInterface({ input })) hear(line)
    const { code, signal } = await child.exited
    if (!stopped.aborted) fail(`cloudflared ended with ${signal ?? `code ${code}`}`)
  }

  #fail(cause: string): void {
    this.#stop()
    const wait = this.#backoff.next()
    this.#timer = setTimeout(() => this.#restart(), wait)
    this.#set({ kind: 'failed', cause, retryAt: Date.now() + wait })
  }

  #set(state: TunnelState, quickUrl: string | null = null): void {
    if (state.kind !== 'off' && quickUrl === this.quickUrl && isDeepStrictEqual(state, this.state)) return
    this.state = state
    this.quickUrl = quickUrl
    this.changed.emit()
  }
}
