// Processes, on the keepers: one outer, and an inner one for each owner and confinement.

import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { connect, type Socket } from 'node:net'
import { type Descriptors, loadDescriptors } from '../../lib/descriptors.ts'
import { logged } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import type { Confinement } from '../../model/confinement.ts'
import { Failure } from '../../model/failure.ts'
import type { StopReport } from '../../model/process.ts'
import { type Captured, type CaptureOptions, capture } from './capture.ts'
import type { Environment, Variables } from './environment.ts'
import { InnerKeepers } from './inner-keepers.ts'
import { disabledFailure } from './keeper.ts'
import { OuterKeeper, type OuterOptions } from './outer-keeper.ts'
import { APP_OWNER, type Child, type Processes, type SpawnOrder } from './processes.ts'
import type { BuildSandbox } from './sandbox.ts'
import type { WritePeriods } from './write-periods.ts'
import type { Writers } from './writers.ts'

const MOST_LABELS = 20

export interface KeepersOptions extends Omit<OuterOptions, 'system'> {
  environment: Environment
  buildSandbox: BuildSandbox
  writePeriods: WritePeriods
  writers: Writers
  /** May throw, which keeps the process from starting. */
  beforeUnconfined(): void
}

export class Keepers implements Processes {
  readonly sandboxEnded = new Signal<string>()
  readonly #options: KeepersOptions
  readonly #inner: InnerKeepers
  /** The latest of each owner's unconfined commands since it was last stopped. */
  readonly #unconfined = new Map<string, string[]>()
  #system: Descriptors | null = null
  #outer: OuterKeeper | null = null
  #closed: Failure | null = null

  constructor(options: KeepersOptions) {
    this.#options = options
    this.#inner = new InnerKeepers({ ...options, reach: () => this.#reach(), ended: this.sandboxEnded })
  }

  async spawn(order: SpawnOrder): Promise<Child> {
    const { owner, confinement, label } = order
    const { environment, paths } = this.#options
    if (this.#closed) throw this.#closed
    if (!order.argv[0]) throw new Failure('invalid_input', 'There is no program to run.')
    if (owner === APP_OWNER && !confinement)
      return this.spawnBare({ ...order, env: { ...(await environment.forHelper()), ...order.env } })
    if (owner !== APP_OWNER && existsSync(paths.latch)) throw disabledFailure()
    if (!confinement) this.#options.beforeUnconfined()

    const [{ keeper, sandbox }, env] = await Promise.all([
      this.#inner.ready(owner, confinement, order.cwd),
      confinement?.bare ? environment.base() : environment.forChild(confinement !== null),
    ])
    const provided = await sandbox?.envOfCommand?.()
    const [input] = order.stdio
    if (order.terminal && typeof input === 'number')
      await sandbox?.nameTerminal(input).catch(logged('Naming a terminal'))
    // A stop that comes during this wait has ended the keeper, which then starts nothing.
    const written = foldersWrittenBy(order)
    const writer = order.writes && { ...order.writes, owner, paths: confinement && written }
    const endWriting = writer && (await this.#options.writers.begin(writer))
    const endPeriod = this.#options.writePeriods.begin(owner, written)
    const end = (): void => {
      endPeriod()
      void endWriting?.()
    }
    const spawning = keeper.spawn({ ...order, env: { ...env, ...sandbox?.env, ...provided, ...order.env } })
    spawning.then(({ ended }) => ended).then(end, end)
    const child = await spawning
    if (!confinement) {
      const others = (this.#unconfined.get(owner) ?? []).filter((other) => other !== label)
      this.#unconfined.set(owner, [...others, label].slice(-MOST_LABELS))
    }
    return confinement ? child : { ...child, ...this.#doubtAboutUnconfined() }
  }

  /** Starts a helper with the order's environment alone, which is how the base environment is found. */
  async spawnBare(order: SpawnOrder): Promise<Child> {
    return (await this.#reach().outer.start({ ...order, owner: APP_OWNER })).child
  }

  capture(argv: readonly string[], options: CaptureOptions): Promise<Captured> {
    return capture((order) => this.spawn(order), argv, options)
  }

  async connectInside(owner: string, confinement: Confinement | null, port: number): Promise<Socket> {
    assertPort(port)
    const hasOwnLoopback = confinement?.network === 'hosts' && this.#options.paths.platform === 'linux'
    if (hasOwnLoopback || confinement?.network === 'off')
      return (await this.#inner.ready(owner, confinement)).keeper.connect(port)
    const to = async (host: string): Promise<Socket> => {
      const socket = connect(port, host)
      await once(socket, 'connect')
      return socket
    }
    return to('127.0.0.1').catch((error) => to('::1').catch(() => Promise.reject(error)))
  }

  ownerOf(pid: number): string | null {
    return this.#outer?.ownerOf(pid) ?? null
  }

  stopOwner(owner: string): Promise<StopReport> {
    return this.#stop(owner, new Failure('denied', "The user has stopped this client's processes."))
  }

  stopAll(): Promise<StopReport> {
    return this.#stop(undefined, disabledFailure())
  }

  /** Ends the sandboxes that `isOutdated` picks, and gives the owners that had a command running. */
  endSandboxes(isOutdated: (confinement: Confinement, owner: string) => boolean): string[] {
    const why = new Failure('denied', 'The allowed folders have changed. Try again.')
    return this.#inner.end(
      (owner, confinement) => confinement !== null && isOutdated(confinement, owner),
      why,
    )
  }

  hasUnconfined(): boolean {
    return this.#inner.hasUnconfined()
  }

  environment(): Promise<Variables> {
    return this.#options.environment.forChild(true)
  }

  userVariables(names: readonly string[]): Promise<Variables> {
    return this.#options.environment.valuesOf(names)
  }

  companyNetwork(): Promise<Variables> {
    return this.#options.environment.companyNetwork()
  }

  async close(reason = quitting()): Promise<void> {
    this.#closed = reason
    await this.#stop(undefined, reason)
    await this.#outer?.close()
    await this.#inner.settled()
  }

  async #stop(owner: string | undefined, why: Failure): Promise<StopReport> {
    const isMeant = (other: string): boolean => (owner ?? other) === other
    const owners = [...this.#unconfined.keys()].filter(isMeant)
    const unconfined = [...new Set(owners.flatMap((each) => this.#unconfined.get(each) ?? []))]
    for (const each of owners) this.#unconfined.delete(each)
    this.#inner.end(isMeant, why)
    const doubt = unconfined.length > 0 && this.#doubtAboutUnconfined()
    return { stopped: 0, survivors: [], unconfined, ...doubt, ...(await this.#outer?.stop(owner)) }
  }

  /** Without a subreaper only a Seatbelt profile marks a process for good, and an unconfined one has none. */
  #doubtAboutUnconfined(): Pick<StopReport, 'unverified'> {
    if (this.#options.paths.platform !== 'darwin') return {}
    return { unverified: 'macOS cannot follow a process that an unconfined command has detached.' }
  }

  #reach(): { system: Descriptors; outer: OuterKeeper } {
    if (this.#closed) throw this.#closed
    this.#system ??= loadDescriptors(this.#options.paths.native)
    this.#outer ??= new OuterKeeper({
      ...this.#options,
      system: this.#system,
      onLost: (cause) => {
        this.#outer = null
        this.#inner.end(() => true, new Failure('unavailable', "Drawbridge's keeper ended. Try again."))
        this.#options.onLost(cause)
      },
    })
    return { system: this.#system, outer: this.#outer }
  }
}

function quitting(): Failure {
  return new Failure('unavailable', 'Drawbridge is quitting.')
}

function assertPort(port: number): void {
  if (!Number.isInteger(port) || port < 1 || port > 65535)
    throw new Failure('invalid_input', `${port} is not a port: give a number from 1 to 65535.`)
}

/** An unconfined process can write anywhere, but counting that would flag every file on the machine. */
function foldersWrittenBy({ confinement, cwd }: SpawnOrder): string[] {
  return confinement?.folders.filter(({ access }) => access === 'write').map(({ path }) => path) ?? [cwd]
}
