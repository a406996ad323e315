// Main's handle on one keeper, outer or inner.

import { closeSync } from 'node:fs'
import { constants } from 'node:os'
import { getSystemErrorMessage, getSystemErrorName } from 'node:util'
import { type Descriptors, orFail, type Pair } from '../../lib/descriptors.ts'
import { expected } from '../../lib/diagnostics.ts'
import { Failure } from '../../model/failure.ts'
import type { Exit } from '../../model/process.ts'
import { Channel, type KeeperEvent } from './channel.ts'
import { EVENT, type KeeperOrder, ORDER, STEP } from './wire.ts'
import { wrapped } from './wrapped.ts'

export type KeeperLaunch = Required<Pick<KeeperOrder, 'argv' | 'folder' | 'env' | 'descriptors' | 'value'>>

export interface Kills {
  count: number
  isForLatch: boolean
}

export interface Command {
  /** The pid of its parent, as its keeper sees it. */
  warden: number
  exited: Promise<{ exit: Exit; isAlone: boolean }>
  /** The warden has gone, and so has everything below it. */
  ended: Promise<Kills>
  signal(name: NodeJS.Signals): void
  kill(): void
}

interface Running {
  exited: PromiseWithResolvers<{ exit: Exit; isAlone: boolean }>
  ended: PromiseWithResolvers<Kills>
}

const KILLED = { exit: { code: null, signal: 'SIGKILL' }, isAlone: false } as const

export class Keeper {
  readonly #system: Descriptors
  readonly #channel: Channel
  readonly #running = new Map<number, Running>()

  constructor(system: Descriptors, socket: number, watchdog: { patienceMs: number; onSilence(): void }) {
    this.#system = system
    this.#channel = new Channel(system, socket, { ...watchdog, onEvent: (event) => this.#handleEvent(event) })
  }

  async spawn(launch: KeeperLaunch, wrapper?: readonly string[]): Promise<Command> {
    const order = wrapper ? wrapped(launch, wrapper) : launch
    const { id, answer } = this.#channel.send({ kind: ORDER.spawn, ...order })
    const running: Running = { exited: Promise.withResolvers(), ended: Promise.withResolvers() }
    this.#running.set(id, running)
    const { kind, a, b } = await answer
    if (kind === EVENT.failed) {
      this.#running.delete(id)
      throw spawnFailure(launch, a, b)
    }
    const tell = (order: KeeperOrder): void => {
      if (this.#running.has(id)) this.ask(order).catch(expected('The command or its keeper has ended'))
    }
    return {
      warden: b,
      exited: running.exited.promise,
      ended: running.ended.promise,
      signal: (name) => tell({ kind: ORDER.signal, target: a, value: constants.signals[name] }),
      kill: () => tell({ kind: ORDER.kill, target: id }),
    }
  }

  /** Gives the answer's value, or throws an error that has the errno's name as its `code`. */
  async ask(order: KeeperOrder): Promise<number> {
    const { kind, a } = await this.#channel.send(order).answer
    if (kind === EVENT.done) return a
    throw Object.assign(new Error(getSystemErrorMessage(-a)), { code: getSystemErrorName(-a) })
  }

  /** Has the keeper open something, and gives the descriptor. */
  async fetch(kind: number, value = 0): Promise<number> {
    const [near, far] = orFail<Pair>(this.#system.socketPair())
    try {
      await this.ask({ kind, value, descriptors: [far] })
      return orFail<number>(this.#system.receive(near))
    } finally {
      closeSync(near)
      closeSync(far)
    }
  }

  /** Fails the orders that wait, and all later ones. */
  refuse(why: Failure): void {
    this.#channel.refuse(why)
  }

  /** A keeper that loses its channel kills what it started, and exits. */
  hangUp(why: Failure): void {
    this.#channel.refuse(why)
    this.#channel.close()
  }

  /** For when its processes are known to be gone. */
  settle(): void {
    for (const id of this.#running.keys()) this.#handleEvent({ kind: EVENT.ended, id, a: 0, b: 0 })
  }

  #handleEvent({ kind, id, a, b }: KeeperEvent): void {
    const running = this.#running.get(id)
    if (kind === EVENT.exited) {
      running?.exited.resolve({ exit: exitOf(a), isAlone: b === 1 })
      return
    }
    this.#running.delete(id)
    // Whoever kills a warden takes its last words away.
    this.#channel.abandon(id, () => new Failure('unavailable', 'The command was killed as it started.'))
    running?.exited.resolve(KILLED)
    running?.ended.resolve({ count: a, isForLatch: b === 1 })
  }
}

export function disabledFailure(): Failure {
  return new Failure('disabled', 'Drawbridge is disabled. Only the user can enable it again.')
}

function exitOf(outcome: number): Exit {
  if (outcome >= 0) return { code: outcome, signal: null }
  const name = Object.entries(constants.signals).find(([, number]) => number === -outcome)?.[0]
  return { code: null, signal: name ?? `SIG${-outcome}` }
}

function spawnFailure({ argv: [program], folder }: KeeperLaunch, errno: number, step: number): Failure {
  const name = getSystemErrorName(-errno)
  const cause = getSystemErrorMessage(-errno)
  const code = name === 'ENOENT' || name === 'ENOTDIR' ? 'not_found' : 'denied'
  if (step === STEP.latch) return disabledFailure()
  if (step === STEP.folder) return new Failure(code, `Cannot work in the folder ${folder}: ${cause}.`)
  if (name === 'E2BIG')
    return new Failure('too_large', 'The command is too long. Put it in a file, and run that.')
  if (step === STEP.sandbox)
    return new Failure(
      'unavailable',
      'The command did not run, because its sandbox did not start. Run `drawbridge doctor`.',
    )
  if (step === STEP.program) return new Failure(code, `Cannot run ${program}: ${cause}.`)
  return new Failure('unavailable', `Cannot start ${program}: ${cause}.`)
}
