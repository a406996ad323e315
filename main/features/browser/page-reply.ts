// What a client is told of a page: the outcome of its call, and then the page or what has changed in it.
import type { CallToolResult } from '@modelcontextprotocol/server'
import { LRUCache } from 'lru-cache'
import { reply } from '../../core/gate/tool.ts'
import { Failure } from '../../model/failure.ts'
import type { BrowserSession } from './browser-session.ts'
import { tabIdOf } from './profiles.ts'
import type { PageState } from './protocol.ts'
import { changesBetween } from './snapshot-changes.ts'
import { elementIn, search } from './snapshot-parts.ts'

export const MOST_CHARS = 20_000
const LONGEST_URL = 2000
const MOST_KEPT_CHARS = 8_000_000
const MOST_KEPT_PAGES = 100

/** Which part of the page a call asks for. */
export interface PageView {
  /** The first line to show, from 1. */
  offset?: number
  ref?: string
  find?: string
  /** Where the changes stand for the whole snapshot. */
  changesIn?: 'text' | 'both'
}

interface Extras extends PageView {
  /** What the call did, in words. */
  outcome?: string
  /** The same for a call whose `notes` hold it. */
  said?: string
  /** What its scripts gave. */
  values?: readonly string[]
  fields?: Record<string, unknown>
}

interface ToldPage extends Pick<PageState, 'document' | 'frames' | 'lines'> {
  /** What had changed when results gave only a part of the page, in order. Null if that is too much to tell. */
  untold: string[] | null
}

export class PageReplies {
  /** The page at each client's last result, by client and tab. */
  readonly #told = new LRUCache<string, ToldPage>({
    max: MOST_KEPT_PAGES,
    maxSize: MOST_KEPT_CHARS,
    sizeCalculation: ({ lines, untold }) => sizeOf(lines) + sizeOf(untold ?? []) + 1,
  })

  reply(session: BrowserSession, seen: PageState, extras: Extras = {}): CallToolResult {
    const { offset = 1, changesIn, outcome, said, values = [], fields } = extras
    const { title, isFound } = seen
    const id = tabIdOf(session.handle)
    const url = seen.url.slice(0, LONGEST_URL)
    const { lines, matches } = partOf(seen, extras)
    const isWhole = lines === seen.lines && offset === 1
    const changes = this.#changes(session, seen, isWhole, changesIn !== undefined)
    const hasSnapshot = changes === undefined || changesIn === 'text'
    const { snapshot, next } = pageOf(lines, offset)
    const logs = countLogs(seen)
    const notes = [
      said,
      ...notesOn(session, seen),
      logs.note,
      matches !== undefined && `Matching lines: ${matches}.`,
    ].filter((note): note is string => Boolean(note))
    const goesOn =
      hasSnapshot && next ? [`The page goes on. Continue with browser_snapshot and offset ${next}.`] : []
    const text = [
      outcome,
      ...values.map((value) => `Value: ${value}`),
      ...notes.slice(0, said ? 1 : 0).map(inBrackets),
      `${id} ${JSON.stringify(title)} ${url}`,
      ...notes.slice(said ? 1 : 0).map(inBrackets),
      ...(changes === undefined ? [snapshot, ...goesOn.map(inBrackets)] : [changes]),
    ]
    const opened = popupsOf(session, seen)
    return reply(text.filter(Boolean).join('\n'), {
      ...(outcome && { outcome }),
      ...(values.length > 0 && { values }),
      tab_id: id,
      url,
      title,
      ...(notes.length + goesOn.length > 0 && { notes: [...notes, ...goesOn] }),
      ...(logs.count > 0 && { new_logs: logs.count }),
      ...(changes !== undefined && { changes }),
      ...(hasSnapshot && { snapshot }),
      ...(opened.length > 0 && { opened }),
      ...(isFound !== undefined && { found: isFound }),
      ...(hasSnapshot && next && { next_offset: next }),
      ...fields,
    })
  }

  /** Remembers the page. Gives its changes if they are wanted, and shorter than the page. */
  #changes(
    session: BrowserSession,
    seen: PageState,
    isWhole: boolean,
    isWanted: boolean,
  ): string | undefined {
    const { document, frames, lines } = seen
    if (document === undefined) return undefined
    const key = keyOf(session)
    const before = this.#told.get(key)
    this.#told.set(key, { document, frames, lines, untold: [] })
    if (before?.document !== document || (isWhole && !isWanted)) return undefined
    // Lines that have gone are quoted, which must not show a frame whose grant has ended.
    const earlier = before.frames.every((url) => session.covers(url)) ? before.untold : null
    const latest = earlier && changesBetween(before.lines, lines)
    const isShort =
      earlier && latest && sizeOf([...earlier, ...latest]) <= Math.min(MOST_CHARS, sizeOf(lines))
    if (!isWhole) {
      const quoted = [...new Set([...before.frames, ...frames])]
      this.#told.set(key, {
        document,
        frames: quoted,
        lines,
        untold: isShort ? [...earlier, ...latest] : null,
      })
      return undefined
    }
    if (!isShort) return undefined
    const now = latest.length > 0 ? ['Changes:', ...latest] : ['Nothing changed on the page.']
    if (earlier.length === 0) return now.join('\n')
    const then = latest.length > 0 ? 'Changes since:' : 'Nothing changed since.'
    return ['Changes up to your last result:', ...earlier, then, ...latest].join('\n')
  }
}

function sizeOf(lines: readonly string[]): number {
  return lines.reduce((size, line) => size + line.length + 1, 0)
}

/** What happened besides, which the extension tells only once. */
export function notesOn(session: BrowserSession, seen: PageState): string[] {
  return [
    ...seen.notes,
    ...popupsOf(session, seen).map((id) => `The page opened ${id}.`),
    ...(seen.isFound === false ? ['The text that you waited for has not come.'] : []),
  ]
}

export function countLogs({ logged: { errors, others } = { errors: 0, others: 0 } }: PageState): {
  count: number
  note?: string
} {
  const count = errors + others
  const kind = errors === 0 ? 'no error' : `${errors} of them ${errors === 1 ? 'an error' : 'errors'}`
  return { count, note: count > 0 ? `browser_logs has ${count} new, ${kind}.` : undefined }
}

function keyOf({ clientId, handle }: BrowserSession): string {
  return `${clientId} ${tabIdOf(handle)}`
}

function popupsOf({ handle }: BrowserSession, { popups = [] }: PageState): string[] {
  return popups.map((tab) => tabIdOf({ ...handle, tab }))
}

function partOf(
  { document, lines }: PageState,
  { ref, find }: PageView,
): { lines: string[]; matches?: number } {
  // A dialog is shown whatever was asked for.
  if (document === undefined) return { lines }
  const within = ref === undefined ? lines : elementIn(lines, ref)
  if (!within) throw new Failure('not_found', `The page has no element ${ref} now. Take a new snapshot.`)
  return find === undefined ? { lines: within } : search(within, find)
}

function pageOf(lines: readonly string[], offset: number): { snapshot: string; next?: number } {
  let end = offset - 1
  for (let size = 0; end < lines.length && size < MOST_CHARS; end++) size += (lines[end]?.length ?? 0) + 1
  return { snapshot: lines.slice(offset - 1, end).join('\n'), next: end < lines.length ? end + 1 : undefined }
}

function inBrackets(note: string): string {
  return `[${note}]`
}
