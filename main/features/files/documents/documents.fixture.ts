// Documents for the tests. Those in samples/ were made for them: the Office files and PDFs with LibreOffice
// 7.4, the JPEG with Pillow, the HEIC with libheif and a rotation added as phones store it, and the locked
// ones with qpdf, zip and xlsx-populate.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { crc32, deflateRawSync } from 'node:zlib'

export const sample = (name: string) => readFileSync(join(import.meta.dirname, 'samples', name))

export const samples = (...names: string[]) => Object.fromEntries(names.map((name) => [name, sample(name)]))

function numbers(...fields: [bytes: number, value: number][]) {
  return Buffer.concat(
    fields.map(([bytes, value]) => {
      const field = Buffer.alloc(bytes)
      field.writeUIntLE(value, 0, bytes)
      return field
    }),
  )
}

/** @param claimedSize What each member says that it unpacks to. */
export function zipOf(members: Record<string, string | Buffer>, claimedSize?: number) {
  const [bodies, entries] = [[], []]
  let offset = 0
  for (const [path, content] of Object.entries(members)) {
    const [name, packed] = [Buffer.from(path), deflateRawSync(content)]
    const size = claimedSize ?? Buffer.byteLength(content)
    const header = numbers(
      [4, 20],
      [6, 8],
      [4, crc32(content)],
      [4, packed.length],
      [4, size],
      [4, name.length],
    )
    bodies.push(Buffer.concat([Buffer.from('PK\x03\x04'), header, name, packed]))
    entries.push(Buffer.from('PK\x01\x02\x14\0'), header, Buffer.alloc(10), numbers([4, offset]), name)
    offset += bodies.at(-1).length
  }
  const directory = Buffer.concat(entries)
  const end = numbers([4, 0], [2, bodies.length], [2, bodies.length], [4, directory.length], [6, offset])
  return Buffer.concat([...bodies, directory, Buffer.from('PK\x05\x06'), end])
}

export function relations(targets: Record<string, string>) {
  const each = Object.entries(targets).map(
    ([type, to]) => `<Relationship Id="${type}" Type="t/${type}" Target="${to}"/>`,
  )
  return `<Relationships>${each.join('')}</Relationships>`
}

export function docxOf(body: string) {
  return zipOf({
    '_rels/.rels': relations({ officeDocument: 'word/document.xml' }),
    'word/document.xml': `<w:document><w:body>${body}</w:body></w:document>`,
  })
}

/** A PDF with one page for each stream of drawing commands. Readers rebuild the index that it lacks. */
export function pdfOf(...pages: string[]) {
  const resources =
    '<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/ExtGState<</G<</ca 0.5>>>>>>'
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, index) => `${3 + 2 * index} 0 R`).join(' ')}]>>`,
    ...pages.flatMap((commands, index) => [
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources${resources}/Contents ${4 + 2 * index} 0 R>>`,
      `<</Length ${commands.length}>>\nstream\n${commands}\nendstream`,
    ]),
  ]
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('')
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF\n`)
}

export const saying = (text: string) => `BT /F 12 Tf 50 700 Td (${text}) Tj ET`
