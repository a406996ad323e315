// Tells which Office document a zip archive is, if it is one.
import type { Answer } from '../answer.ts'
import type { Selection } from '../order.ts'
import { readDocx } from './docx.ts'
import { readOpenDocument } from './opendocument.ts'
import { Part } from './part.ts'
import { readPptx } from './pptx.ts'
import { damaged, Refusal } from './refusal.ts'
import { readXlsx } from './xlsx.ts'
import type { Zip } from './zip.ts'

const BY_FOLDER = {
  'word/': ['a Word document', readDocx],
  'xl/': ['an Excel workbook', readXlsx],
  'ppt/': ['a PowerPoint presentation', readPptx],
} as const

export async function readOffice(zip: Zip, selection: Selection): Promise<Answer | null> {
  let what = 'an Office file'
  try {
    const declared = zip.find('mimetype')
    const type = declared && !declared.isEncrypted ? (await declared.read()).toString('latin1', 0, 100) : ''
    const kind = /^application\/vnd\.oasis\.opendocument\.(text|spreadsheet|presentation)/.exec(type)?.[1]
    if (kind) return await readOpenDocument(zip, kind, selection)

    const [main] = await (await Part.open(zip, '')).related('officeDocument')
    const found = Object.entries(BY_FOLDER).find(([folder]) => main?.name.startsWith(folder))?.[1]
    if (!main || !found) return null
    if (main.name.endsWith('.bin'))
      throw new Refusal(
        'invalid_input',
        'is a binary Excel workbook (.xlsb), which is not read. Convert it to xlsx.',
      )
    what = found[0]
    return await found[1](main, selection)
  } catch (error) {
    throw damaged(what, error)
  }
}
