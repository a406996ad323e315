// Hands a file to the parser of its format. Each parser is loaded when it is first needed.
import { decode } from '../../../../core/files/encoding.ts'
import { sizeInWords } from '../../../../core/files/limits.ts'
import type { Answer } from '../answer.ts'
import { binaryKindOf, formatOf, isPicture, mayBeNotebook } from '../formats.ts'
import type { Selection } from '../order.ts'
import { type Archive, readArchive } from './archive.ts'
import { describeCompoundFile } from './compound-file.ts'
import { damaged, Refusal } from './refusal.ts'
import { segmentOf } from './segments.ts'

/** An archive can hold itself. */
const MAX_DEPTH = 3

export async function readDocument(
  bytes: Buffer,
  name: string,
  selection: Selection,
  depth = 0,
): Promise<Answer> {
  if (depth > MAX_DEPTH) throw new Refusal('too_large', `is packed more than ${MAX_DEPTH} levels deep.`)
  const answer = await parse(bytes, name, selection, depth)
  if (answer.kind !== 'text') return answer
  if (selection.picture)
    throw new Refusal(
      'invalid_input',
      `is ${answer.about}. Only a PDF's page or a notebook's cell has a picture.`,
    )
  return segmentOf(answer, selection.segment)
}

async function parse(bytes: Buffer, name: string, selection: Selection, depth: number): Promise<Answer> {
  const format = formatOf(bytes)
  const unpack = (archive: Archive): Promise<Answer> =>
    readArchive(archive, selection, (...member) => readDocument(...member, depth + 1)).catch((error) => {
      throw damaged(archive.about, error)
    })

  if (format === 'zip') {
    const zip = await (await import('./zip.ts')).Zip.open(bytes)
    const office =
      selection.member === undefined && (await (await import('./office.ts')).readOffice(zip, selection))
    return office || unpack(zip)
  }
  if (format === 'tar' || format === 'gzip') {
    const { tarArchive, unzipUnlessTar } = await import('./tar.ts')
    const content = format === 'gzip' && (await unzipUnlessTar(bytes))
    if (!content) return unpack(tarArchive(bytes, format === 'gzip'))
    return readDocument(content, name.replace(/\.gz$/, ''), selection, depth + 1)
  }
  if (format === 'compound') throw describeCompoundFile(bytes)
  if (selection.member !== undefined)
    throw new Refusal('invalid_input', 'is not an archive, so it has no members.')
  if (format === 'pdf') return (await import('./pdf.ts')).readPdf(bytes, selection)
  if (isPicture(format)) return (await import('./picture.ts')).readPicture(bytes, format)

  const text = decode(bytes)?.text
  if (text === undefined)
    throw new Refusal(
      'invalid_input',
      `is ${binaryKindOf(bytes)} of ${sizeInWords(bytes.length)}, so it has no text to show.`,
    )
  const notebook =
    mayBeNotebook(bytes, name) && (await (await import('./notebook.ts')).readNotebook(text, selection))
  if (notebook === null && selection.page)
    throw new Refusal(
      'invalid_input',
      'is not a valid notebook of version 4. Leave page out to read its text.',
    )
  return notebook || { kind: 'text', about: 'a text file', text }
}
