// What one owner's commands use together, and which of them is stopped when that is too much.

import { stat } from 'node:fs/promises'
import { logged } from '../../lib/diagnostics.ts'
import { errnoOf, Failure } from '../../model/failure.ts'
import { type LimitName, type Limits, MB } from '../../model/limits.ts'
import type { Cgroup, Refusals } from './cgroups.ts'
import { CLEANING_RULE } from './cleaning.ts'
import { assignProcesses, type LimitedCommand, largestOver, memoryOf, tasksOf } from './limited-command.ts'
import { fullStoreNote, metNote, nameLimit, stoppedNote } from './messages.ts'
import { deletedBytes, type Meter, type ProcessUse } from './meter.ts'
import type { StoreUse } from './store-use.ts'

export interface OwnerParts {
  meter: Meter
  store: StoreUse
  cgroup: Cgroup | null
  limits(): Limits
  /** @param stopped The labels of the commands that were stopped for it. */
  onMet(limit: LimitName, stopped: string[]): void
}

export class OwnerUse {
  readonly store: StoreUse
  readonly cgroup: Cgroup | null
  readonly commands = new Set<LimitedCommand>()
  /** A command has ended since the last check, so its store needs one more. */
  needsLastCheck = false
  readonly #parts: OwnerParts
  #refusals: Refusals = { memory: 0, processes: 0 }
  #hasEndedSinceWalk = false
  #storeCheck: Promise<void> | null = null

  constructor(parts: OwnerParts) {
    this.#parts = parts
    this.store = parts.store
    this.cgroup = parts.cgroup
  }

  get roots(): number[] {
    return [...new Set(this.#running().map(({ root }) => root))]
  }

  /** For an owner whose store is over its limit. Gives the note for a new command, or refuses it. */
  async admit(): Promise<string | null> {
    await this.walkStore()
    const { over, bytes, hasGrownAgain } = this.store
    const note = over && fullStoreNote(over, this.#parts.limits(), bytes)
    if (hasGrownAgain) throw new Failure('too_large', `The command did not run. ${note} ${CLEANING_RULE}`)
    return note
  }

  add(command: LimitedCommand): void {
    this.commands.add(command)
    void command.child.exited.then(({ code }) => code !== 0 && this.#noteRefusals([command]))
    void command.child.ended.then(() => {
      this.commands.delete(command)
      command.processes = []
      this.needsLastCheck = true
      this.#hasEndedSinceWalk = true
    })
  }

  /** Stops what is over a limit, and tells whether a command has run since the last check. */
  async check(commands: readonly LimitedCommand[], processes: readonly ProcessUse[]): Promise<boolean> {
    const { meter, limits } = this.#parts
    const hasRun = assignProcesses(commands, processes)
    this.#noteRefusals([])
    // A walk under way may have passed what the last command wrote.
    this.needsLastCheck &&= this.#storeCheck !== null
    this.#checkStore(false).catch(logged('Measuring a store'))

    void this.#stop('processes', largestOver(limits().processes, this.#running(), tasksOf))
    const tooLarge = (): LimitedCommand[] => largestOver(limits().memoryMb * MB, this.#running(), memoryOf)
    // Forked workers share most of their memory, and the quick measurement counts it for each of them.
    if (tooLarge().length > 0) assignProcesses(this.#running(), await meter.processes(this.roots, true))
    void this.#stop('memory', tooLarge())
    return hasRun
  }

  /** Resolves when `store` is up to date. */
  async walkStore(): Promise<void> {
    await this.#storeCheck
    await this.#checkStore(true)
  }

  #checkStore(mustWalk: boolean): Promise<void> {
    this.#storeCheck ??= this.#stopIfStoreGrows(mustWalk)
      .catch((error) => {
        // The store is deleted when its client is unpaired.
        if (errnoOf(error) !== 'ENOENT') throw error
      })
      .finally(() => {
        this.#storeCheck = null
      })
    return this.#storeCheck
  }

  async #stopIfStoreGrows(mustWalk: boolean): Promise<void> {
    const { store } = this
    const wasActive = this.#hasEndedSinceWalk || this.#running().some((command) => command.wasActive)
    if (!mustWalk && !(await store.needsWalk(wasActive))) return

    const suspects = this.#running().filter(({ isCleaning }) => !isCleaning)
    const active = suspects.filter((command) => command.wasActive)
    // The kernel does not say who wrote. A command that slept did not, unless nothing else can have.
    const hasEnded = this.#hasEndedSinceWalk
    const writers = active.length > 0 || hasEnded ? active : suspects
    this.#hasEndedSinceWalk = false
    for (const command of this.commands) command.wasActive = false

    const { dev } = await stat(store.folder)
    const limitBytes = this.#parts.limits().storeMb * MB
    if (!(await store.walk(limitBytes, this.#deletedBytesOn(dev))) || !store.over) return
    if (writers.length === 0) {
      // Otherwise it was full before the app started.
      if (hasEnded) this.#parts.onMet(store.over, [])
      return
    }
    await this.#stop(store.over, writers)
    // They went on writing until they were stopped, which is no fault of the commands that remain.
    store.startOver()
    await store.walk(limitBytes, this.#deletedBytesOn(dev))
  }

  #deletedBytesOn(storeDevice: number): number {
    const processes = this.#running().flatMap((command) => command.processes)
    return deletedBytes(processes, ({ device }) => device === storeDevice)
  }

  async #stop(limit: LimitName, chosen: readonly LimitedCommand[]): Promise<void> {
    const commands = chosen.filter((command) => this.commands.has(command) && !command.stoppedBy)
    if (commands.length === 0) return
    for (const command of commands) {
      command.stoppedBy = nameLimit(limit, this.#parts.limits())
      command.note = stoppedNote(limit, this.#parts.limits())
    }
    const killed = Promise.all(commands.map(({ child }) => child.kill()))
    this.#parts.onMet(
      limit,
      commands.map(({ label }) => label),
    )
    await killed
  }

  /** Tells the running commands, and those that have just `failed`, of what the kernel has refused. */
  #noteRefusals(failed: readonly LimitedCommand[]): void {
    if (!this.cgroup) return
    const before = this.#refusals
    this.#refusals = this.cgroup.refusals()
    for (const limit of ['processes', 'memory'] as const) {
      if (this.#refusals[limit] <= before[limit]) continue
      for (const command of [...this.commands, ...failed])
        if (!command.stoppedBy) command.note = metNote(limit, this.#parts.limits())
      this.#parts.onMet(limit, [])
    }
  }

  #running(): LimitedCommand[] {
    return [...this.commands].filter(({ stoppedBy }) => !stoppedBy)
  }
}
