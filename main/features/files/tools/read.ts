import { isUtf8 } from 'node:buffer'
import { hash } from 'node:crypto'
import { StringDecoder } from 'node:string_decoder'
import { z } from 'zod'
import { ClientFileView, pathInput } from '../../../core/files/client-file-view.ts'
import { bomBytes, decodeAs, type Form, formOf } from '../../../core/files/encoding.ts'
import { sizeInWords } from '../../../core/files/limits.ts'
import { defineTool, type RunContext, replyWithNote, type Tool } from '../../../core/gate/tool.ts'
import type { FilesAction, Touch } from '../../../core/permissions/files.ts'
import { CHUNK_BYTES, chunksAt, readAt } from '../../../lib/disk/bytes.ts'
import { type OpenFile, openFile, stampOf } from '../../../lib/disk/pinned.ts'
import { Failure } from '../../../model/failure.ts'
import { binaryKindOf, formatOf, isPicture, mayBeNotebook } from '../documents/formats.ts'
import type { Selection } from '../documents/order.ts'
import type { Pieces } from '../text/page.ts'
import { type Parts, READS } from './parts.ts'
import { type Reading, readNotebook, readPicture, replyWithAnswer } from './read-document.ts'
import { type LineRange, textPage } from './text-page.ts'

const MAX_LINES = 2000

interface ReadPlan extends FilesAction, LineRange, Selection {
  touches: [Touch]
  /** `lines` reads any text file as it is, and `raw` also one that starts like a PDF. */
  as?: 'lines' | 'raw'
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

export function readTool({ places, seenVersions, documents }: Parts): Tool {
  return defineTool({
    name: 'fs_read',
    description:
      "Read a page of a file as numbered lines, or an image. offset is the first line, from 1; negative counts from the end. Also reads PDF, Office files, notebooks, zip and tar. page picks a PDF's page, a slide, sheet or first cell; picture shows that PDF page or cell's image; member picks from an archive; raw gives the file's own text. Relative paths in fs_* start at your first writable folder.",
    input: z.strictObject({
      path: pathInput,
      offset: z.int().optional(),
      limit: z.int().min(1).optional(),
      column: z.int().min(1).optional(),
      page: z.int().min(1).optional(),
      picture: z.boolean().optional(),
      member: pathInput.optional(),
      raw: z.boolean().optional(),
    }),
    annotations: READS,
    plan: ({ path, offset, limit, column, raw, ...selection }, context): ReadPlan => ({
      kind: 'files',
      touches: [new ClientFileView(places, context).touch(path, 'read')],
      offset: offset ?? 1,
      limit: Math.min(limit ?? MAX_LINES, MAX_LINES),
      column: column ?? 1,
      ...selection,
      ...((offset ?? limit ?? column) !== undefined && { as: 'lines' }),
      ...(raw && { as: 'raw' }),
    }),
    summary: (plan, context) => `read ${new ClientFileView(places, context).forUser(plan.touches[0].path)}`,
    async run(plan, context) {
      const [{ path }] = plan.touches
      const name = new ClientFileView(places, context).forClient(path)
      using file = openFile(path)
      const isWhole = file.size <= CHUNK_BYTES
      const start = await readAt(file.descriptor, 0, Math.min(file.size, CHUNK_BYTES))
      seenVersions.note(context.client.id, path, isWhole ? hash('sha256', start) : stampOf(file.stats))

      const ask: Reading['ask'] = (segment) => documents.read(file, path, { ...plan, segment }, context)
      const reading = { file, name, range: plan, selection: plan, ask }
      const format = plan.as === 'raw' ? undefined : formatOf(start)
      if (isPicture(format)) return await readPicture(reading, format, start)
      const isNotebook = plan.as !== 'raw' && mayBeNotebook(start, path)
      if (format || (isNotebook && (plan.page || plan.picture)))
        return await replyWithAnswer(await ask(), reading)

      const form = formOfStart(start, isWhole)
      if (!form) {
        const about = `${name} is ${binaryKindOf(start)} of ${sizeInWords(file.size)}, so it has no text to show.`
        return replyWithNote([], [about], { content: '', binary: true, size: file.size })
      }
      if (plan.member !== undefined || (plan.page ?? 1) > 1)
        throw new Failure(
          'invalid_input',
          `${name} is read as text, which has no pages or members. Use offset.`,
        )
      const pieces = (): Pieces =>
        isWhole ? [decodeAs(start.subarray(bomBytes(form)), form)] : streamOf(file, form, context)
      const page = await textPage(pieces, plan, name)
      const cells = isNotebook && !plan.as && (await readNotebook(reading, page))
      return cells || replyWithNote(page.lines, [page.note], page.fields)
    },
  })
}
