import { z } from 'zod'
import { redact } from '../../../core/audit/redact.ts'
import { defineTool, replyWithNote, type Tool } from '../../../core/gate/tool.ts'
import { MOST_CHARS } from '../page-reply.ts'
import type { LogEntry } from '../protocol.ts'
import { beginSession, LOOKS, type Parts, planInTab, previewSites } from './parts.ts'

const LONGEST_TEXT = 1200
const LONGEST_PAGE = 300
/** The header's name, and the rest of its line or of its quotes. */
const SIGN_IN_HEADER = /\b((?:set-)?cookie|(?:proxy-)?authorization)(["']?\s*:\s*["']?)[^"'\n]+/gi

export function logsTool(parts: Parts): Tool {
  return defineTool({
    name: 'browser_logs',
    description: "A tab's console, uncaught errors and failed requests. changes_only: those not read yet.",
    input: z.strictObject({ tab_id: z.string(), changes_only: z.boolean().optional() }),
    annotations: LOOKS,
    plan: async ({ tab_id, changes_only }, context) => ({
      ...(await planInTab(parts, context, tab_id)),
      isOnlyNew: changes_only,
    }),
    summary: ({ where }) => `read the console and failed requests of ${where}`,
    preview: (plan) => previewSites(plan),
    async run(plan, context) {
      const session = await beginSession(parts, plan, context)
      const { log = { entries: [], dropped: 0 }, notes } = await session.take({ do: 'logs' })
      const wanted = log.entries.filter(({ isNew }) => isNew || !plan.isOnlyNew)
      const entries = fitting(wanted).map(shownEntry)
      const leftOut = log.dropped + wanted.length - entries.length
      const lines = entries.flatMap(({ kind, text, page, times }, index) => [
        ...(page === entries[index - 1]?.page ? [] : [`page ${page}`]),
        `  ${kind} ${JSON.stringify(text)}${times ? ` ${times} times` : ''}`,
      ])
      const unread = log.entries.filter(({ isNew }) => isNew).length
      return replyWithNote(
        lines,
        [
          `[Entries: ${entries.length}. New since you last read them: ${unread}.]`,
          leftOut > 0 && `[${leftOut} older entries are left out.]`,
          ...notes.map((note) => `[${note}]`),
        ],
        { tab_id: plan.tabId, entries },
      )
    },
  })
}

/** The newest that fit into one result, errors before the rest. */
function fitting(entries: readonly LogEntry[]): LogEntry[] {
  const isChatter = ({ kind }: LogEntry): number => Number(kind === 'log' || kind === 'warning')
  const kept = new Set<LogEntry>()
  let size = 0
  for (const entry of entries.toReversed().toSorted((a, b) => isChatter(a) - isChatter(b))) {
    size += Math.min(entry.text.length, LONGEST_TEXT) + Math.min(entry.page.length, LONGEST_PAGE)
    if (size <= MOST_CHARS) kept.add(entry)
  }
  return entries.filter((entry) => kept.has(entry))
}

function shownEntry({
  kind,
  text,
  page,
  times,
}: LogEntry): Omit<LogEntry, 'times' | 'isNew'> & { times?: number } {
  // No header is ever read, but a page may print its own.
  const blanked = redact(text.slice(0, LONGEST_TEXT), []).replace(SIGN_IN_HEADER, '$1$2[redacted]')
  return { kind, text: blanked, page: page.slice(0, LONGEST_PAGE), ...(times > 1 && { times }) }
}
