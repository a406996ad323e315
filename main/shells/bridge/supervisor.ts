// Keeps one bridge child alive: restarts it when it dies, and kills it when it stops answering.

import type { Utility } from '../../core/host/host.ts'
import type { Needs } from '../../core/needs.ts'
import { Backoff } from '../../lib/backoff.ts'
import { logText } from '../../lib/diagnostics.ts'
import { openRpc, type Port, type Rpc } from '../../lib/rpc.ts'
import { Signal } from '../../lib/signal.ts'
import { messageOf } from '../../model/failure.ts'
import { type ChildApi, childCallSchema, type MainApi, type ToChild } from './messages.ts'

const RESTART_DELAYS_MS = [0, 100, 250, 500, 1000, 2000, 5000]
/** A child that has lived this long is restarted at once. */
const STEADY_MS = 10_000
const FAILURES_BEFORE_BANNER = 4

// Silence is counted in ticks and not by the clock, so that sleep, or a pause of main itself, is
// not held against the child.
const TICK_MS = 1000
const TICKS_TO_ANSWER = 6
const TICKS_TO_START = 30

const CHECK = { id: 'bridge', title: 'Bridge' }

export class Supervisor {
  readonly started = new Signal()
  readonly exited = new Signal()
  readonly #core: Needs<'host' | 'health' | 'audit'>
  readonly #bundle: string
  readonly #main: MainApi
  readonly #backoff = new Backoff(RESTART_DELAYS_MS, STEADY_MS)
  #child: Utility | null = null
  #link: Rpc<ChildApi> | null = null
  #hasSpoken = false
  #killedFor: string | null = null
  #watch: NodeJS.Timeout | undefined
  #silentTicks = 0
  #restart: NodeJS.Timeout | undefined
  #stopped = false

  constructor(core: Needs<'host' | 'health' | 'audit'>, bundle: string, main: MainApi) {
    this.#main = main
    this.#core = core
    this.#bundle = bundle
  }

  get pid(): number | undefined {
    return this.#child?.pid
  }

  /** Whether the child keeps dying soon after it starts. */
  get isFailing(): boolean {
    return this.#backoff.failures >= FAILURES_BEFORE_BANNER
  }

  start(): void {
    const startedAt = performance.now()
    this.#hasSpoken = false
    this.#killedFor = null
    try {
      this.#child = this.#core.host.forkUtility(this.#bundle, 'Drawbridge bridge')
    } catch (error) {
      this.#onExit(`could not start (${messageOf(error)})`, 0)
      return
    }
    const child = this.#child
    const port: Port = {
      postMessage: (message) => {
        child.postMessage(message)
        this.probe()
      },
      on: (event, hear) =>
        child.on(event, (raw) => this.#child === child && this.#isForMain(raw) && hear(raw)),
    }
    this.#link = openRpc(port, this.#main)
    child.on('exit', (code) => {
      if (this.#child !== child) return
      this.#onExit(this.#killedFor ?? `exited with code ${code}`, performance.now() - startedAt)
    })
    this.probe()
    this.started.emit()
  }

  send(message: ToChild): void {
    this.#link?.notify('obey', message)
  }

  /** Checks that the child still answers. Only traffic causes a check, so an idle app has no timer. */
  probe(): void {
    if (this.#watch || !this.#child) return
    this.#silentTicks = 0
    this.#watch = setInterval(() => {
      const patience = this.#hasSpoken ? TICKS_TO_ANSWER : TICKS_TO_START
      if (++this.#silentTicks > patience) this.#kill('stopped answering')
      else this.send({ type: 'ping' })
    }, TICK_MS).unref()
  }

  stop(): void {
    this.#stopped = true
    clearTimeout(this.#restart)
    this.#kill('was stopped')
  }

  /** The child faces strangers, so nothing that it sends reaches the link unchecked. */
  #isForMain(raw: unknown): boolean {
    if (this.#killedFor) return false
    const message = childCallSchema.safeParse(raw).data?.a[0]
    if (!message) this.#kill('sent a message that is not in its protocol')
    // A child that crashes as it starts still logs why, so that is no sign of life.
    else if (message.type === 'log') logText(`Bridge: ${message.text}`)
    else {
      this.#noteAlive()
      if (message.type !== 'pong') return true
      this.#endWatch()
    }
    return false
  }

  #noteAlive(): void {
    if (!this.#hasSpoken) this.#core.health.report({ ...CHECK, state: 'ok', detail: 'Running.' })
    this.#hasSpoken = true
    this.#silentTicks = 0
  }

  #endWatch(): void {
    clearInterval(this.#watch)
    this.#watch = undefined
  }

  #kill(why: string): void {
    this.#killedFor ??= why
    const pid = this.#child?.pid
    try {
      // A frozen process ignores the SIGTERM that `kill()` sends.
      if (pid) process.kill(pid, 'SIGKILL')
      else this.#child?.kill()
    } catch {
      // It has exited already.
    }
  }

  #onExit(why: string, livedMs: number): void {
    this.#child = null
    this.#link?.close(new Error(`The bridge ${why}`))
    this.#endWatch()
    const delay = this.#backoff.next(livedMs)
    this.exited.emit()
    if (this.#stopped) return
    if (this.#backoff.failures <= FAILURES_BEFORE_BANNER) {
      this.#core.audit.note({ kind: 'system', summary: `The bridge ${why}, and is being restarted` })
    }
    if (this.isFailing) {
      this.#core.health.report({
        ...CHECK,
        state: 'failed',
        detail: `Clients cannot connect: the bridge keeps failing. The last one ${why}.`,
        mend: 'Drawbridge keeps trying. If this stays, restart it, or build or install it again.',
      })
    }
    this.#restart = setTimeout(() => this.start(), delay)
  }
}
