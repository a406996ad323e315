// The running app's verdict on its log, for the badge.

import type { AuditState, Verdict } from '../../../preload/contract/audit.ts'
import { expected } from '../../lib/diagnostics.ts'
import { Signal } from '../../lib/signal.ts'
import type { Health } from '../health/health.ts'
import type { Paths } from '../host/paths.ts'
import { Reader } from './reader.ts'
import type { Evidence } from './verify.ts'
import type { AuditWriter } from './writer.ts'

const STANDS_FOR_MS = 10 * 60_000
const CHECK = { id: 'audit-chain', title: 'Audit log integrity' }

export interface VerifierParts {
  paths: Paths
  health: Health
  writer: AuditWriter
  evidence(): Promise<Evidence>
}

export class Verifier {
  verdict: AuditState['audit']['verdict'] = null
  readonly changed = new Signal()
  readonly #parts: VerifierParts
  readonly #reader: Reader
  #running: Promise<Verdict> | null = null
  #verifiedRevision: string | null = null

  constructor(parts: VerifierParts) {
    this.#parts = parts
    this.#reader = new Reader(parts.paths, 0)
    this.#reader.progressed.on(() => this.changed.emit())
  }

  get progress(): number | null {
    return this.#running && (this.#reader.progress ?? 0)
  }

  get isStale(): boolean {
    if (!this.verdict || Date.now() - this.verdict.at > STANDS_FOR_MS) return true
    return this.#verifiedRevision !== this.#parts.writer.revision()
  }

  /** Verifies the log as it is now, after any verification that is under way. */
  async verify(): Promise<Verdict> {
    await this.#running?.catch(expected('Its own caller hears of it'))
    this.#running ??= this.#run().finally(() => {
      this.#running = null
      this.changed.emit()
    })
    this.changed.emit()
    return this.#running
  }

  stop(): Promise<void> {
    return this.#reader.stop()
  }

  async #run(): Promise<Verdict> {
    const { writer, evidence, health } = this.#parts
    const revision = writer.revision()
    const verdict = await this.#reader.run('verify', await evidence())
    this.#verifiedRevision = revision
    this.verdict = { ...verdict, at: Date.now() }
    const mend = 'Keep it as evidence, then start a new log on the Audit log page.'
    if (verdict.state === 'altered')
      health.report({ ...CHECK, state: 'failed', detail: verdict.summary, mend })
    else
      health.report({ ...CHECK, state: verdict.state === 'intact' ? 'ok' : 'info', detail: verdict.summary })
    return verdict
  }
}
