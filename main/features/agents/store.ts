// Keeps the runs and their transcripts across restarts.

import { readFileSync, rmSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { makePrivateFolder } from '../../core/host/paths.ts'
import type { SealedFile } from '../../core/keychain/seals.ts'
import type { Needs } from '../../core/needs.ts'
import { logError, logged } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import { writeWhole } from '../../lib/storage/write-whole.ts'
import { errnoOf } from '../../model/failure.ts'
import { type Entry, entrySchema, type RunRecord, recordSchema } from '../../model/run.ts'
import { Run, type RunCore } from './run.ts'
import { folderOfRun } from './run-folder.ts'

const MOST_ENDED = 30
const SAVE_AFTER_MS = 2000
const transcriptSchema = z.object({ version: z.literal(1), entries: z.array(entrySchema) })

export class RunStore {
  readonly changed = new Signal()
  readonly #core: RunCore
  readonly #file: SealedFile<RunRecord[]>
  readonly #runs = new Map<string, Run>()
  readonly #unsaved = new Set<Run>()
  /** Transcripts that are damaged or of a later version, and are left as they are. */
  readonly #unreadable = new Set<string>()
  #saved = '[]'

  constructor(core: RunCore & Needs<'seals'>) {
    this.#core = core
    this.#file = core.seals.open({ file: 'runs.json', version: 1, schema: z.array(recordSchema) })
    for (const record of this.#file.load().value ?? []) this.#hold(record)
  }

  get(id: string): Run | undefined {
    return this.#runs.get(id)
  }

  /** Oldest first. */
  list(): Run[] {
    return [...this.#runs.values()]
  }

  add(record: RunRecord): Run {
    const ended = this.list().filter(({ isLive, record }) => !isLive && record.setup.kind === 'confined')
    for (const oldest of ended.slice(0, -MOST_ENDED)) this.remove(oldest)
    return this.#hold(record)
  }

  /** Its worktree and its branch stay. */
  remove(run: Run): void {
    this.#runs.delete(run.id)
    this.#unsaved.delete(run)
    rmSync(this.#transcriptFile(run.id), { force: true })
    rm(folderOfRun(this.#core.paths, run.id), { recursive: true, force: true }).catch(
      logged('Removing a run’s folder'),
    )
    this.save()
    this.changed.emit()
  }

  save(): void {
    const records = this.list().map(({ record }) => record)
    if (JSON.stringify(records) !== this.#saved) this.#file.saveOrWarn(records)
    this.#saved = JSON.stringify(records)
    for (const { id, transcript } of this.#unsaved) {
      const text = JSON.stringify({ version: 1, entries: transcript.since(0) })
      if (this.#unreadable.has(id)) continue
      try {
        makePrivateFolder(dirname(this.#transcriptFile(id)))
        writeWhole(this.#transcriptFile(id), text, { mode: 0o600, fsync: false })
      } catch (error) {
        logError('Saving a run', error)
      }
    }
    this.#unsaved.clear()
  }

  #hold(record: RunRecord): Run {
    const run = new Run(this.#core, record, () => this.#readTranscript(record.id))
    this.#runs.set(run.id, run)
    run.changed.on(() => {
      if (!this.#runs.has(run.id)) return
      if (this.#unsaved.size === 0) setTimeout(() => this.save(), SAVE_AFTER_MS).unref()
      this.#unsaved.add(run)
      this.changed.emit()
    })
    return run
  }

  #readTranscript(id: string): Entry[] {
    try {
      return transcriptSchema.parse(JSON.parse(readFileSync(this.#transcriptFile(id), 'utf8'))).entries
    } catch (error) {
      if (errnoOf(error) === 'ENOENT') return []
      this.#unreadable.add(id)
      const text =
        'The earlier transcript is damaged or from a later release. It is kept, and this one is not saved.'
      return [{ key: 'unreadable', kind: 'warning', text, at: Date.now(), order: 1, revision: 1 }]
    }
  }

  #transcriptFile(id: string): string {
    return join(this.#core.paths.data, 'transcripts', `${id}.json`)
  }
}
