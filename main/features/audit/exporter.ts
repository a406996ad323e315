// Exports to a file of the user's choice, one at a time. The file appears only once it is whole.
import { rename, rm } from 'node:fs/promises'
import type { AuditFilter, Exported, ExportFormat } from '../../../preload/contract/audit.ts'
import { Reader } from '../../core/audit/reader.ts'
import { isInside } from '../../core/host/paths.ts'
import type { Needs } from '../../core/needs.ts'
import { newId } from '../../lib/ids.ts'
import { Signal } from '../../lib/signal.ts'
import { Failure } from '../../model/failure.ts'

type Parts = Needs<'paths' | 'host' | 'audit'>

export class Exporter {
  readonly changed = new Signal()
  readonly #parts: Parts
  readonly #reader: Reader
  #state: 'idle' | 'choosing' | 'writing' | 'cancelled' = 'idle'

  constructor(parts: Parts) {
    this.#parts = parts
    this.#reader = new Reader(parts.paths, 0)
    this.#reader.progressed.on(() => this.changed.emit())
  }

  get progress(): number | null {
    return this.#state === 'writing' ? (this.#reader.progress ?? 0) : null
  }

  /** Null if the user cancels. */
  async export(format: ExportFormat, filter: AuditFilter | null): Promise<Exported | null> {
    if (this.#state !== 'idle')
      throw new Failure('conflict', 'An export is under way. Wait for it, or cancel it.')
    this.#state = 'choosing'
    try {
      const day = new Date().toISOString().slice(0, 10)
      const path = await this.#parts.host.chooseSavePath(`drawbridge-audit-${day}.${format}`)
      return path === null ? null : await this.#write(path, format, filter)
    } finally {
      this.#state = 'idle'
      this.changed.emit()
    }
  }

  cancel(): Promise<void> {
    if (this.#state === 'writing') this.#state = 'cancelled'
    return this.#reader.stop()
  }

  async #write(path: string, format: ExportFormat, filter: AuditFilter | null): Promise<Exported | null> {
    const { paths, audit } = this.#parts
    if (isInside(path, paths.data)) {
      throw new Failure('invalid_input', 'That folder holds the log itself. Save the export somewhere else.')
    }
    const partial = `${path}.${newId('part')}`
    this.#state = 'writing'
    this.changed.emit()
    try {
      const { events, rows } = await this.#reader.run('export', partial, format, filter)
      await rename(partial, path)
      audit.note({ kind: 'user', summary: `Exported ${events} events to ${path}`, decidedBy: 'the user' })
      return { path, events, rows }
    } catch (error) {
      await rm(partial, { force: true })
      if (this.progress === null) return null
      throw error
    }
  }
}
