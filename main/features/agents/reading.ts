// A transcript as text for a client, a page at a time.

import type { Entry } from '../../model/run.ts'
import { describeSender } from './labels.ts'

const PAGE_CHARS = 24_000

/** @param entries Those that changed since the client's cursor. */
export function pageOf(
  entries: readonly Entry[],
  cursor: number,
): { text: string; cursor: number; more: boolean } {
  const taken: Entry[] = []
  let size = 0
  for (const entry of entries.toSorted((a, b) => a.revision - b.revision)) {
    size += render(entry).length
    if (size > PAGE_CHARS && taken.length > 0) break
    taken.push(entry)
  }
  const shown = taken.toSorted((a, b) => a.order - b.order).filter(({ kind }) => kind !== 'thought')
  return {
    text: shown.map(render).join('\n'),
    cursor: taken.at(-1)?.revision ?? cursor,
    more: taken.length < entries.length,
  }
}

/** Only a heading starts in the first column, so that no text can pass for one. */
function render({ kind, text, from, title, command, status, ending }: Entry): string {
  const heading = {
    message: `from ${from ? describeSender(from) : 'outside Drawbridge'}${status === 'pending' ? ', waiting' : ''}`,
    tool: `tool ${JSON.stringify(command ?? title ?? '')}${status ? `, ${status}` : ''}${ending ? `: ${ending}` : ''}`,
    text: 'agent',
    thought: 'thought',
    note: 'Drawbridge',
    warning: 'Drawbridge warns',
  }[kind]
  return `[${heading}]${text && `\n${text.trimEnd().replace(/^/gm, '  ')}`}`
}
