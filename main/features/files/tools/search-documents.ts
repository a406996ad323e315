// Searches documents in the text that fs_read gives for them, so that a match's line is an offset there.
import pLimit from 'p-limit'
import { clip } from '../../../core/files/encoding.ts'
import { nameInListing } from '../../../core/files/lookalikes.ts'
import type { RunContext } from '../../../core/gate/tool.ts'
import { openFile } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import { gapInSearch } from '../documents/answer.ts'
import { OUT_OF_TIME, READERS_PER_CLIENT } from '../documents/documents.ts'
import { MAX_TEXT_CHARS } from '../documents/limits.ts'
import type { Parts } from './parts.ts'
import { type Ending, ripgrep } from './ripgrep.ts'

const DOCUMENTS = [
  'pdf docx docm dotx dotm xlsx xlsm xltx xltm pptx pptm ppsx ppsm potx odt ott ods ots odp otp',
  // These are not read, and the result says so.
  'doc xls xlsb ppt 7z rar',
].flatMap((endings) => endings.split(' '))
const ARCHIVES = ['zip', 'tar', 'tgz', 'gz', 'epub']
/** A search of a folder opens no other binary file, so there a document has to be named like one. */
export const DOCUMENT_GLOBS = [...DOCUMENTS, ...ARCHIVES].flatMap((ending) =>
  // ripgrep looks plain endings up in a table, which is quicker than a pattern that ignores case.
  [ending, ending.toUpperCase(), ending.replace(/^./, (first) => first.toUpperCase())].map(
    (each) => `*.${each}`,
  ),
)

const MAX_SEARCHED_CHARS = 4 * MAX_TEXT_CHARS
/** For all the documents of a folder. */
const FOLDER_MS = 20_000
/** Once text files have matched, only this many documents are newly read, so that a search of code stays quick. */
const MAX_READINGS_AFTER_MATCHES = 10
/** Beyond these, each reason names one file and counts the others. */
const MAX_NAMED = 20
const MAX_REASONS = 20
const NO_TURN = 'Its turn did not come. Search again to go on.'
const TOO_SLOW = 'The time was up. Search it by its own path.'
const EXCERPT_CHARS = 300
const CHARS_BEFORE_MATCH = 100
const SECTION = /^--- (.+) ---$/

export interface Hit {
  path: string
  member?: string
  line: number
  /** In a document, as in "Page 3". */
  within?: string
  text: string
  /** False for a line of context. */
  isMatch: boolean
}

export interface Candidate {
  real: string
  /** As the result names it. */
  path: string
}

interface Source {
  path: string
  member?: string
  text: string
}

export interface Gathered {
  sources: Source[]
  /** What was not searched, or not all of it. */
  skipped: { path: string; member?: string; reason: string }[]
}

export function placeOf({ path, member }: { path: string; member?: string }): string {
  return nameInListing(path) + (member === undefined ? '' : ` (member ${nameInListing(member)})`)
}

/** @param isNamed The client named this one file, so an archive is searched too. */
export async function gatherText(
  { documents }: Parts,
  candidates: readonly Candidate[],
  { isNamed, hasMatches }: { isNamed: boolean; hasMatches: boolean },
  context: RunContext,
): Promise<Gathered> {
  const gathered: Gathered = { sources: [], skipped: [] }
  const deadline = Math.min(context.deadline, isNamed ? Infinity : Date.now() + FOLDER_MS)
  let readingsLeft = hasMatches ? MAX_READINGS_AFTER_MATCHES : Infinity
  let room = MAX_SEARCHED_CHARS
  const add = (source: Source, gap: string | undefined): void => {
    const { text, ...place } = source
    if (gap) gathered.skipped.push({ ...place, reason: gap })
    if (text) gathered.sources.push(source)
    room -= text.length
  }
  // Those that have waited longest come first, so repeated searches reach every document even if its text is not kept.
  const turnOf = ({ real }: Candidate): number => documents.lastTurn(real, context.client.id)
  const inTurn = candidates.toSorted((a, b) => turnOf(a) - turnOf(b))
  await pLimit(READERS_PER_CLIENT).map(inTurn, async ({ real, path }) => {
    const skip = (reason: string): void => add({ path, text: '' }, reason)
    const isArchive = ARCHIVES.some((ending) => path.toLowerCase().endsWith(`.${ending}`))
    if (isArchive && !isNamed) return skip('It is an archive. Search it by its own path.')
    if (room < 0) return skip(NO_TURN)
    try {
      using file = openFile(real)
      const known = isNamed ? undefined : documents.remembered(file, real, context.client.id)
      if (!known && (readingsLeft-- <= 0 || Date.now() >= deadline)) return skip(NO_TURN)
      const answer =
        known ?? (await documents.read(file, real, { everyMember: isNamed }, { ...context, deadline }))
      // One that is not remembered as slow only began too late.
      if (answer === OUT_OF_TIME && !isNamed)
        skip(documents.remembered(file, real, context.client.id) ? TOO_SLOW : NO_TURN)
      else if (answer.kind === 'refusal') skip(`It ${answer.reason}`)
      else if (answer.kind === 'picture') skip('It is an image.')
      else if (answer.kind === 'text') add({ path, text: answer.text }, gapInSearch(answer))
      else {
        for (const { name, text, gap } of answer.members) add({ path, member: name, text }, gap)
        if (answer.gap) skip(answer.gap)
      }
    } catch (error) {
      context.signal.throwIfAborted()
      if (!(error instanceof Failure) || error.code === 'disabled') throw error
      skip(error.message)
    }
  })
  for (const list of [gathered.sources, gathered.skipped])
    list.sort((a, b) => (placeOf(a) < placeOf(b) ? -1 : 1))
  return gathered
}

/** The same search would find more the next time. */
export function isUnfinished({ skipped }: Gathered): boolean {
  return skipped.some(({ reason }) => reason === NO_TURN)
}

export function skippedNote({ skipped }: Gathered): string | null {
  if (skipped.length === 0) return null
  const groups = [...Map.groupBy(skipped, ({ reason }) => reason)].sort(
    ([a], [b]) => Number(b === NO_TURN) - Number(a === NO_TURN),
  )
  let namesLeft = MAX_NAMED
  const lines = groups.slice(0, MAX_REASONS).map(([reason, places]) => {
    const names = places.slice(0, Math.max(1, namesLeft)).map(placeOf)
    namesLeft -= names.length
    const unnamed = places.length - names.length
    return `${names.join(', ')}${unnamed > 0 ? ` and ${unnamed} more` : ''}: ${reason}`
  })
  const rest = groups.slice(MAX_REASONS).flatMap(([, places]) => places)
  const others = rest.length > 0 ? [`And ${rest.length} more.`] : []
  return `[${['Not searched, or not in full:', ...lines, ...others].join('\n')}]`
}

/**
 * ripgrep does the matching, so that a pattern means the same as in a text file.
 * @param take False ends the search.
 */
export async function searchText(
  parts: Parts,
  sources: readonly Source[],
  { args, contextLines, take }: { args: readonly string[]; contextLines: number; take(hit: Hit): boolean },
  context: RunContext,
): Promise<Ending> {
  // Empty lines keep one source's context out of the next. With a NUL, ripgrep would take it all for binary.
  const gap = '\n'.repeat(contextLines + 1)
  const input = sources.map(({ text }) => text.replaceAll('\0', ' ') + gap)
  const cursor = linesOf(sources, contextLines)
  let passed = 0
  const onLine = (printed: string): boolean => {
    const [, number, column, text = ''] = /^(\d+)(?::(\d+):|-)(.*?)\r?$/s.exec(printed) ?? []
    let place: Place | null | undefined
    for (; passed < Number(number); passed++) place = cursor.next().value
    return (
      !place || take({ ...place, text: excerpt(text, Number(column ?? 1)), isMatch: column !== undefined })
    )
  }
  return ripgrep(
    parts,
    { args: [...args, '--column', '-'], cwd: '/', stdin: input, approved: null, onLine },
    context,
  )
}

type Place = Omit<Hit, 'text' | 'isMatch'>

/** Where each line of ripgrep's input comes from. Null stands for a line between two sources. */
function* linesOf(sources: readonly Source[], contextLines: number): Generator<Place | null, undefined> {
  for (const { text, ...place } of sources) {
    const lines = text.split('\n')
    let within: string | undefined
    for (const [index, line] of lines.entries()) {
      within = SECTION.exec(line)?.[1]?.slice(0, EXCERPT_CHARS) ?? within
      yield index === lines.length - 1 && line === ''
        ? null
        : { ...place, line: index + 1, ...(within && { within }) }
    }
    for (let count = 0; count < contextLines; count++) yield null
  }
}

/** A paragraph is one line, so its match may be far from its start. `column` counts bytes. */
function excerpt(line: string, column: number): string {
  if (line.length <= EXCERPT_CHARS) return line
  const start = Math.max(0, Buffer.from(line).toString('utf8', 0, column - 1).length - CHARS_BEFORE_MATCH)
  const rest = line.slice(start)
  return `${start > 0 ? '…' : ''}${clip(rest, EXCERPT_CHARS).toWellFormed()}${rest.length > EXCERPT_CHARS ? '…' : ''}`
}
