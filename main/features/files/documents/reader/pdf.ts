// A PDF's text by page, or one page as a picture, with Chromium's PDFium as WebAssembly. It runs no scripts.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { init, type WrappedPdfiumModule } from '@embedpdf/pdfium'
import { countOf } from '../../../../core/files/limits.ts'
import type { Answer } from '../answer.ts'
import { MAX_EDGE, MAX_TEXT_CHARS } from '../limits.ts'
import type { Selection } from '../order.ts'
import { annotationsOf, memoryOf } from './pdf-annotations.ts'
import { chosenPages, damaged, encrypted } from './refusal.ts'

/** FPDF_ERR_PASSWORD and FPDF_ERR_SECURITY. */
const ENCRYPTION_ERRORS = [4, 5]
const WITH_ANNOTATIONS = 1
const WHITE = 0xffffffff
/** After this, the pages so far are a better answer than the time limit. */
const ENOUGH_MS = 15_000
const MAX_NAMED_PAGES = 20

let loading: Promise<WrappedPdfiumModule> | undefined

async function load(): Promise<WrappedPdfiumModule> {
  const engine = await init({ wasmBinary: readFileSync(join(__dirname, 'pdfium.wasm')) })
  engine.PDFiumExt_Init()
  return engine
}

export async function readPdf(bytes: Buffer, { page, picture }: Selection): Promise<Answer> {
  loading ??= load()
  const engine = await loading
  const address = engine.pdfium.wasmExports.malloc(bytes.length)
  memoryOf(engine).set(bytes, address)
  const document = engine.FPDF_LoadMemDocument(address, bytes.length, '')
  if (!document)
    throw ENCRYPTION_ERRORS.includes(engine.FPDF_GetLastError())
      ? encrypted('a PDF')
      : damaged('a PDF', 'its pages cannot be found; raw gives its source')
  const count = engine.FPDF_GetPageCount(document)
  const about = `a PDF of ${countOf(count, 'page')}`
  const numbers = chosenPages(count, picture ? (page ?? 1) : page, 'page')
  if (picture)
    return draw(engine, openFlattened(engine, document, page ?? 1), `${about}. This is page ${page ?? 1}`)

  const form = engine.PDFiumExt_InitFormFillEnvironment(document, engine.PDFiumExt_OpenFormFillInfo())
  const started = Date.now()
  const scanned: number[] = []
  const gaps: string[] = []
  let text = ''
  for (const number of numbers) {
    if (text.length > MAX_TEXT_CHARS / 2 || Date.now() - started > ENOUGH_MS) {
      gaps.push(`It is too long to read whole, so from page ${number} on it is read only with page.`)
      break
    }
    const handle = engine.FPDF_LoadPage(document, number - 1)
    const found = handle ? textOf(engine, handle) : '[This page is damaged.]'
    const annotations = handle ? annotationsOf(engine, document, form, handle) : []
    const isScanned = !found && engine.FPDFPage_CountObjects(handle) > 0
    if (isScanned) scanned.push(number)
    text += `--- Page ${number} ---\n${found || (isScanned ? '[No text, only a scan or a drawing.]' : '[Blank.]')}\n`
    text += annotations.map((line) => `${line}\n`).join('')
    engine.FPDF_ClosePage(handle)
  }
  engine.PDFiumExt_ExitFormFillEnvironment(form)
  engine.FPDF_CloseDocument(document)
  engine.pdfium.wasmExports.free(address)
  if (scanned.length > 0) {
    const named =
      scanned.slice(0, MAX_NAMED_PAGES).join(', ') + (scanned.length > MAX_NAMED_PAGES ? ' and more' : '')
    gaps.push(
      scanned.length === count
        ? 'It is scanned or drawn, and has no text.'
        : `These pages are scanned or drawn, and have no text: ${named}.`,
    )
  }
  return {
    kind: 'text',
    about,
    text,
    hint: 'Set page and picture to see a page.',
    gap: gaps.join(' ') || undefined,
  }
}

/** What was filled into a form lies in annotations, and is drawn once they are merged into the page. */
function openFlattened(engine: WrappedPdfiumModule, document: number, number: number): number {
  const handle = engine.FPDF_LoadPage(document, number - 1)
  if (!handle || engine.FPDFPage_GetAnnotCount(handle) === 0) return handle
  engine.FPDFPage_Flatten(handle, 0)
  engine.FPDF_ClosePage(handle)
  return engine.FPDF_LoadPage(document, number - 1)
}

function textOf(engine: WrappedPdfiumModule, page: number): string {
  const textPage = engine.FPDFText_LoadPage(page)
  const count = Math.max(0, engine.FPDFText_CountChars(textPage))
  const address = engine.pdfium.wasmExports.malloc(2 * (count + 1))
  const length = Math.max(0, engine.FPDFText_GetText(textPage, 0, count, address) - 1)
  const text = Buffer.from(memoryOf(engine).subarray(address, address + 2 * length)).toString('utf16le')
  engine.pdfium.wasmExports.free(address)
  engine.FPDFText_ClosePage(textPage)
  // PDFium joins a word that a line's end has split, and leaves U+FFFE for the hyphen.
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]|\ufffe/gu, '')
    .trim()
}

async function draw(engine: WrappedPdfiumModule, page: number, about: string): Promise<Answer> {
  if (!page) throw damaged('a PDF', 'that page cannot be opened')
  const warning = lacksFont(engine, page)
    ? '. The file lacks a font, so letters may be missing from the picture. Leave picture out to read them'
    : ''
  const size = [engine.FPDF_GetPageWidthF(page), engine.FPDF_GetPageHeightF(page)]
  const [width = 1, height = 1] = size.map((edge) =>
    Math.max(1, Math.round((edge * MAX_EDGE) / Math.max(...size))),
  )
  const bitmap = engine.FPDFBitmap_Create(width, height, 1)
  engine.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE)
  engine.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS)
  const address = engine.FPDFBitmap_GetBuffer(bitmap)
  const pixels = memoryOf(engine).subarray(address, address + 4 * width * height)
  return (await import('./picture.ts')).pictureOfPixels(pixels, width, height, about + warning)
}

/** PDFium brings only Latin fonts, and draws nothing for other letters whose font the file does not hold. */
function lacksFont(engine: WrappedPdfiumModule, page: number): boolean {
  const textPage = engine.FPDFText_LoadPage(page)
  for (let index = engine.FPDFText_CountChars(textPage) - 1; index >= 0; index--) {
    const character = String.fromCharCode(engine.FPDFText_GetUnicode(textPage, index))
    if (!/[^\P{L}\p{Script=Latin}\p{Script=Greek}]/u.test(character)) continue
    const font = engine.FPDFTextObj_GetFont(engine.FPDFText_GetTextObject(textPage, index))
    if (engine.FPDFFont_GetIsEmbedded(font) === 0) return true
  }
  return false
}
