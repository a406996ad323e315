// Puts every sandbox under its owner's limits, so that a runaway harms only itself.
import { totalmem } from 'node:os'
import { Signal } from '../../lib/signal.ts'
import { defaultLimits, type LimitName, type Limits, MB, type Use } from '../../model/limits.ts'
import { storeFolder } from '../confinement/stores.ts'
import type { Health } from '../health/health.ts'
import type { Paths } from '../host/paths.ts'
import type { BuildSandbox, RunningSandbox, Sandbox } from '../processes/sandbox.ts'
import { Cgroup, inCgroup } from './cgroups.ts'
import { isCleaning } from './cleaning.ts'
import { type LimitedCommand, memoryOf, tasksOf } from './limited-command.ts'
import { canCapTasks, limitsCheck, type Mechanism } from './mechanism.ts'
import { noteFromOutput } from './messages.ts'
import { Meter, sum } from './meter.ts'
import { OwnerUse } from './owner-use.ts'
import { Schedule } from './schedule.ts'
import { StoreUse } from './store-use.ts'

/**
 * The kernel's cap is this much above the limit. The keepers fit in it, and a command that reaches the cap
 * is over the limit, so that it is stopped and does not hold its owner's last process for good.
 */
const SPARE_TASKS = 16

export interface LimitMet {
  owner: string
  limit: LimitName
  /** The labels of the commands that were stopped for it. */
  stopped: string[]
}

interface Owner {
  use: OwnerUse
  /** Null for a sandbox that is still starting. */
  sandboxes: Map<Sandbox, RunningSandbox | null>
}

interface Parts {
  paths: Paths
  health: Health
  limitsOf(owner: string): Limits
}

export class Limiter {
  readonly met = new Signal<LimitMet>()
  readonly defaults: Limits
  readonly limitsOf: Parts['limitsOf']
  readonly #paths: Paths
  readonly #health: Health
  readonly #cgroupParent: string | null
  readonly #meter: Meter
  readonly #schedule: Schedule
  readonly #owners = new Map<string, Owner>()

  constructor({ paths, health, limitsOf }: Parts, cgroupParent: string | null) {
    this.limitsOf = limitsOf
    this.#paths = paths
    this.#health = health
    this.#cgroupParent = cgroupParent
    this.defaults = defaultLimits(paths.platform, totalmem())
    this.#meter = new Meter(paths.native)
    this.#schedule = new Schedule(this.#meter, () => [...this.#owners.values()].map(({ use }) => use))
  }

  limiting(build: BuildSandbox): BuildSandbox {
    return async (owner, confinement) => this.#limit(owner, await build(owner, confinement))
  }

  /** Brings the sandboxes that are running up to date with `limitsOf`. */
  async applyChanges(): Promise<void> {
    const changes = [...this.#owners].flatMap(([id, { use, sandboxes }]) => {
      if (sandboxes.size > 0) this.#limitCgroup(id, use)
      return [...sandboxes].map(([sandbox, running]) => running && this.#limitMounts(id, sandbox, running))
    })
    // One that fails has ended meanwhile, and the next is built with the new limits.
    await Promise.allSettled(changes)
    await Promise.all([...this.#owners.values()].map(({ use }) => use.walkStore()))
    this.#schedule.wake()
  }

  /** @param mustWalk Whether to measure a store whose size is known from earlier. */
  async useOf(id: string, mustWalk: boolean): Promise<Use> {
    const { use, sandboxes } = this.#ownerOf(id)
    if (mustWalk || !use.store.isKnown) await use.walkStore()
    const roots = [...sandboxes.values()].flatMap((running) => running?.root ?? [])
    const inMemory = this.#paths.platform === 'linux' ? await this.#meter.sharedMemoryBytes(roots) : 0
    return {
      memoryBytes: sum([...use.commands].map(memoryOf)),
      processes: sum([...use.commands].map(tasksOf)),
      storeBytes: use.store.bytes,
      memoryFilesBytes: inMemory,
    }
  }

  markEmptied(id: string): void {
    this.#owners.get(id)?.use.store.markEmptied()
  }

  #limit(id: string, sandbox: Sandbox): Sandbox {
    const { platform } = this.#paths
    const { use, sandboxes } = this.#ownerOf(id)
    sandboxes.set(sandbox, null)
    const membersFile = this.#limitCgroup(id, use) ? use.cgroup?.membersFile : undefined
    const { processes: cappedAt } = this.limitsOf(id)
    let mechanism: Mechanism = 'measuring'
    let root = 0
    let isBusy = false

    return {
      ...sandbox,
      argv: membersFile ? inCgroup(membersFile, sandbox.argv) : sandbox.argv,
      attach: async (running) => {
        root = running.root
        await sandbox.attach(running)
        sandboxes.set(sandbox, running)
        await this.#limitMounts(id, sandbox, running)
        mechanism = await this.#capTasks(root, membersFile ? use.cgroup : null, cappedAt)
        this.#health.report(limitsCheck(platform, mechanism))
      },
      // No process can raise an rlimit again, so a changed limit needs a new sandbox. That can wait for its jobs.
      isOutdated: () =>
        sandbox.isOutdated() ||
        (mechanism === 'rlimit' && this.limitsOf(id).processes !== cappedAt && !isBusy),
      supervise: async (order, start) => {
        const cleans = isCleaning(order)
        const note = use.store.over && !cleans ? await use.admit() : null
        const { child, warden } = await start()
        const command: LimitedCommand = {
          ...{ child, root, warden, note, label: order.label, isCleaning: cleans },
          // Starting counts as work: processor time is counted in ticks, so a quick write can look like sleep.
          ...{ processes: [], wasActive: true, stoppedBy: null },
        }
        use.add(command)
        this.#schedule.wake()
        void child.ended.then(() => this.#schedule.wake())
        const limitNote = (output: string): string | null =>
          command.note ??
          (platform === 'linux' ? noteFromOutput(output, this.limitsOf(id), mechanism === 'rlimit') : null)
        return { ...child, limitNote, stoppedByLimit: () => command.stoppedBy }
      },
      setBusy: (isNowBusy) => {
        isBusy = isNowBusy
        sandbox.setBusy(isBusy)
      },
      close: () => {
        const ended = sandboxes.get(sandbox)?.ended ?? Promise.resolve()
        sandboxes.delete(sandbox)
        sandbox.close()
        void ended.then(() => {
          if (sandboxes.size > 0) return
          use.cgroup?.remove()
          // A new sandbox must not give a store that is over its limit a fresh start.
          if (!use.store.over && this.#owners.get(id)?.use === use) this.#owners.delete(id)
        })
      },
    }
  }

  #ownerOf(id: string): Owner {
    const owner = this.#owners.get(id) ?? {
      sandboxes: new Map(),
      use: new OwnerUse({
        meter: this.#meter,
        store: new StoreUse(storeFolder(this.#paths, id), this.#meter),
        cgroup: this.#cgroupParent === null ? null : new Cgroup(this.#cgroupParent),
        limits: () => this.limitsOf(id),
        onMet: (limit, stopped) => this.met.emit({ owner: id, limit, stopped }),
      }),
    }
    this.#owners.set(id, owner)
    return owner
  }

  /** Tells whether the owner has a cgroup with its limits. */
  #limitCgroup(id: string, { cgroup }: OwnerUse): boolean {
    const { memoryMb, processes } = this.limitsOf(id)
    try {
      cgroup?.limit(memoryMb * MB, processes + SPARE_TASKS)
      return cgroup !== null
    } catch {
      // The other mechanisms take over, and the health check names the one in force.
      return false
    }
  }

  async #limitMounts(id: string, sandbox: Sandbox, running: RunningSandbox): Promise<void> {
    await sandbox.limitMemoryFiles?.(running, this.limitsOf(id).memoryFilesMb * MB)
  }

  /** For a sandbox that has no command yet. Gives what is then in force. */
  async #capTasks(root: number, cgroup: Cgroup | null, limit: number): Promise<Mechanism> {
    if (!cgroup && !canCapTasks(this.#paths.platform)) return 'measuring'
    const pids = (await this.#meter.processes([root])).map(({ pid }) => pid)
    if (pids.some((pid) => cgroup?.has(pid))) return 'cgroups'
    if (!canCapTasks(this.#paths.platform)) return 'measuring'
    // Set from outside once the sandbox stands. Set before, it would count the user's other processes too.
    return pids.every((pid) => this.#meter.capTasks(pid, limit + SPARE_TASKS)) ? 'rlimit' : 'measuring'
  }
}
