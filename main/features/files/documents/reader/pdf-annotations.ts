// What a PDF's page holds beside its own text: the fields of a form, comments, and the addresses of links.
import type { WrappedPdfiumModule } from '@embedpdf/pdfium'

/** FPDF_ANNOT_LINK, FPDF_ANNOT_POPUP and FPDF_ANNOT_WIDGET. A popup repeats the comment that it belongs to. */
const [LINK, POPUP, WIDGET] = [2, 16, 20]
/** FPDF_FORMFIELD_PUSHBUTTON, FPDF_FORMFIELD_CHECKBOX and FPDF_FORMFIELD_RADIOBUTTON. */
const [BUTTON, CHECKBOX, RADIO] = [1, 2, 3]

/** It is replaced whenever the memory grows, so it cannot be kept. */
export const memoryOf = ({ pdfium }: WrappedPdfiumModule): Uint8Array =>
  (pdfium as unknown as { HEAPU8: Uint8Array }).HEAPU8

/** @param copy One of PDFium's functions that give a string's size in bytes, and copy it if it fits. */
function stringFrom(
  engine: WrappedPdfiumModule,
  copy: (address: number, size: number) => number,
  encoding: BufferEncoding = 'utf16le',
): string {
  const size = copy(0, 0)
  const address = engine.pdfium.wasmExports.malloc(size)
  copy(address, size)
  const text = Buffer.from(memoryOf(engine).subarray(address, address + size)).toString(encoding)
  engine.pdfium.wasmExports.free(address)
  return text.replace(/\p{Cc}+/gu, ' ').trim()
}

function fieldOf(engine: WrappedPdfiumModule, form: number, widget: number): string {
  const read = (get: WrappedPdfiumModule['FPDFAnnot_GetFormFieldName']): string =>
    stringFrom(engine, (...buffer) => get(form, widget, ...buffer))
  const type = engine.FPDFAnnot_GetFormFieldType(form, widget)
  const own = (key: string): string =>
    stringFrom(engine, (...buffer) => engine.FPDFAnnot_GetStringValue(widget, key, ...buffer))
  // A box is drawn in the state that AS names. FPDFAnnot_IsChecked knows only the pages that a viewer has open.
  const isChecked = !['', 'Off'].includes(own('AS') || own('V'))
  if (type === BUTTON || (type === RADIO && !isChecked)) return ''
  // The alternate name is the one for people, where the other is often like "f1_01[0]".
  const name =
    read(engine.FPDFAnnot_GetFormFieldAlternateName) || read(engine.FPDFAnnot_GetFormFieldName) || own('T')
  const value = read(engine.FPDFAnnot_GetFormFieldValue) || own('V') || '(empty)'
  return `[Field ${name}: ${type === CHECKBOX ? (isChecked ? 'checked' : 'not checked') : value}]`
}

function lineOf(engine: WrappedPdfiumModule, document: number, form: number, annotation: number): string {
  const subtype = engine.FPDFAnnot_GetSubtype(annotation)
  if (subtype === POPUP) return ''
  if (subtype === WIDGET) return fieldOf(engine, form, annotation)
  if (subtype === LINK) {
    const action = engine.FPDFLink_GetAction(engine.FPDFAnnot_GetLink(annotation))
    const address = stringFrom(
      engine,
      (...buffer) => engine.FPDFAction_GetURIPath(document, action, ...buffer),
      'utf8',
    )
    return address && `[Link: ${address}]`
  }
  const comment = stringFrom(engine, (...buffer) =>
    engine.FPDFAnnot_GetStringValue(annotation, 'Contents', ...buffer),
  )
  return comment && `[Comment: ${comment}]`
}

/** One line for each. */
export function annotationsOf(
  engine: WrappedPdfiumModule,
  document: number,
  form: number,
  page: number,
): string[] {
  const lines = Array.from({ length: engine.FPDFPage_GetAnnotCount(page) }, (_, index) => {
    const annotation = engine.FPDFPage_GetAnnot(page, index)
    const line = lineOf(engine, document, form, annotation)
    engine.FPDFPage_CloseAnnot(annotation)
    return line
  })
  // A link that runs over several lines has an annotation for each.
  return lines.filter((line, index) => line && !(line.startsWith('[Link') && line === lines[index - 1]))
}
