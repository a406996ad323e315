// The outer keeper, and the branches below it: the app's helpers and the inner keepers.

// biome-ignore lint/style/noRestrictedImports: the one process that no keeper can start
import { type ChildProcess, spawn } from 'node:child_process'
import { closeSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { type Descriptors, orFail, type Pair } from '../../lib/descriptors.ts'
import { logged } from '../../lib/diagnostics.ts'
import { Failure } from '../../model/failure.ts'
import type { StopReport } from '../../model/process.ts'
import type { Paths } from '../host/paths.ts'
import { startChild } from './child.ts'
import { settlesWithin } from './deadline.ts'
import { type Command, Keeper } from './keeper.ts'
import type { Child, SpawnOrder } from './processes.ts'
import { ORDER } from './wire.ts'

/** Owns a process that is Drawbridge's but has lost its warden, for the moment until it is killed. */
export const NO_OWNER = 'stray'
const STOP_PATIENCE_MS = 3000
const LOOK_AGAIN_MS = 10
const MOST_ANCESTORS = 4096

export interface OuterOptions {
  paths: Paths
  system: Descriptors
  patienceMs: number
  /** It has died or frozen, and what it kept is being killed. */
  onLost(cause: string): void
}

export class OuterKeeper {
  readonly #options: OuterOptions
  readonly #process: ChildProcess
  readonly #keeper: Keeper
  readonly #gone: Promise<void>
  /** By the warden's pid. */
  readonly #branches = new Map<number, { owner: string; command: Command; isCounted: boolean }>()
  #killedForLatch = 0
  #isClosed = false

  constructor(options: OuterOptions) {
    const { paths, system, patienceMs } = options
    this.#options = options
    const [near, far] = orFail<Pair>(system.socketPair())
    // Detached, so that Ctrl-C or Ctrl-Z in the app's terminal reaches main alone.
    this.#process = spawn(join(paths.native, 'keeper'), [], {
      argv0: 'drawbridge-keeper',
      cwd: '/',
      env: {},
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', far],
    })
    closeSync(far)
    this.#keeper = new Keeper(system, near, { patienceMs, onSilence: () => this.#process.kill('SIGKILL') })
    this.#gone = new Promise<string>((resolve) => {
      this.#process.once('error', (error) => resolve(error.message))
      this.#process.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`))
    }).then((cause) => this.#handleExit(cause))
    this.#keeper
      .ask({ kind: ORDER.watch, folder: dirname(paths.latch), argv: [paths.latch] })
      .catch(logged('Watching the latch'))
  }

  async start(order: Omit<SpawnOrder, 'confinement' | 'label'>): Promise<{ child: Child; command: Command }> {
    const started = await startChild(this.#options.system, this.#keeper, order)
    const branch = { owner: order.owner, command: started.command, isCounted: false }
    this.#branches.set(branch.command.warden, branch)
    void branch.command.ended.then(({ count, isForLatch }) => {
      this.#branches.delete(branch.command.warden)
      if (isForLatch && !branch.isCounted) this.#killedForLatch += count
    })
    return started
  }

  ownerOf(pid: number): string | null {
    for (let at = pid, steps = 0; at > 1 && steps < MOST_ANCESTORS; steps++) {
      const branch = this.#branches.get(at)
      if (branch) return branch.owner
      if (at === this.#process.pid) return NO_OWNER
      at = this.#options.system.parentOf(at)
    }
    return null
  }

  /** Stops one owner's branches, or all. All includes what the keeper has already killed for the latch. */
  async stop(owner?: string): Promise<Omit<StopReport, 'unconfined'>> {
    const branches = [...this.#branches.values()].filter((branch) => (owner ?? branch.owner) === branch.owner)
    let stopped = 0
    if (owner === undefined) [stopped, this.#killedForLatch] = [this.#killedForLatch, 0]
    this.#process.kill('SIGCONT')
    const endings = branches.map(async (branch) => {
      const isCounted = branch.isCounted
      branch.isCounted = true
      branch.command.kill()
      const { count } = await branch.command.ended
      if (!isCounted) stopped += count
    })
    await settlesWithin(STOP_PATIENCE_MS, Promise.all(endings))
    // A warden ends only when the kernel has no child left for it, so any survivor is below one that has not.
    const findings = branches
      .filter(({ command }) => this.#branches.has(command.warden))
      .map(({ command }) => this.#options.system.descendantsOf(command.warden))
    const survivors = findings.flatMap((found) => (typeof found === 'number' ? [] : found))
    if (findings.some((found) => typeof found === 'number'))
      return { stopped, survivors, unverified: 'The process table could not be read.' }
    if (findings.some(isNone))
      return { stopped, survivors, unverified: 'The keeper did not confirm that every process has ended.' }
    return { stopped, survivors }
  }

  async close(): Promise<void> {
    this.#isClosed = true
    this.#keeper.hangUp(new Failure('unavailable', 'Drawbridge is quitting.'))
    this.#process.kill('SIGCONT')
    if (!(await settlesWithin(STOP_PATIENCE_MS, this.#gone))) this.#process.kill('SIGKILL')
  }

  async #handleExit(cause: string): Promise<void> {
    this.#keeper.hangUp(new Failure('unavailable', `Drawbridge's keeper ended (${cause}). Try again.`))
    if (!this.#isClosed) this.#options.onLost(cause)
    // Each warden has seen the keeper go, and is killing what is below it. Nobody reports that, so look.
    const giveUpAt = performance.now() + 2 * STOP_PATIENCE_MS
    for (const warden of this.#branches.keys())
      while (!isNone(this.#options.system.descendantsOf(warden)) && performance.now() < giveUpAt)
        await setTimeout(LOOK_AGAIN_MS)
    this.#keeper.settle()
  }
}

function isNone(found: ReturnType<Descriptors['descendantsOf']>): boolean {
  return typeof found !== 'number' && found.length === 0
}
