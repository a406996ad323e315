import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { ImageMagick, initializeImageMagick } from '@imagemagick/magick-wasm'
import { PNG } from 'pngjs'
import { expect, test } from 'vitest'
import { fileTools } from '../files.fixture.ts'
import { docxOf, pdfOf, relations, sample, samples, saying, zipOf } from './documents.fixture.ts'

/** The size of a result's picture, and which of its corners are red. */
async function look({ result }) {
  await initializeImageMagick(readFileSync('dist/magick.wasm'))
  return ImageMagick.read(Buffer.from(result.content[0].data, 'base64'), (image) => {
    const [right, bottom] = [image.width - 3, image.height - 3]
    const corners = {
      'top left': [2, 2],
      'top right': [right, 2],
      'bottom left': [2, bottom],
      'bottom right': [right, bottom],
    }
    const isRed = ([x, y]) =>
      image.getPixels((pixels) => pixels.getPixel(x, y)[0] - pixels.getPixel(x, y)[2] > 150)
    return `${image.width} × ${image.height}, red: ${Object.keys(corners).filter((name) => isRed(corners[name]))}`
  })
}

test('a PDF is read by page, whatever its name, and a page without text is seen as a picture', async () => {
  const mixed = pdfOf(saying('One'), '1 0 0 rg 0 0 100 100 re f')
  const { must, call } = fileTools({ download: sample('report.pdf'), mixed })
  expect((await must('fs_read', { path: 'download' })).content).toMatch(
    /^--- Page 1 ---\nHarvest report\nThe café.*--- Page 2 ---\nQuinces/s,
  )
  expect((await must('fs_read', { path: 'download', page: 2, limit: 1 })).text).toMatch(
    /^1\t--- Page 2 ---\n.*2 pages.*Continue with page 2 and offset 2/s,
  )
  expect(await call('fs_read', { path: 'download', page: 3 })).toMatchObject({
    code: 'not_found',
    text: expect.stringContaining('only 2 pages'),
  })
  expect((await must('fs_read', { path: 'mixed' })).note).toContain('scanned or drawn, and have no text: 2.')
  expect(await look(await must('fs_read', { path: 'mixed', page: 2, picture: true }))).toBe(
    '1500 × 2000, red: bottom left',
  )
  expect((await must('fs_read', { path: 'mixed', raw: true })).content).toBe(mixed.toString())
})

test("a PDF's fields are named with their values, and a picture says when a font is missing", async () => {
  const widget = (fields) => `<</Subtype/Widget/Rect[0 0 9 9]${fields}>>`
  const annotations = [
    widget('/FT/Tx/T(f1)/TU(Surname)/V(Lovelace)'),
    widget('/FT/Btn/T(Married)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>'),
    widget('/FT/Btn/T(Retired)/V/Off/AS/Off/AP<</N<</Yes 4 0 R>>>>'),
    '<</Subtype/Text/Rect[0 0 9 9]/Contents(Check this)>>',
    '<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(https://a.example/)>>>>',
  ]
  const form = `${pdfOf(saying('Form'))}`
    .replace('/Pages 2 0 R', '$&/AcroForm<</Fields[5 0 R 6 0 R 7 0 R]>>')
    .replace('/Contents 4 0 R', '$&/Annots[5 0 R 6 0 R 7 0 R 8 0 R 9 0 R]')
    .replace(
      'trailer',
      `${annotations.map((each, index) => `${5 + index} 0 obj\n${each}\nendobj\n`).join('')}$&`,
    )
  const chinese = `${pdfOf('BT /F 12 Tf 50 700 Td <4e2d> Tj ET')}`.replace(
    '/Type1/BaseFont/Helvetica',
    '/Type0/Encoding/UniGB-UCS2-H/DescendantFonts[<</Subtype/CIDFontType0/BaseFont/STSong-Light>>]',
  )
  const { must } = fileTools({ form, chinese })
  expect((await must('fs_read', { path: 'form' })).content).toBe(
    '--- Page 1 ---\nForm\n[Field Surname: Lovelace]\n[Field Married: checked]\n[Field Retired: not checked]\n[Comment: Check this]\n[Link: https://a.example/]\n',
  )
  expect((await must('fs_read', { path: 'chinese', picture: true })).text).toContain('lacks a font')
})

test('a text too long for one reading is paged to its end, and a search says how far it got', async () => {
  const lineOf = (number) => `${`${number}`.padStart(999)}\n`
  const lines = Array.from({ length: 8100 }, (_, index) => lineOf(index + 1))
  const { must } = fileTools({ 'log.gz': gzipSync(lines.join(''), { level: 1 }) })
  const read = (range) => must('fs_read', { path: 'log.gz', ...range })
  expect(await read({ offset: 8000, limit: 2 })).toMatchObject({
    content: lineOf(8000) + lineOf(8001),
    next_offset: 8002,
  })
  expect(await read({ offset: -1 })).toMatchObject({ content: lineOf(8100), offset: 8100 })
  expect((await read({ offset: 9000 })).note).toMatch(/ends after 8,?100 lines/)
  expect((await must('fs_search', { path: 'log.gz', pattern: '8100' })).note).toContain('first 8000 lines')
})

test('a text document is Markdown, with its notes, comments and tracked changes', async () => {
  const run = (inside) => `<w:r>${inside}</w:r>`
  const field = [
    '<w:fldChar w:fldCharType="begin"/>',
    '<w:instrText> HYPERLINK "https://a.example" </w:instrText>',
  ]
  field.push(
    '<w:fldChar w:fldCharType="separate"/>',
    '<w:t>A &amp; B</w:t>',
    '<w:fldChar w:fldCharType="end"/>',
  )
  const { must } = fileTools({
    ...samples('report.docx', 'report.odt'),
    field: docxOf(`<w:p>${field.map(run).join('')}</w:p>`),
  })
  const table = '## Prices\n\n| Fruit | Price |\n| --- | --- |\n| Apple \\| pear | 3 |'
  const opening = '# Harvest report\n\nThe café buys [pears](https://shop.example/pears).'
  expect((await must('fs_read', { path: 'report.docx' })).content).toBe(
    `${opening}[^2]\n\n1. Pick\n    - By hand\n2. Pack\n\n${table}\n\nQuinces ship on {--Monday--}{++Friday++}.[^comment0]\n\n[^2]: Only ripe ones.\n\n[^comment0]: Reviewer: Is that firm?\n`,
  )
  expect((await must('fs_read', { path: 'report.odt' })).content).toBe(
    `${opening}^[Only ripe ones.]\n\n- Pick\n    - By hand\n- Pack\n\n${table}\n\nQuinces ship on Friday.^[Comment: Is that firm?]\n`,
  )
  expect((await must('fs_read', { path: 'field' })).content).toBe('[A & B](https://a.example)\n')
})

test('slides come with their notes, and sheets as rows with dates, values and merged cells', async () => {
  const cells =
    '<x:c s="1"><x:v>1.5</x:v></x:c><x:c r="AB7"><x:f>A7+1</x:f></x:c><x:c t="b"><x:v>1</x:v></x:c>' +
    '<x:c s="2"><x:v>123</x:v></x:c><x:c><x:v>1234567890123456</x:v></x:c>'
  const mac = zipOf({
    '_rels/.rels': relations({ officeDocument: '/xl/workbook.xml' }),
    'xl/_rels/workbook.xml.rels': relations({ worksheet: 'a.xml', styles: 'styles.xml' }),
    'xl/workbook.xml':
      '<workbook><workbookPr date1904="1"/><sheets><sheet name="Old" state="hidden" r:id="worksheet"/></sheets></workbook>',
    'xl/styles.xml':
      '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/><xf numFmtId="164"/></cellXfs></styleSheet>',
    'xl/a.xml': `<x:worksheet><x:sheetData><x:row r="7">${cells}</x:row></x:sheetData></x:worksheet>`,
  })
  const { must } = fileTools({ ...samples('talk.pptx', 'talk.odp', 'orders.xlsx', 'orders.ods'), mac })
  const read = async (path, page?) => (await must('fs_read', { path, page })).content
  for (const path of ['talk.pptx', 'talk.odp'])
    expect(await read(path)).toBe(
      '--- Slide 1 ---\n# Harvest\n\n- Pears\n    - Ripe\n\nNotes: Speak slowly.\n--- Slide 2 ---\n# Quinces\n',
    )
  const tax = '--- Sheet 2: Tax ---\n| Row | A | B |\n| 1 | Rate | 7% |\n'
  for (const path of ['orders.xlsx', 'orders.ods'])
    expect(await read(path)).toBe(
      `--- Sheet 1: Orders ---\nMerged cells: A1:C1\n| Row | A | B | C |\n| 1 | Autumn |\n| 2 | Quinces | 2026-03-04 | 0.1 |\n| 3 | Pears |  | 0.2 |\n| 5 | Sum |  | 0.3 |\n${tax}`,
    )
  expect(await read('orders.xlsx', 2)).toBe(tax)
  expect(await read('mac')).toBe(
    '--- Sheet 1: Old (hidden) ---\n| Row | A | AB | AC | AD | AE |\n| 7 | 1904-01-02 12:00:00 | =A7+1 | TRUE | 00123 | 1234567890123456 |\n',
  )
})

test("a slide's table and chart are tables", async () => {
  const cell = (text) => `<a:tc><a:txBody><a:p><a:r><a:t>${text}</a:t></a:r></a:p></a:txBody></a:tc>`
  const values = (name, ...each) =>
    `<c:${name}>${each.map((one) => `<c:pt><c:v>${one}</c:v></c:pt>`).join('')}</c:${name}>`
  const deck = zipOf({
    '_rels/.rels': relations({ officeDocument: 'ppt/presentation.xml' }),
    'ppt/_rels/presentation.xml.rels': relations({ slide: 'slides/a.xml' }),
    'ppt/presentation.xml':
      '<p:presentation><p:sldIdLst><p:sldId id="256" r:id="slide"/></p:sldIdLst></p:presentation>',
    'ppt/slides/_rels/a.xml.rels': relations({ chart: '../chart.xml' }),
    'ppt/slides/a.xml': `<p:sld show="0"><a:tbl><a:tr>${cell('A')}${cell('B')}</a:tr></a:tbl></p:sld>`,
    'ppt/chart.xml': `<c:chartSpace><c:ser>${values('tx', 'Sold')}${values('cat', 'May')}${values('val', 4)}</c:ser></c:chartSpace>`,
  })
  expect((await fileTools({ deck }).must('fs_read', { path: 'deck' })).content).toBe(
    '--- Slide 1 (hidden) ---\n| A | B |\n| --- | --- |\n\nChart:\n\n|  | May |\n| --- | --- |\n| Sold | 4 |\n',
  )
})

test('a notebook is shown as cells, and a program still gets its exact text from content', async () => {
  const picture = PNG.sync.write(new PNG({ width: 4, height: 4 })).toString('base64')
  const outputs = [
    { output_type: 'stream', name: 'stdout', text: ['10%\r100%\n'] },
    { output_type: 'display_data', data: { 'image/png': picture, 'text/plain': '<Figure>' } },
    { output_type: 'error', ename: 'E', evalue: 'no', traceback: ['\x1b[31mE\x1b[0m: no'] },
  ]
  const cells = [
    { cell_type: 'markdown', source: [`![](data:image/png;base64,${'A'.repeat(50_000)})`] },
    { cell_type: 'code', execution_count: 3, source: 'plot()', outputs },
  ]
  const json = JSON.stringify({ cells, nbformat: 4 }, null, 1)
  const small = JSON.stringify({ nbformat: 4, cells: cells.slice(1) })
  const { must } = fileTools({ 'a.ipynb': json, 'conflict.ipynb': `<<<<<<< HEAD\n${json}`, small })
  const second =
    '--- Cell 2 (code, run 3) ---\nplot()\n[stdout]\n100%\n[output, image/png]\n<Figure>\n[error]\nE: no\n'
  let page = await must('fs_read', { path: 'a.ipynb' })
  expect(page.cells).toBe(`--- Cell 1 (markdown) ---\n![](data:image/png;base64,…)\n${second}`)
  expect(page.text.startsWith(page.cells)).toBe(true)
  expect(JSON.stringify(page.result)).not.toContain('AAAA')
  expect(page.note).toContain('These are all its cells')
  let exact = page.content
  while (page.next_offset) {
    page = await must('fs_read', { path: 'a.ipynb', offset: page.next_offset, column: page.next_column })
    exact += page.content
  }
  expect(exact).toBe(json)
  expect((await must('fs_read', { path: 'small' })).content).toBe(small)
  expect((await must('fs_read', { path: 'a.ipynb', page: 2 })).content).toBe(second)
  expect((await must('fs_read', { path: 'a.ipynb', page: 2, picture: true })).result.content[0].data).toBe(
    picture,
  )
  expect((await must('fs_read', { path: 'conflict.ipynb' })).text).toMatch(/^1\t<<<<<<< HEAD/)
})

test('an archive is listed, and a member reads as the file that it is', async () => {
  const files = fileTools({
    'a.zip': zipOf({ 'docs/': '', '../café.txt': 'one\r\ntwo', 'docs/talk.pptx': sample('talk.pptx') }),
    'outer.zip': zipOf({ 'in/inner.zip': zipOf({ 'docs/a.txt': 'deep' }) }),
    'log.gz': gzipSync('started\n'),
    'in/report.pdf': sample('report.pdf'),
  })
  execFileSync('sh', ['-c', 'tar -czf a.tgz ./in && tar -cf a.tar in'], { cwd: files.shop })
  const read = async (path, member?) => (await files.must('fs_read', { path, member })).content
  expect(await read('a.zip')).toMatch(/^docs\/ \(folder\)\n..\/café.txt \(8 bytes\)\ndocs\/talk.pptx/)
  expect(await read('a.zip', '../café.txt')).toBe('one\r\ntwo')
  expect(await read('a.zip', 'docs/talk.pptx')).toContain('# Harvest')
  expect(await read('a.tar')).toMatch(/^in\/ \(folder\)\nin\/report.pdf \([\d.]+ KB\)\n$/)
  expect(await read('a.tgz', 'in/report.pdf')).toContain('Harvest report')
  expect(await read('outer.zip', 'in/inner.zip/docs/a.txt')).toBe('deep')
  expect(await read('log.gz')).toBe('started\n')
  expect((await files.call('fs_read', { path: 'a.tgz', member: 'no' })).code).toBe('not_found')
})

test('a photo is turned upright and scaled to fit', async () => {
  const { must } = fileTools(samples('sideways.jpg', 'photo.heic'))
  const photo = await must('fs_read', { path: 'sideways.jpg' })
  expect(photo.text).toContain('scaled from 3024 × 4032')
  expect(await look(photo)).toBe('1500 × 2000, red: top right')
  const heic = await must('fs_read', { path: 'photo.heic' })
  expect(heic.result.content[0].mimeType).toBe('image/jpeg')
  expect(await look(heic)).toBe('96 × 128, red: top right')
})

test('a file that cannot be read says what it is', async () => {
  const files = fileTools({
    ...samples('locked.pdf', 'locked.xlsx', 'locked.zip', 'report.doc', 'orders.xls'),
    'cut.docx': sample('report.docx').subarray(0, 3000),
    'cut.pdf': sample('report.pdf').subarray(0, 3000),
    'a.7z': Buffer.from('377abcaf271c0004', 'hex'),
  })
  const said = async (path, member?) => (await files.call('fs_read', { path, member })).text
  expect(await said('locked.pdf')).toContain('a PDF that is encrypted')
  expect(await said('locked.xlsx')).toContain('an Office file that is encrypted')
  expect(await said('locked.zip', 'report.fodt')).toMatch(/^report.fodt in .* is encrypted/)
  expect(await said('report.doc')).toContain('Word 97-2003')
  expect(await said('orders.xls')).toContain('Excel 97-2003')
  expect(await said('cut.docx')).toContain('an Office file that is damaged')
  expect(await said('cut.pdf')).toContain('a PDF that is damaged')
  expect(await said('a.7z')).toContain('a 7z archive')
})
