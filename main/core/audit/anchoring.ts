// Anchors the head a moment after events were written, and at Quit. No timer runs while nothing is written.

import pLimit from 'p-limit'
import { Signal } from '../../lib/signal.ts'
import { messageOf } from '../../model/failure.ts'
import type { Health } from '../health/health.ts'
import type { Anchors } from './anchors.ts'
import type { AuditWriter } from './writer.ts'

const ANCHOR_AFTER_MS = 2000
const CHECK = { id: 'audit-anchor', title: 'Audit log anchor' }

export class Anchoring {
  readonly anchored = new Signal()
  readonly #writer: AuditWriter
  readonly #anchors: Anchors
  readonly #health: Health
  #timer: NodeJS.Timeout | null = null
  readonly #queue = pLimit(1)
  #anchoredHash = ''
  #hasFailed = false

  constructor(writer: AuditWriter, anchors: Anchors, health: Health) {
    this.#writer = writer
    this.#anchors = anchors
    this.#health = health
  }

  soon(): void {
    this.#timer ??= setTimeout(() => this.now().then(() => this.anchored.emit()), ANCHOR_AFTER_MS).unref()
  }

  now(): Promise<void> {
    if (this.#timer) clearTimeout(this.#timer)
    this.#timer = null
    return this.#queue(() => this.#anchor().catch((error) => this.#warn(error)))
  }

  async #anchor(): Promise<void> {
    if ((this.#writer.head?.hash ?? '') === this.#anchoredHash) return
    const store = this.#writer.store()
    const { head, chain } = this.#writer
    if (!head) return
    // An anchor must never be ahead of the disk, or a power cut would read as a cut-off log.
    await store.sync()
    await Promise.all([this.#anchors.writeFile(head), chain.keyId && this.#anchors.writeKeychain(head)])
    this.#anchoredHash = head.hash
    if (this.#hasFailed)
      this.#health.report({ ...CHECK, state: 'ok', detail: 'The newest event is anchored.' })
    this.#hasFailed = false
  }

  #warn(error: unknown): void {
    this.#hasFailed = true
    this.#health.report({
      ...CHECK,
      state: 'warning',
      detail: `The newest events could not be anchored, so their removal would go unnoticed: ${messageOf(error)}`,
      mend: 'Unlock the keychain, or free disk space. The next event tries again.',
    })
  }
}
