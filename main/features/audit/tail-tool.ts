import { z } from 'zod'
import type { AuditRow } from '../../../preload/contract/audit.ts'
import type { Reader } from '../../core/audit/reader.ts'
import { shorten } from '../../core/audit/search/row.ts'
import { defineTool, replyWithNote, type Tool } from '../../core/gate/tool.ts'
import type { OwnAction } from '../../model/action.ts'
import { Failure } from '../../model/failure.ts'

const input = z.strictObject({
  limit: z.int().min(1).max(100).default(20),
  before: z.int().positive().optional(),
  search: z.string().max(500).optional(),
})

function eventOf(row: AuditRow): Record<string, unknown> {
  const { id, kind, tool, summary, decision, status, outcome } = row
  return {
    id,
    at: new Date(row.at).toJSON(),
    kind,
    tool,
    summary: shorten(summary),
    command: row.command,
    decision,
    decided_by: row.decidedBy,
    status,
    outcome,
    exit_code: row.exitCode,
    duration_ms: row.durationMs,
  }
}

export function auditTail(read: Reader['run']): Tool {
  return defineTool({
    name: 'audit_tail',
    description: 'Your own audit events, newest first. `before` is an event id.',
    input,
    annotations: { readOnlyHint: true, openWorldHint: false },
    plan: (query): OwnAction & z.infer<typeof input> => ({ kind: 'own', ...query }),
    summary: () => 'read its own audit events',
    async run({ limit, before, search }, { client, deadline }) {
      const late = Promise.withResolvers<never>()
      const giveUp = (): void =>
        late.reject(new Failure('unavailable', 'The log is being indexed. Try again in a minute.'))
      const timer = setTimeout(giveUp, deadline - Date.now())
      const page = await Promise.race([
        read('page', { clientId: client.id, text: search }, limit, before),
        late.promise,
      ]).finally(() => clearTimeout(timer))
      // The index is not signed, so the log has the last word on whose event it is.
      const events = page.rows.filter((row) => row.client?.id === client.id).map(eventOf)
      const lines = events.map((event) => JSON.stringify(event, (_name, value) => value ?? undefined))
      const older = page.hasMore && `There are older events: pass before=${page.rows.at(-1)?.id}.`
      return replyWithNote(lines, [older, events.length === 0 && !older && 'No events.'], {
        events,
        has_more: page.hasMore,
      })
    },
  })
}
