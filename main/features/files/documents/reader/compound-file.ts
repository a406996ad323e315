// Says what one of Microsoft's compound files holds, by the names of its streams. None is read.
import { encrypted, Refusal } from './refusal.ts'

const OLD_FORMATS = [
  ['WordDocument', 'a Word 97-2003 document (.doc)', 'docx'],
  ['PowerPoint Document', 'a PowerPoint 97-2003 presentation (.ppt)', 'pptx'],
  ['Workbook', 'an Excel 97-2003 workbook (.xls)', 'xlsx'],
  ['Book', 'an Excel 95 workbook (.xls)', 'xlsx'],
] as const

/** Each entry of the file's directory has this size, is aligned to it, and starts with a stream's name. */
const ENTRY_BYTES = 128

export function describeCompoundFile(bytes: Buffer): Refusal {
  const placeOf = (stream: string): number => {
    const name = Buffer.from(`${stream}\0`, 'utf16le')
    let at = bytes.indexOf(name)
    while (at > 0 && at % ENTRY_BYTES !== 0) at = bytes.indexOf(name, at + 1)
    return at
  }
  if (placeOf('EncryptedPackage') > 0) return encrypted('an Office file')
  const [, what, successor] = OLD_FORMATS.find(([stream]) => placeOf(stream) > 0) ?? []
  return new Refusal(
    'invalid_input',
    what
      ? `is ${what}, an old format that is not read. Convert it, as with \`soffice --headless --convert-to ${successor}\`.`
      : 'is a Microsoft compound file, such as an Outlook message or an installer, which is not read.',
  )
}
