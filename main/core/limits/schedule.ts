// When sandboxes are measured: often while a command works, seldom while all sleep, and never while none runs.

import pLimit from 'p-limit'
import { logged } from '../../lib/diagnostics.ts'
import { MB } from '../../model/limits.ts'
import type { Meter } from './meter.ts'
import type { OwnerUse } from './owner-use.ts'

const WORKING_MS = 250
const SLEEPING_MS = 2000
/** A fast disk takes this much between two ordinary checks, so a store with less room is checked sooner. */
const LITTLE_ROOM = 500 * MB
const LITTLE_ROOM_MS = 50
/** On a machine with very many processes, the checks still take no more than a fifth of a core. */
const REST_FOR_EACH_CHECK = 4

export class Schedule {
  readonly #meter: Meter
  readonly #owners: () => OwnerUse[]
  #timer: NodeJS.Timeout | undefined
  #dueAt = Number.POSITIVE_INFINITY
  #delayMs = WORKING_MS
  readonly #checks = pLimit(1)

  constructor(meter: Meter, owners: () => OwnerUse[]) {
    this.#meter = meter
    this.#owners = owners
  }

  /** A command has started or ended. This costs it nothing, since the check comes later. */
  wake(): void {
    this.#delayMs = WORKING_MS
    this.#checkIn(WORKING_MS)
  }

  checkNow(): Promise<void> {
    return this.#checks(() => this.#check()).catch(logged('Checking the limits'))
  }

  #checkIn(ms: number): void {
    if (performance.now() + ms >= this.#dueAt) return
    this.#dueAt = performance.now() + ms
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => {
      this.#dueAt = Number.POSITIVE_INFINITY
      void this.checkNow()
    }, ms).unref()
  }

  #busyOwners(): OwnerUse[] {
    return this.#owners().filter((owner) => owner.commands.size > 0 || owner.needsLastCheck)
  }

  async #check(): Promise<void> {
    const startedAt = performance.now()
    const busy = this.#busyOwners().map((owner) => ({ owner, commands: [...owner.commands] }))
    let working: OwnerUse[] = []
    try {
      const processes = await this.#meter.processes(busy.flatMap(({ owner }) => owner.roots))
      const haveRun = await Promise.all(busy.map(({ owner, commands }) => owner.check(commands, processes)))
      working = busy.filter((_, index) => haveRun[index]).map(({ owner }) => owner)
    } finally {
      this.#delayMs = working.length > 0 ? WORKING_MS : Math.min(SLEEPING_MS, this.#delayMs * 1.5)
      const hasLittleRoom = working.some(({ store }) => store.headroom < LITTLE_ROOM)
      const rest = Math.min(SLEEPING_MS, (performance.now() - startedAt) * REST_FOR_EACH_CHECK)
      if (this.#busyOwners().length > 0)
        this.#checkIn(Math.max(rest, hasLittleRoom ? LITTLE_ROOM_MS : this.#delayMs))
    }
  }
}
