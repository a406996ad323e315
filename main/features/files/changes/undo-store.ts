// The folder of packs. A pack is in pending/ while its change is being made, so one found there at
// start marks a change that a crash interrupted.

import { existsSync, openSync, readdirSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { makePrivateFolder } from '../../../core/host/paths.ts'
import type { Clock } from '../../../lib/clock/steady-clock.ts'
import { logged } from '../../../lib/diagnostics.ts'
import { TimeSlicer } from '../../../lib/disk/bytes.ts'
import { errnoOf, Failure } from '../../../model/failure.ts'
import { CHANGE_VERSION } from './change.ts'
import { ChangeFile, cannotKeep } from './pack.ts'

export interface StoreLimits {
  bytes: number
  count: number
  ageMs: number
}

const LIMITS: StoreLimits = { bytes: 1024 ** 3, count: 10_000, ageMs: 7 * 24 * 3600_000 }
const ID = /^chg_[0-9a-f]+$/

export function unknownChange(id: string): Failure {
  return new Failure(
    'not_found',
    `There is no change ${id.slice(0, 64)}. Changes are kept for 7 days, or less when the undo store is full.`,
  )
}

export class UndoStore {
  readonly #folder: string
  readonly #pending: string
  readonly #clock: Clock
  readonly #limits: StoreLimits
  /** Oldest first. */
  readonly #kept = new Map<string, { size: number; at: number }>()
  #bytes = 0

  constructor(dataFolder: string, clock: Clock, limits: Partial<StoreLimits> = {}) {
    // Each version has its own folder, so that pruning never removes a later version's changes.
    this.#folder = join(dataFolder, 'undo', `v${CHANGE_VERSION}`)
    this.#pending = join(this.#folder, 'pending')
    this.#clock = clock
    this.#limits = { ...LIMITS, ...limits }
  }

  /** Takes stock of what earlier runs left, and prunes it. Call it before anything is added. */
  async load(): Promise<void> {
    const pace = new TimeSlicer()
    const found = []
    for (const id of idsIn(this.#folder)) {
      const { size, mtimeMs } = statSync(join(this.#folder, id))
      found.push({ id, size, at: mtimeMs })
      await pace.step()
    }
    for (const { id, size, at } of found.sort((a, b) => a.at - b.at)) this.#count(id, size, at)
    this.#prune()
  }

  begin(id: string): ChangeFile {
    try {
      if (!existsSync(this.#pending))
        for (const folder of [join(this.#folder, '..'), this.#folder, this.#pending])
          makePrivateFolder(folder)
      return new ChangeFile(openSync(join(this.#pending, id), 'wx+', 0o600))
    } catch (error) {
      throw cannotKeep(error)
    }
  }

  finish(id: string): void {
    const file = join(this.#folder, id)
    const at = new Date(this.#clock.latest())
    try {
      utimesSync(join(this.#pending, id), at, at)
      renameSync(join(this.#pending, id), file)
    } catch (error) {
      throw cannotKeep(error)
    }
    this.#count(id, statSync(file).size, at.getTime())
    this.#prune()
  }

  abandon(id: string): void {
    rmSync(join(this.#pending, id), { force: true })
  }

  interrupted(): string[] {
    return idsIn(this.#pending)
  }

  openInterrupted(id: string): ChangeFile {
    return new ChangeFile(openSync(join(this.#pending, id), 'r'))
  }

  open(id: string): ChangeFile {
    this.#prune()
    if (!this.#kept.has(id)) throw unknownChange(id)
    try {
      return new ChangeFile(openSync(join(this.#folder, id), 'r'))
    } catch (error) {
      throw errnoOf(error) === 'ENOENT' ? unknownChange(id) : error
    }
  }

  #count(id: string, size: number, at: number): void {
    this.#kept.set(id, { size, at })
    this.#bytes += size
  }

  #prune(): void {
    const { bytes, count, ageMs } = this.#limits
    const now = this.#clock.earliest()
    for (const [id, { size, at }] of this.#kept) {
      if (this.#bytes <= bytes && this.#kept.size <= count && now - at <= ageMs) return
      this.#kept.delete(id)
      this.#bytes -= size
      rm(join(this.#folder, id), { force: true }).catch(logged('Removing an undo record'))
    }
  }
}

function idsIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).filter((name) => ID.test(name)) : []
}
