// Keeps one inner keeper warm for each owner and confinement.

import { doNothing } from '../../lib/diagnostics.ts'
import type { Signal } from '../../lib/signal.ts'
import type { Confinement } from '../../model/confinement.ts'
import type { Failure } from '../../model/failure.ts'
import { InnerKeeper, type InnerOptions } from './inner-keeper.ts'
import type { BuildSandbox, Sandbox } from './sandbox.ts'

export interface WarmKeeper {
  keeper: InnerKeeper
  sandbox: Sandbox | null
}

interface Slot {
  key: string
  owner: string
  confinement: Confinement | null
  keeper?: InnerKeeper
  /** Set when it is ended, which may be before it has started. */
  refusal?: Failure
}

export interface InnerKeepersOptions extends Pick<InnerOptions, 'paths' | 'patienceMs'> {
  buildSandbox: BuildSandbox
  reach(): Pick<InnerOptions, 'system' | 'outer'>
  ended: Signal<string>
}

export class InnerKeepers {
  readonly #options: InnerKeepersOptions
  readonly #slots = new Map<string, { slot: Slot; warm: Promise<WarmKeeper> }>()
  #starts = Promise.resolve()

  constructor(options: InnerKeepersOptions) {
    this.#options = options
  }

  /** With `cwd`, its protections are up to date for a command there. */
  async ready(owner: string, confinement: Confinement | null, cwd?: string): Promise<WarmKeeper> {
    const key = keyOf(owner, confinement)
    let entry = this.#slots.get(key)
    if (!entry) {
      const slot = { key, owner, confinement }
      entry = { slot, warm: this.#start(slot) }
      this.#slots.set(key, entry)
      this.#starts = Promise.allSettled([this.#starts, entry.warm]).then(doNothing)
    }
    const warm = await entry.warm
    if (cwd === undefined || !warm.sandbox) return warm
    await warm.sandbox.prepare(cwd)
    if (entry.slot.refusal || !warm.sandbox.isOutdated()) return warm
    this.#forget(entry.slot)
    void warm.keeper.end()
    return this.ready(owner, confinement, cwd)
  }

  /** From now on they start nothing. Gives the owners that had a command running. */
  end(isMeant: (owner: string, confinement: Confinement | null) => boolean, why: Failure): string[] {
    const slots = [...this.#slots.values()].map(({ slot }) => slot)
    const meant = slots.filter(({ owner, confinement }) => isMeant(owner, confinement))
    for (const slot of meant) {
      slot.refusal = why
      this.#forget(slot)
      void slot.keeper?.end(why)
    }
    return [...new Set(meant.filter(({ keeper }) => keeper?.isBusy).map(({ owner }) => owner))]
  }

  /** Resolves once none is half built. */
  settled(): Promise<void> {
    return this.#starts
  }

  hasUnconfined(): boolean {
    return [...this.#slots.values()].some(({ slot }) => !slot.confinement && (slot.keeper?.isBusy ?? true))
  }

  async #start(slot: Slot): Promise<WarmKeeper> {
    const { owner, confinement } = slot
    let sandbox: Sandbox | null = null
    try {
      sandbox = await (confinement && this.#options.buildSandbox(owner, confinement))
      if (slot.refusal) throw slot.refusal
      const keeper = await InnerKeeper.start({ ...this.#options, ...this.#options.reach(), owner, sandbox })
      slot.keeper = keeper
      if (slot.refusal) await keeper.end().then(() => Promise.reject(slot.refusal))
      void keeper.retired.then(() => {
        this.#forget(slot)
        sandbox?.close()
        if (sandbox) this.#options.ended.emit(owner)
      })
      return { keeper, sandbox }
    } catch (error) {
      this.#forget(slot)
      sandbox?.close()
      throw slot.refusal ?? error
    }
  }

  #forget(slot: Slot): void {
    if (this.#slots.get(slot.key)?.slot === slot) this.#slots.delete(slot.key)
  }
}

function keyOf(owner: string, confinement: Confinement | null): string {
  if (!confinement) return JSON.stringify([owner])
  const folders = confinement.folders
    .map(({ path, access, hide }) => JSON.stringify([path, access, hide]))
    .sort()
  const mounts = (confinement.mounts ?? []).map(({ source, target, access }) => [source, target, access])
  const network = [
    confinement.network,
    !!confinement.privatePorts,
    confinement.machinePorts,
    !!confinement.seesOwnersPorts,
    confinement.proxyPort,
  ]
  const sharing = [!!confinement.privateTmp, !!confinement.bare]
  return JSON.stringify([owner, network, sharing, folders, mounts, confinement.changeable])
}
