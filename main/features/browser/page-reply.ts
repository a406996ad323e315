// What a client is told of a page.
import type { CallToolResult } from '@modelcontextprotocol/server'
import { reply } from '../../core/gate/tool.ts'
import { type TabHandle, tabIdOf } from './profiles.ts'
import type { PageState } from './protocol.ts'

const MOST_CHARS = 20_000
const LONGEST_URL = 2000

interface Extras {
  /** The first line to show, from 1. */
  offset?: number
  /** What the call did besides, in words and as fields. */
  said?: string
  fields?: Record<string, unknown>
}

export function pageReply(
  handle: TabHandle,
  seen: PageState,
  { offset = 1, said, fields }: Extras = {},
): CallToolResult {
  const { title, lines, isFound } = seen
  const url = seen.url.slice(0, LONGEST_URL)
  let end = offset - 1
  for (let size = 0; end < lines.length && size < MOST_CHARS; end++) size += (lines[end]?.length ?? 0) + 1
  const snapshot = lines.slice(offset - 1, end).join('\n')
  const next = end < lines.length ? end + 1 : undefined
  const popups = (seen.popups ?? []).map((tab) => tabIdOf({ ...handle, tab }))
  const notes = [
    said,
    ...seen.notes,
    ...popups.map((id) => `The page opened ${id}.`),
    isFound === false && 'The text that you waited for has not come.',
    next && `The page goes on. Continue with browser_snapshot and offset ${next}.`,
  ].filter(Boolean)
  const id = tabIdOf(handle)
  return reply(
    [`${id} ${JSON.stringify(title)} ${url}`, snapshot, ...notes.map((note) => `[${note}]`)].join('\n'),
    {
      tab_id: id,
      url,
      title,
      snapshot,
      ...(notes.length > 0 && { notes }),
      ...(popups.length > 0 && { opened: popups }),
      ...(isFound !== undefined && { found: isFound }),
      ...(next && { next_offset: next }),
      ...fields,
    },
  )
}
