// Pruning and indexing in the background. Both follow from events being written, so an idle app does neither.

import type { AuditLog } from '../../core/audit/log.ts'
import { prune } from '../../core/audit/prune.ts'
import type { Reader } from '../../core/audit/reader.ts'
import type { Verifier } from '../../core/audit/verifier.ts'
import type { AuditWriter } from '../../core/audit/writer.ts'
import type { Needs } from '../../core/needs.ts'
import type { Signal } from '../../lib/signal.ts'
import { messageOf } from '../../model/failure.ts'

/** The page never has more than about this many events to index before it can show anything. */
const EVERY_EVENTS = 5000
const EVERY_MS = 3_600_000
const CHECK = { id: 'audit-upkeep', title: 'Audit log pruning' }

interface Parts {
  log: AuditLog
  writer: AuditWriter
  settled: Signal
  reader: Reader
  verifier: Verifier
}

export function startUpkeep(
  { settings, health, clock, onQuit }: Needs<'settings' | 'health' | 'clock' | 'onQuit'>,
  { log, writer, settled, reader, verifier }: Parts,
): void {
  const roundOf = (): number => Math.floor((writer.head?.id ?? 0) / EVERY_EVENTS)
  let indexedRound = roundOf()
  let last = { at: 0, limits: '' }
  let isRunning = false
  let hasFailed = false
  let isQuitting = false

  async function work(): Promise<void> {
    last = { at: clock.earliest(), limits: JSON.stringify(settings.current.audit) }
    const isIndexDue = roundOf() !== indexedRound
    indexedRound = roundOf()
    const dropped = await prune(
      writer,
      clock.earliest(),
      () => (isQuitting ? null : settings.current.audit),
      async () => (await verifier.verify()).state !== 'altered',
    )
    if (dropped > 0) {
      const summary = `Pruned the ${dropped} oldest events`
      log.note({
        kind: 'system',
        summary,
        decidedBy: 'the limits under "audit" in the settings',
        detail: settings.current.audit,
      })
    }
    if (!isQuitting && (isIndexDue || dropped > 0)) await reader.run('catchUp')
  }

  async function workIfDue(): Promise<void> {
    const isDue =
      roundOf() !== indexedRound ||
      clock.earliest() - last.at > EVERY_MS ||
      last.limits !== JSON.stringify(settings.current.audit)
    if (!isDue || isRunning || isQuitting) return
    isRunning = true
    try {
      await work()
      if (hasFailed) health.report({ ...CHECK, state: 'ok', detail: 'The log is within its limits.' })
      hasFailed = false
    } catch (error) {
      hasFailed = true
      health.report({
        ...CHECK,
        state: 'info',
        detail: `The log could not be pruned or indexed: ${messageOf(error)}`,
      })
    } finally {
      isRunning = false
    }
    void workIfDue()
  }

  settled.on(() => void workIfDue())
  settings.changed.on(() => void workIfDue())
  onQuit(() => {
    isQuitting = true
  })
}
