// One owner's inner keeper: in a sandbox, beside one that wraps each command, or unconfined.

import { closeSync } from 'node:fs'
import { Socket } from 'node:net'
import { join } from 'node:path'
import { type Descriptors, orFail, type Pair } from '../../lib/descriptors.ts'
import { Failure } from '../../model/failure.ts'
import type { Paths } from '../host/paths.ts'
import { startChild } from './child.ts'
import { Keeper } from './keeper.ts'
import { firstToGo } from './out-of-memory.ts'
import type { OuterKeeper } from './outer-keeper.ts'
import type { Child, SpawnOrder } from './processes.ts'
import type { Sandbox } from './sandbox.ts'
import { ORDER, SOCKET, type SocketKind } from './wire.ts'

/** A keeper with nothing to keep is ended after this long. The next command builds another. */
const IDLE_MS = 15 * 60_000
const MOST_COMPLAINT = 2000

export interface InnerOptions {
  paths: Paths
  system: Descriptors
  outer: OuterKeeper
  owner: string
  sandbox: Sandbox | null
  patienceMs: number
}

export class InnerKeeper {
  /** It takes no more orders. Its processes may take a moment longer. */
  readonly retired: Promise<void>
  readonly root: number
  readonly ended: Promise<void>
  readonly #retired = Promise.withResolvers<void>()
  readonly #options: InnerOptions
  readonly #keeper: Keeper
  readonly #process: Child
  readonly #idleTimer = setTimeout(() => this.#endIfIdle(), IDLE_MS).unref()
  #running = 0

  static async start(options: InnerOptions): Promise<InnerKeeper> {
    const { paths, system, outer, owner, sandbox } = options
    const [near, far] = orFail<Pair>(system.socketPair())
    let complaint = ''
    const { child, command } = await outer
      .start({
        owner,
        argv: firstToGo(paths.platform, sandbox?.argv ?? [join(paths.native, 'keeper')]),
        cwd: '/',
        stdio: sandbox?.input ? ['ignore', 'ignore', 'pipe', far, 'pipe'] : ['ignore', 'ignore', 'pipe', far],
        onOutput: (_, bytes) => {
          complaint = (complaint + Buffer.from(bytes).toString()).slice(0, MOST_COMPLAINT)
        },
      })
      .catch((error) => {
        closeSync(near)
        throw error
      })
      .finally(() => closeSync(far))
    child.pipes[4]?.end(sandbox?.input ?? '').resume()

    const inner = new InnerKeeper(options, near, child, command.warden)
    try {
      const restrictions = await inner.#keeper.ask({ kind: ORDER.hello })
      sandbox?.started(restrictions)
      await sandbox?.attach(inner)
      return inner
    } catch (error) {
      await inner.end()
      throw sandbox && complaint ? sandbox.failed(complaint.trim()) : error
    }
  }

  private constructor(options: InnerOptions, socket: number, child: Child, root: number) {
    this.root = root
    this.ended = child.ended
    this.#options = options
    this.#process = child
    this.retired = this.#retired.promise
    const { system, patienceMs } = options
    this.#keeper = new Keeper(system, socket, { patienceMs, onSilence: () => void this.end() })
    void child.exited.then(() => this.end())
    void child.ended.then(() => this.#keeper.settle())
  }

  get isBusy(): boolean {
    return this.#running > 0
  }

  spawn(order: SpawnOrder): Promise<Child> {
    return this.#options.sandbox?.holdChanges(order, () => this.#spawn(order)) ?? this.#spawn(order)
  }

  async #spawn(order: SpawnOrder): Promise<Child> {
    this.#count(1)
    try {
      const { system, sandbox } = this.#options
      const start = async (): Promise<{ child: Child; warden: number }> => {
        const { child, command } = await startChild(system, this.#keeper, order, sandbox?.wrapper)
        return { child, warden: command.warden }
      }
      const child = sandbox?.supervise ? await sandbox.supervise(order, start) : (await start()).child
      void child.ended.then(() => this.#count(-1))
      return child
    } catch (error) {
      this.#count(-1)
      throw error
    }
  }

  async connect(port: number): Promise<Socket> {
    return new Socket({ fd: await this.connected(port), readable: true, writable: true })
  }

  connected(port: number): Promise<number> {
    return this.#keeper.fetch(ORDER.connect, port)
  }

  socket(kind: SocketKind): Promise<number> {
    return this.#keeper.fetch(ORDER.socket, SOCKET[kind])
  }

  wardenHolding(inode: number): Promise<number> {
    return this.#keeper.ask({ kind: ORDER.holder, value: inode })
  }

  /** A descriptor for its view of the file system. */
  namespace(): Promise<number> {
    return this.#keeper.fetch(ORDER.namespace)
  }

  /** No order sent from now on can start anything. */
  async end(why = new Failure('unavailable', "The command's keeper has ended. Try again.")): Promise<void> {
    clearTimeout(this.#idleTimer)
    this.#keeper.refuse(why)
    this.#retired.resolve()
    // The outer keeper does the killing, since this one may be frozen.
    await this.#process.kill()
    this.#keeper.hangUp(why)
  }

  #count(change: number): void {
    this.#running += change
    this.#options.sandbox?.setBusy(this.isBusy)
    this.#idleTimer.refresh()
  }

  #endIfIdle(): void {
    if (!this.isBusy) void this.end()
  }
}
