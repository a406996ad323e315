// What fs_read gives for a document, a picture or a notebook.
import type { CallToolResult } from '@modelcontextprotocol/server'
import { sizeInWords } from '../../../core/files/limits.ts'
import { replyWithNote, replyWithPicture } from '../../../core/gate/tool.ts'
import { readAt } from '../../../lib/disk/bytes.ts'
import type { OpenFile } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import type { Answer } from '../documents/answer.ts'
import { isForModels, type PictureFormat, statedEdgeOf } from '../documents/formats.ts'
import { MAX_EDGE, MAX_PICTURE_BYTES } from '../documents/limits.ts'
import type { Selection } from '../documents/order.ts'
import { type LineRange, type TextPage, textPage } from './text-page.ts'

export interface Reading {
  file: OpenFile
  /** The path as the client would write it. */
  name: string
  range: LineRange
  selection: Selection
  ask(): Promise<Answer>
}

function isUnavailable(error: unknown): error is Failure {
  return error instanceof Failure && error.code === 'unavailable'
}

export async function replyWithAnswer(
  answer: Answer,
  { name, range, selection }: Reading,
): Promise<CallToolResult> {
  const { page, member } = selection
  const subject = member === undefined ? name : `${member} in ${name}`
  if (answer.kind === 'refusal') throw new Failure(answer.code, `${subject} ${answer.reason}`)
  if (answer.kind === 'members') throw new Failure('unavailable', 'The reader gave what was not asked for.')
  const about = `${subject} is ${answer.about}.`
  if (answer.kind === 'picture') return replyWithPicture(about, `image/${answer.format}`, answer.base64)
  const repeated = `${member === undefined ? '' : 'the same member and '}${page ? `page ${page} and ` : ''}`
  const { lines, note, fields } = await textPage(() => [answer.text], range, subject, repeated)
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
    'For editing, offset without page gives its exact JSON, as the fields content and next_offset do.'
  const about = [`${name} is ${answer.about}.`, answer.gap, answer.hint, editing].filter(Boolean).join(' ')
  const { content } = cells.fields
  return replyWithNote([content.trimEnd()], [`[${about}]`, content && cells.note], {
    cells: content,
    ...exact.fields,
  })
}
