// LibreOffice's own formats, odt, ods and odp, in the same form as Microsoft's.
import { countOf } from '../../../../core/files/limits.ts'
import type { Answer } from '../answer.ts'
import type { Selection } from '../order.ts'
import { heading, image, joinBlocks, link, listItem, slide, table } from './markdown.ts'
import { xmlIn } from './part.ts'
import { chosenPages, encrypted } from './refusal.ts'
import { columnName, Sheet, sheetsHint } from './sheet.ts'
import { Element } from './xml.ts'
import type { Zip } from './zip.ts'

const MAX_SPACES = 100

export async function readOpenDocument(zip: Zip, kind: string, { page }: Selection): Promise<Answer> {
  if ((await xmlIn(zip, 'META-INF/manifest.xml')).find('encryption-data').length > 0)
    throw encrypted('an OpenDocument file')
  const body = (await xmlIn(zip, 'content.xml')).at('body', kind)
  if (!body) throw new Error('it has no body')
  if (kind === 'text') {
    const hint =
      body.at('tracked-changes', 'changed-region') &&
      'It has tracked changes, shown as if they were accepted.'
    return { kind: 'text', about: 'an OpenDocument text', text: joinBlocks(blocksOf(body)), hint }
  }
  const unit = kind === 'spreadsheet' ? 'sheet' : 'slide'
  const pages = body.children(unit === 'sheet' ? 'table' : 'page')
  const texts = chosenPages(pages.length, page, unit).map((number) => {
    const element = pages[number - 1] ?? new Element('')
    if (unit === 'sheet') return sheetOf(element).toText(number, element.attributes.name ?? '', false)
    return slide(number, false, blocksOf(element), element.children('notes').flatMap(blocksOf).join('\n'))
  })
  const hint = unit === 'sheet' ? sheetsHint(pages.map(({ attributes }) => attributes.name ?? '')) : undefined
  return {
    kind: 'text',
    about: `an OpenDocument ${kind} of ${countOf(pages.length, unit)}`,
    text: texts.join(''),
    hint,
  }
}

const cellsOf = (row: Element): Element[] => row.find('table-cell', 'covered-table-cell')

function blocksOf(container: Element): string[] {
  return container.children().flatMap((element) => {
    const { name, attributes } = element
    if (name === 'tracked-changes' || name === 'notes' || name === 'annotation') return []
    if (name === 'p') return inline(element)
    if (name === 'h') return heading(Number(attributes['outline-level'] ?? 1), inline(element))
    if (name === 'frame' && attributes.class === 'title') return heading(1, blocksOf(element).join(' '))
    if (name === 'image') return image(container.at('desc')?.text)
    if (name === 'list') return itemsOf(element, 0)
    if (name !== 'table') return blocksOf(element)
    return table(
      element.find('table-row').map((row) => cellsOf(row).map((cell) => blocksOf(cell).join('\n'))),
    )
  })
}

function itemsOf(list: Element, level: number): string[] {
  return list.find('p', 'h', 'list').flatMap((each) => {
    if (each.name === 'list') return itemsOf(each, level + 1)
    return each.name === 'h'
      ? heading(Number(each.attributes['outline-level'] ?? 1), inline(each))
      : listItem(level, '-', inline(each))
  })
}

function inline(element: Element): string {
  const pieces = element.content.map((each) => {
    if (typeof each === 'string') return each.replace(/\s*\n\s*/g, ' ')
    const { name, attributes } = each
    if (name === 's') return ' '.repeat(Math.min(Number(attributes.c ?? 1), MAX_SPACES))
    if (name === 'tab') return '\t'
    if (name === 'line-break') return '\n'
    if (name === 'a') return link(inline(each), attributes.href)
    if (name === 'note') return `^[${blocksOf(each).join(' ').trim()}]`
    if (name === 'annotation') return `^[Comment: ${blocksOf(each).join(' ')}]`
    return name === 'frame' ? blocksOf(each).join('\n') : inline(each)
  })
  return pieces.join('')
}

function sheetOf(element: Element): Sheet {
  const sheet = new Sheet()
  const count = ({ attributes }: Element, name: string): number =>
    Math.max(1, Number(attributes[`number-${name}`]) || 1)
  let row = 1
  for (const line of element.find('table-row')) {
    let column = 0
    for (const cell of cellsOf(line)) {
      const { value, 'date-value': date, 'value-type': type } = cell.attributes
      const text =
        date?.replace('T', ' ') ?? (type === 'float' ? value : undefined) ?? blocksOf(cell).join('\n')
      // Equal neighbours are stored once, and so are the million empty rows at a sheet's end.
      for (let down = 0; text && !sheet.isFull && down < count(line, 'rows-repeated'); down++)
        for (let across = 0; !sheet.isFull && across < count(cell, 'columns-repeated'); across++)
          sheet.set(row + down, column + across, text)
      const place = `${columnName(column)}${row}`
      const end = `${columnName(column + count(cell, 'columns-spanned') - 1)}${row + count(cell, 'rows-spanned') - 1}`
      if (end !== place) sheet.merged.push(`${place}:${end}`)
      for (const comment of cell.children('annotation'))
        sheet.comments.push(`${place}: ${blocksOf(comment).join(' ')}`)
      column += count(cell, 'columns-repeated')
    }
    row += count(line, 'rows-repeated')
  }
  return sheet
}
