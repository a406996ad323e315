// What fs_read gives for a document, a picture or a notebook.
import type { CallToolResult } from '@modelcontextprotocol/server'
import { sizeInWords } from '../../../core/files/limits.ts'
import { replyWithNote, replyWithPicture } from '../../../core/gate/tool.ts'
import { readAt } from '../../../lib/disk/bytes.ts'
import type { OpenFile } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import type { Answer, AnswerOf } from '../documents/answer.ts'
import { isForModels, type PictureFormat, statedEdgeOf } from '../documents/formats.ts'
import { MAX_EDGE, MAX_PICTURE_BYTES } from '../documents/limits.ts'
import type { Selection } from '../documents/order.ts'
import { type LineRange, type TextPage, textPage } from './text-page.ts'

/** Old notebooks break it into lines of 76 characters. */
const BASE64 = /[A-Za-z\d+/]{76}/

export interface Reading {
  file: OpenFile
  /** The path as the client would write it. */
  name: string
  range: LineRange
  selection: Selection
  ask(segment?: number): Promise<Answer>
}

function isUnavailable(error: unknown): error is Failure {
  return error instanceof Failure && error.code === 'unavailable'
}

/** Pages through a text. Of a long one, only the segments that the page needs are read. */
function pageOf(
  { text, segmentLines }: AnswerOf<'text'>,
  { range, ask }: Reading,
  subject: string,
  repeated: string,
): Promise<TextPage> {
  if (!segmentLines) return textPage(() => [text], range, subject, repeated)
  const lineEnds = segmentLines.reduce((sum, count) => sum + count, 0)
  const firstLine = range.offset < 0 ? lineEnds + range.offset + 1 : range.offset
  async function* pieces(): AsyncGenerator<string> {
    let passed = 0
    for (const [segment, count] of segmentLines?.entries() ?? []) {
      passed += count
      if (passed < firstLine - 1) yield '\n'.repeat(count)
      else yield segment === 0 ? text : textIn(await ask(segment), subject)
    }
  }
  return textPage(pieces, range, subject, repeated)
}

function failureOf(answer: Answer, subject: string): Failure {
  return answer.kind === 'refusal'
    ? new Failure(answer.code, `${subject} ${answer.reason}`)
    : new Failure('unavailable', 'The reader gave what was not asked for.')
}

function textIn(answer: Answer, subject: string): string {
  if (answer.kind !== 'text') throw failureOf(answer, subject)
  return answer.text
}

export async function replyWithAnswer(answer: Answer, reading: Reading): Promise<CallToolResult> {
  const { name, selection } = reading
  const { page, member } = selection
  const subject = member === undefined ? name : `${member} in ${name}`
  if (answer.kind === 'refusal' || answer.kind === 'members') throw failureOf(answer, subject)
  const about = `${subject} is ${answer.about}.`
  if (answer.kind === 'picture') return replyWithPicture(about, `image/${answer.format}`, answer.base64)
  const repeated = `${member === undefined ? '' : 'the same member and '}${page ? `page ${page} and ` : ''}`
  const { lines, note, fields } = await pageOf(answer, reading, subject, repeated)
  return replyWithNote(
    lines,
    [`[${[about, answer.gap, answer.hint].filter(Boolean).join(' ')}]`, note],
    fields,
  )
}

/** One that a model takes as it is needs no reader, and so no sandbox. */
export async function readPicture(
  reading: Reading,
  format: PictureFormat,
  start: Buffer,
): Promise<CallToolResult> {
  const { file, name } = reading
  if (!isForModels(format) || file.size > MAX_PICTURE_BYTES)
    return replyWithAnswer(await reading.ask(), reading)
  if ((statedEdgeOf(start, format) ?? Infinity) > MAX_EDGE) {
    try {
      return await replyWithAnswer(await reading.ask(), reading)
    } catch (error) {
      if (!isUnavailable(error)) throw error
    }
  }
  const data = (await readAt(file.descriptor, 0, file.size)).toString('base64')
  return replyWithPicture(
    `${name} is an image (image/${format}) of ${sizeInWords(file.size)}.`,
    `image/${format}`,
    data,
  )
}

/**
 * The cells, for a call that names only the path. Programs edit a notebook from `content` and `next_offset`,
 * so those fields stay the file's own text. Null if the file can only be read as text.
 */
export async function readNotebook(reading: Reading, exact: TextPage): Promise<CallToolResult | null> {
  const answer = await reading.ask().catch((error) => (isUnavailable(error) ? null : Promise.reject(error)))
  if (answer?.kind !== 'text' || !answer.about.startsWith('a notebook')) return null
  const { name, range } = reading
  const cells = await textPage(() => [answer.text], range, name, 'page 1 and ')
  const editing =
    'The fields content and next_offset page through its exact JSON, not its cells. Only editing needs that: set raw to get it.'
  const about = [`${name} is ${answer.about}.`, answer.gap, answer.hint, editing].filter(Boolean).join(' ')
  const { content } = cells.fields
  return replyWithNote(
    [content.trimEnd()],
    [`[${about}]`, content && (cells.note ?? '[These are all its cells.]')],
    {
      cells: content,
      ...(await untilBase64(exact, reading)).fields,
    },
  )
}

/**
 * A page that has a next one may end anywhere, so it ends before the first picture. A page that holds the whole
 * file stays whole, because a program may save it back without looking for more.
 */
async function untilBase64(exact: TextPage, { range, name }: Reading): Promise<TextPage> {
  const { content, next_offset } = exact.fields
  const start = content.search(BASE64)
  if (next_offset === undefined || start < 2) return exact
  return await textPage(() => [content], range, name, '', start)
}
