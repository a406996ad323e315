// A Word document as Markdown. Tracked changes are marked as in CriticMarkup.
import type { Answer } from '../answer.ts'
import { Numbering } from './docx-numbering.ts'
import { heading, image, joinBlocks, link, listItem, table } from './markdown.ts'
import type { Part } from './part.ts'
import type { Element } from './xml.ts'

const CHARACTERS = new Map(Object.entries({ tab: '\t', ptab: '\t', br: '\n', cr: '\n', noBreakHyphen: '-' }))
const CHANGE_MARKS = new Map(Object.entries({ ins: '++', moveTo: '++', del: '--', moveFrom: '--' }))
const NOTE_PREFIXES = new Map(Object.entries({ footnote: '', endnote: 'end', comment: 'comment' }))
const MAX_STYLE_DEPTH = 10
const MAX_COLUMNS = 63
/** The outline level of ordinary text. */
const BODY_LEVEL = 9

export async function readDocx(main: Part): Promise<Answer> {
  const writer = new Writer(
    await main.relatedXml('styles'),
    new Numbering(await main.relatedXml('numbering')),
  )
  const body = (await main.xml()).at('body')
  if (!body) throw new Error('it has no body')
  const blocks = writer.blocks(body, main)
  const hasText = blocks.some((block) => block.replace(/\[Image[^\]]*\]/g, '').trim())

  for (const [kind, prefix] of NOTE_PREFIXES)
    for (const part of await main.related(`${kind}s`))
      for (const note of (await part.xml()).children(kind)) {
        const { id, author } = note.attributes
        const text = writer.blocks(note, part).join(' ').trim()
        if (text) blocks.push(`[^${prefix}${id}]: ${author ? `${author}: ` : ''}${text}`)
      }
  const margins = new Set<string>()
  for (const kind of ['Header', 'Footer'])
    for (const part of await main.related(kind.toLowerCase())) {
      const text = writer
        .blocks(await part.xml(), part)
        .join(' ')
        .trim()
      if (text) margins.add(`${kind}: ${text}`)
    }
  return {
    kind: 'text',
    about: 'a Word document',
    text: joinBlocks([...blocks, ...margins]),
    hint: writer.hasChanges ? 'It has tracked changes, shown as {++added++} and {--deleted--}.' : undefined,
    gap:
      !hasText && body.find('drawing', 'pict').length > 0
        ? 'It has only pictures, as a scan does. They are members under word/media/.'
        : undefined,
  }
}

class Writer {
  hasChanges = false
  readonly #styles: Map<string | undefined, Element>
  readonly #numbering: Numbering
  /** The fields that have begun and not ended. A link can be a field, whose code holds the address. */
  readonly #fields: { code: string; address?: string | undefined }[] = []

  constructor(styles: Element, numbering: Numbering) {
    this.#styles = new Map(styles.children('style').map((style) => [style.attributes.styleId, style]))
    this.#numbering = numbering
  }

  blocks(container: Element, part: Part): string[] {
    return container
      .find('p', 'tbl')
      .map((each) => (each.name === 'p' ? this.#paragraph(each, part) : this.#table(each, part)))
  }

  #table(element: Element, part: Part): string {
    const empty = (count: number): string[] => Array(Math.max(0, Math.min(count || 0, MAX_COLUMNS))).fill('')
    return table(
      element
        .find('tr')
        .map((row) => [
          ...empty(Number(row.value('trPr', 'gridBefore'))),
          ...row
            .find('tc')
            .flatMap((cell) => [
              this.blocks(cell, part).join('\n'),
              ...empty(Number(cell.value('tcPr', 'gridSpan')) - 1),
            ]),
        ]),
    )
  }

  #paragraph(paragraph: Element, part: Part): string {
    // The paragraph itself, then its style, then the styles which that one is based on.
    const sources = [paragraph]
    for (
      let style = this.#styles.get(paragraph.value('pPr', 'pStyle') ?? '');
      style && sources.length < MAX_STYLE_DEPTH;
      style = this.#styles.get(style.value('basedOn') ?? '')
    )
      sources.push(style)
    const property = (...path: string[]): string | undefined =>
      sources.map((source) => source.value(...path)).find(Boolean)

    const depth = Math.min(Math.abs(Number.parseInt(property('pPr', 'numPr', 'ilvl') ?? '0', 10) || 0), 8)
    const marker = this.#numbering.next(property('pPr', 'numPr', 'numId') ?? '', depth)
    // Word splits a change into as many pieces as it has formats.
    const text = this.#inline(paragraph, part)
      .replace(/\+\+\}\{\+\+|--\}\{--/g, '')
      .trim()
    if (!text) return ''
    // A style's id is in the user's language, but its name is in English.
    const named = /^(?:heading (\d)|title)$/i.exec(property('name') ?? '')
    const level = named ? Number(named[1] ?? 1) - 1 : Number(property('pPr', 'outlineLvl') ?? BODY_LEVEL)
    if (level < BODY_LEVEL) return heading(level + 1, marker ? `${marker} ${text}` : text)
    return marker ? listItem(depth, marker, text) : text
  }

  #inline(element: Element, part: Part): string {
    return element
      .children()
      .map((child) => this.#piece(child, part))
      .join('')
  }

  #piece(element: Element, part: Part): string {
    const { name, attributes } = element
    const mark = CHANGE_MARKS.get(name)
    if (mark) {
      const text = this.#inline(element, part)
      this.hasChanges ||= text !== ''
      return text && `{${mark}${text}${mark}}`
    }
    const prefix = NOTE_PREFIXES.get(name.replace(/Reference$/, ''))
    if (prefix !== undefined) return `[^${prefix}${attributes.id}]`
    switch (name) {
      case 't':
      case 'delText':
        return element.text
      case 'pPr':
      case 'rPr':
        return ''
      case 'hyperlink':
        return link(this.#inline(element, part), part.targetOf(element))
      case 'fldSimple':
        return link(this.#inline(element, part), addressIn(attributes.instr ?? ''))
      case 'instrText':
      case 'fldChar':
        return this.#field(element)
      case 'drawing':
      case 'pict': {
        const boxes = element.find('txbxContent').flatMap((box) => this.blocks(box, part))
        return boxes.length > 0
          ? `\n${boxes.join('\n')}\n`
          : image(element.find('docPr')[0]?.attributes.descr)
      }
      default:
        return CHARACTERS.get(name) ?? this.#inline(element, part)
    }
  }

  #field({ attributes: { fldCharType }, text }: Element): string {
    if (fldCharType === 'begin') this.#fields.push({ code: '' })
    const field = fldCharType === 'end' ? this.#fields.pop() : this.#fields.at(-1)
    if (!field) return ''
    if (fldCharType === 'end') return field.address ? `](${field.address})` : ''
    if (!fldCharType) field.code += text
    if (fldCharType !== 'separate') return ''
    field.address = addressIn(field.code)
    return field.address ? '[' : ''
  }
}

function addressIn(fieldCode: string): string | undefined {
  return /^\s*HYPERLINK\s+"([^"]+)"/.exec(fieldCode)?.[1]
}
