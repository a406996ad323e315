// A PowerPoint presentation as Markdown, slide by slide, with the speaker's notes.
import { countOf } from '../../../../core/files/limits.ts'
import type { Answer } from '../answer.ts'
import type { Selection } from '../order.ts'
import { heading, image, link, listItem, slide, table } from './markdown.ts'
import type { Part } from './part.ts'
import { chosenPages } from './refusal.ts'
import type { Element } from './xml.ts'

/** Placeholders that repeat on every slide. */
const MARGINS = ['sldNum', 'dt', 'ftr', 'hdr', 'sldImg']

export async function readPptx(main: Part, { page }: Selection): Promise<Answer> {
  const slides = (await main.xml()).at('sldIdLst')?.children() ?? []
  let text = ''
  for (const number of chosenPages(slides.length, page, 'slide')) {
    const part = await main.follow(slides[number - 1])
    const root = await part.xml()
    const blocks = root.find('sp', 'tbl', 'pic').flatMap((shape) => blocksOf(shape, part))
    for (const diagram of await part.related('diagramData'))
      blocks.push(...linesOf(await diagram.xml(), diagram).map((line) => listItem(0, '-', line)))
    for (const chart of await part.related('chart')) blocks.push(...chartOf(await chart.xml(), chart))
    const notes = (await part.relatedXml('notesSlide'))
      .find('sp')
      .filter((shape) => !MARGINS.includes(roleOf(shape)))
    const isHidden = ['0', 'false'].includes(root.attributes.show ?? '')
    text += slide(number, isHidden, blocks, notes.flatMap((shape) => linesOf(shape, part)).join('\n'))
  }
  return { kind: 'text', about: `a PowerPoint presentation of ${countOf(slides.length, 'slide')}`, text }
}

/** A placeholder without a type holds the slide's content. */
function roleOf(shape: Element): string {
  const placeholder = shape.at('nvSpPr', 'nvPr', 'ph')
  return placeholder ? (placeholder.attributes.type ?? 'body') : ''
}

function blocksOf(shape: Element, part: Part): string[] {
  if (shape.name === 'pic') return [image(shape.at('nvPicPr', 'cNvPr')?.attributes.descr)]
  if (shape.name === 'tbl')
    return [
      table(
        shape.children('tr').map((row) => row.children('tc').map((cell) => linesOf(cell, part).join('\n'))),
      ),
    ]
  const role = roleOf(shape)
  if (MARGINS.includes(role)) return []
  if (role === 'title' || role === 'ctrTitle') {
    const title = linesOf(shape, part).join(' ')
    return title ? [heading(1, title)] : []
  }
  return shape.find('p').map((paragraph) => {
    const text = textOf(paragraph, part)
    const style = paragraph.at('pPr')
    const marker = style?.at('buAutoNum')
      ? '1.'
      : (style?.at('buChar') || (role === 'body' && !style?.at('buNone'))) && '-'
    return text && marker ? listItem(Number(style?.attributes.lvl ?? 0), marker, text) : text
  })
}

/** A chart keeps a copy of the values that it shows. */
function chartOf(chart: Element, part: Part): string[] {
  const values = (series: Element | undefined, name: string): string[] =>
    series
      ?.at(name)
      ?.find('v')
      .map(({ text }) => text) ?? []
  const all = chart.find('ser')
  const rows = all.map((series) => [
    values(series, 'tx').join(' '),
    ...values(series, 'val'),
    ...values(series, 'yVal'),
  ])
  const title = chart.at('chart', 'title')
  return [
    `Chart: ${title ? linesOf(title, part).join(' ') : ''}`.trim(),
    table([['', ...values(all[0], 'cat'), ...values(all[0], 'xVal')], ...rows]),
  ]
}

function linesOf(container: Element, part: Part): string[] {
  return container
    .find('p')
    .map((paragraph) => textOf(paragraph, part))
    .filter(Boolean)
}

function textOf(paragraph: Element, part: Part): string {
  const pieces = paragraph
    .children()
    .map((run) =>
      run.name === 'br' ? '\n' : link(run.at('t')?.text ?? '', part.targetOf(run.at('rPr', 'hlinkClick'))),
    )
  return pieces.join('').trim()
}
