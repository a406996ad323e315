// Makes changes: one at a time for each path, all or nothing, and stored before any file is touched.

import { logError } from '../../../lib/diagnostics.ts'
import type { Addon } from '../../../lib/disk/addon.ts'
import { newId } from '../../../lib/ids.ts'
import { Failure, toFailure } from '../../../model/failure.ts'
import { CHANGE_VERSION, type Change, pathsOf, topsOf } from './change.ts'
import { ChangeDraft } from './draft.ts'
import { Locks } from './locks.ts'
import type { ChangeFile } from './pack.ts'
import { rollBack } from './roll-back.ts'
import type { UndoStore } from './undo-store.ts'
import { Writer } from './writer.ts'

export interface ChangeOrder {
  clientId: string | null
  /** Everything that the change may touch is at or below these. */
  paths: readonly string[]
  keepsInode(path: string): boolean
  signal?: AbortSignal
  /** Called while the paths are still held. */
  onMade?(change: Change, draft: ChangeDraft): void
}

export interface Interruption {
  id: string
  paths: string[]
  /** What could not be put back. */
  stuck: string[]
}

export class Changes {
  /** The changes that a crash had interrupted, once they have been taken back. */
  readonly recovered: Promise<Interruption[]>
  readonly #store: UndoStore
  readonly #addon: Addon
  readonly #locks = new Locks()
  // Reading the mask sets it for a moment, so that is done only once.
  readonly #umask = process.umask()

  constructor(store: UndoStore, addon: Addon) {
    this.#store = store
    this.#addon = addon
    this.recovered = this.#recover().catch((error) => {
      logError('Recovering changes', error)
      return []
    })
  }

  get newFileMode(): number {
    return 0o666 & ~this.#umask
  }

  async make(order: ChangeOrder, draw: (draft: ChangeDraft) => Promise<void>): Promise<Change> {
    await this.recovered
    return this.#locks.hold(order.paths, async () => {
      const id = newId('chg')
      using pack = this.#store.begin(id)
      const draft = new ChangeDraft(pack, this.#umask, order.signal)
      const change: Change = {
        version: CHANGE_VERSION,
        id,
        at: Date.now(),
        clientId: order.clientId,
        steps: draft.steps,
      }
      const parts = { id, pack, addon: this.#addon, keepsInode: order.keepsInode }
      const writer = new Writer(parts)
      try {
        await draw(draft)
        await pack.seal(change)
        await writer.take(draft.steps, draft.stamps, draft.pace)
        this.#store.finish(id)
      } catch (error) {
        const stuck = await rollBack(draft.steps, writer.begun, parts)
        if (stuck.length === 0) {
          this.#store.abandon(id)
          throw error
        }
        // The pack stays in pending/, so the next start tries again.
        const { code, message } = toFailure(error)
        throw new Failure(
          code,
          `${message} These were already changed and could not be put back: ${stuck.slice(0, 20).join(', ')}`,
        )
      }
      order.onMade?.(change, draft)
      return change
    })
  }

  async open(id: string): Promise<{ change: Change; pack: ChangeFile } & Disposable> {
    await this.recovered
    const pack = this.#store.open(id)
    try {
      const change = await pack.change()
      if (!change)
        throw new Failure('unavailable', `The stored change ${id} is damaged, and cannot be undone.`)
      return { change, pack, [Symbol.dispose]: () => pack[Symbol.dispose]() }
    } catch (error) {
      pack[Symbol.dispose]()
      throw error
    }
  }

  async #recover(): Promise<Interruption[]> {
    await this.#store.load()
    const interruptions: Interruption[] = []
    for (const id of this.#store.interrupted()) {
      using pack = this.#store.openInterrupted(id)
      const change = await pack.change()
      if (change) {
        const parts = { id, pack, addon: this.#addon, keepsInode: () => false }
        interruptions.push({
          id,
          paths: topsOf(pathsOf(change.steps)),
          stuck: await rollBack(change.steps, change.steps, parts),
        })
      }
      // What could not be put back still has its old content here.
      if (change && interruptions.at(-1)?.stuck.length) this.#store.finish(id)
      else this.#store.abandon(id)
    }
    return interruptions
  }
}
