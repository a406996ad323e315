import { isUtf8 } from 'node:buffer'
import { hash } from 'node:crypto'
import { StringDecoder } from 'node:string_decoder'
import type { CallToolResult } from '@modelcontextprotocol/server'
import { z } from 'zod'
import { ClientFileView, pathInput } from '../../../core/files/client-file-view.ts'
import { bomBytes, decodeAs, type Form, formOf } from '../../../core/files/encoding.ts'
import { countOf, MAX_REPLY_CHARS, sizeInWords } from '../../../core/files/limits.ts'
import { numbered, splitLines } from '../../../core/files/lines.ts'
import {
  defineTool,
  type RunContext,
  reply,
  replyWithNote,
  replyWithPicture,
  type Tool,
} from '../../../core/gate/tool.ts'
import type { FilesAction, Touch } from '../../../core/permissions/files.ts'
import { CHUNK_BYTES, chunksAt, readAt } from '../../../lib/disk/bytes.ts'
import { type OpenFile, openFile, stampOf } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import { countLines, cutPage, type Pieces } from '../text/page.ts'
import { type Parts, READS } from './parts.ts'

const MAX_LINES = 2000
/** In base64 this is just under the 4 MB that a message may have over HTTP. */
const MAX_IMAGE_BYTES = 2.9 * 1024 * 1024

/** By their first bytes, in hex. These four are what models take. */
const IMAGES = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
}

interface ReadPlan extends FilesAction {
  touches: [Touch]
  offset: number
  limit: number
  column: number
}

/** A large file is judged by its start, less a last character that the cut may have split. */
function formOfStart(start: Buffer, isWhole: boolean): Form | null {
  const form = formOf(start)
  if (isWhole || form?.encoding !== 'latin1') return form
  const whole = [1, 2, 3].map((cut) => start.subarray(0, -cut)).find((bytes) => isUtf8(bytes))
  return whole ? formOf(whole) : form
}

async function* streamOf(
  file: OpenFile,
  form: Form,
  { signal, deadline }: RunContext,
): AsyncGenerator<string> {
  const isSwapped = form.encoding === 'utf-16be'
  const decoder = new StringDecoder(form.encoding === 'utf-16be' ? 'utf-16le' : form.encoding)
  for await (const chunk of chunksAt(file.descriptor, bomBytes(form), file.size - bomBytes(form))) {
    signal.throwIfAborted()
    if (Date.now() > deadline)
      throw new Failure(
        'too_large',
        'That line is too far into the file to reach in one call. Use the shell.',
      )
    yield decoder.write(isSwapped ? chunk.subarray(0, chunk.length - (chunk.length % 2)).swap16() : chunk)
  }
  yield decoder.end()
}

async function readBinary(
  file: OpenFile,
  name: string,
  mimeType: string | undefined,
): Promise<CallToolResult> {
  const fields = { content: '', binary: true, size: file.size, mime_type: mimeType }
  const about = `${name} is ${mimeType ? `an image (${mimeType})` : 'a binary file'} of ${sizeInWords(file.size)}`
  if (!mimeType) return replyWithNote([], [`${about}, so it has no text to show.`], fields)
  if (file.size > MAX_IMAGE_BYTES)
    return replyWithNote([], [`${about}. Scale it below ${sizeInWords(MAX_IMAGE_BYTES)} to see it.`], fields)
  const data = (await readAt(file.descriptor, 0, file.size)).toString('base64')
  return replyWithPicture(`${about}.`, mimeType, data)
}

async function readText(
  pieces: () => Pieces,
  { offset, limit, column }: ReadPlan,
  name: string,
): Promise<CallToolResult> {
  const line = Math.max(1, offset < 0 ? (await countLines(pieces())) + offset + 1 : offset)
  const { content, next } = await cutPage(pieces(), { line, column }, limit, MAX_REPLY_CHARS)
  if (content === '') {
    const count = await countLines(pieces())
    return replyWithNote(
      [],
      [count === 0 ? `${name} is empty.` : `Nothing is there: ${name} ends after ${countOf(count, 'line')}.`],
      { content },
    )
  }
  const text = numbered(splitLines(content), line)
  if (!next) return reply(text, { content, offset: line })
  const isMidLine = next.column > 1
  const more = isMidLine
    ? `Line ${line} goes on. Continue with offset ${line} and column ${next.column}, or skip the rest of it with offset ${line + 1}.`
    : `The file goes on. Continue with offset ${next.line}.`
  return replyWithNote([text], [`[${more}]`], {
    content,
    offset: line,
    next_offset: next.line,
    ...(isMidLine && { next_column: next.column }),
  })
}

export function readTool({ places, seenVersions }: Parts): Tool {
  return defineTool({
    name: 'fs_read',
    description:
      'Read a page of a file as numbered lines, or an image. offset is the first line, from 1; negative counts from the end. Relative paths in fs_* start at your first writable folder.',
    input: z.strictObject({
      path: pathInput,
      offset: z.int().optional(),
      limit: z.int().min(1).optional(),
      column: z.int().min(1).optional(),
    }),
    annotations: READS,
    plan: ({ path, offset = 1, limit = MAX_LINES, column = 1 }, context): ReadPlan => ({
      kind: 'files',
      touches: [new ClientFileView(places, context).touch(path, 'read')],
      offset,
      limit: Math.min(limit, MAX_LINES),
      column,
    }),
    summary: (plan, context) => `read ${new ClientFileView(places, context).forUser(plan.touches[0].path)}`,
    async run(plan, context) {
      const [{ path }] = plan.touches
      const name = new ClientFileView(places, context).forClient(path)
      using file = openFile(path)
      const isWhole = file.size <= CHUNK_BYTES
      const start = await readAt(file.descriptor, 0, Math.min(file.size, CHUNK_BYTES))
      seenVersions.note(context.client.id, path, isWhole ? hash('sha256', start) : stampOf(file.stats))

      const magic = start.toString('hex', 0, 12)
      const mimeType = Object.entries(IMAGES).find(([, pattern]) => pattern.test(magic))?.[0]
      const form = mimeType ? null : formOfStart(start, isWhole)
      if (!form) return await readBinary(file, name, mimeType)
      const pieces = (): Pieces =>
        isWhole ? [decodeAs(start.subarray(bomBytes(form)), form)] : streamOf(file, form, context)
      return await readText(pieces, plan, name)
    },
  })
}
