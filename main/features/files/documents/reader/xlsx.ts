// An Excel workbook as rows. A formula gives the value that was saved with it, and nothing is calculated.
import { format, getFormatDateInfo, isDateFormat, isPercentFormat } from 'numfmt'
import { countOf } from '../../../../core/files/limits.ts'
import type { Answer } from '../answer.ts'
import { MAX_WHOLE_CHARS } from '../limits.ts'
import type { Selection } from '../order.ts'
import type { Part } from './part.ts'
import { chosenPages } from './refusal.ts'
import { Sheet, sheetsHint } from './sheet.ts'
import type { Element } from './xml.ts'

const DATE = 'yyyy-mm-dd'
const TIME = 'hh:mm:ss'
const DURATION = '[h]:mm:ss'
const PERCENT = '%'
/** Keeps the leading zeros of a postcode or an article's number. */
const PADDED = /^00+$/
/** Workbooks from old Macs count days from 1904, and others from 1900. */
const DAYS_UNTIL_1904 = 1462
/** Excel keeps 15 digits, and the rest is the noise of binary fractions. */
const DIGITS = 15

interface Workbook {
  strings: string[]
  /** For each style of cell, how its numbers are written. */
  patterns: (string | undefined)[]
  dayOffset: number
}

export async function readXlsx(main: Part, { page }: Selection): Promise<Answer> {
  const root = await main.xml()
  const entries = root.at('sheets')?.children() ?? []
  const numbers = chosenPages(entries.length, page, 'sheet')
  const strings: string[] = []
  await main.relatedXml(
    'sharedStrings',
    (element) => element.name === 'si' && strings.push(stringOf(element)) > 0,
  )
  const is1904 = ['1', 'true'].includes(root.at('workbookPr')?.attributes.date1904 ?? '')
  const workbook = {
    strings,
    patterns: patternsOf(await main.relatedXml('styles')),
    dayOffset: is1904 ? DAYS_UNTIL_1904 : 0,
  }

  let text = ''
  for (const number of numbers) {
    if (text.length > MAX_WHOLE_CHARS) break
    const entry = entries[number - 1]
    const { name = '', state = 'visible' } = entry?.attributes ?? {}
    text += (await readSheet(await main.follow(entry), workbook)).toText(number, name, state !== 'visible')
  }
  const hint = sheetsHint(entries.map(({ attributes }) => attributes.name ?? ''))
  return { kind: 'text', about: `an Excel workbook of ${countOf(entries.length, 'sheet')}`, text, hint }
}

async function readSheet(part: Part, workbook: Workbook): Promise<Sheet> {
  const sheet = new Sheet()
  let row = 0
  await part.xml((element) => {
    if (element.name === 'mergeCell') sheet.merged.push(element.attributes.ref ?? '')
    if (element.name !== 'row') return false
    row = Number(element.attributes.r ?? row + 1)
    let column = -1
    for (const cell of sheet.isFull ? [] : element.children('c')) {
      const letters = /^[A-Z]{1,3}/.exec(cell.attributes.r ?? '')?.[0]
      column = letters
        ? [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1
        : column + 1
      sheet.set(row, column, cellText(cell, workbook))
    }
    return true
  })
  for (const comment of (await part.relatedXml('comments')).find('comment'))
    sheet.comments.push(`${comment.attributes.ref}: ${stringOf(comment.at('text'))}`)
  return sheet
}

function cellText(cell: Element, { strings, patterns, dayOffset }: Workbook): string {
  const { t: type = 'n', s: style = 0 } = cell.attributes
  if (type === 'inlineStr') return stringOf(cell.at('is'))
  const value = cell.at('v')?.text
  // Libraries that write workbooks save formulas without values.
  if (!value) return type !== 'str' && cell.at('f')?.text ? `=${cell.at('f')?.text}` : ''
  if (type === 's') return strings[Number(value)] ?? ''
  if (type === 'b') return ['1', 'true'].includes(value) ? 'TRUE' : 'FALSE'
  const number = Number(value)
  if (type !== 'n' || !Number.isFinite(number)) return value
  const pattern = patterns[Number(style)]
  if (pattern === PERCENT) return `${Number((number * 100).toPrecision(DIGITS))}%`
  if (!pattern || number < 0)
    return String(Number.isSafeInteger(number) ? number : Number(number.toPrecision(DIGITS)))
  if (PADDED.test(pattern)) return Number.isInteger(number) ? format(pattern, number) : value
  return format(pattern, number + (pattern.startsWith(DATE) ? dayOffset : 0))
}

/** Leaves out the hints on pronunciation, and reads Excel's escapes, such as _x000D_. */
function stringOf(item: Element | undefined): string {
  const runs = item ? [item, ...item.children('r')] : []
  const text = runs.map((run) => run.at('t')?.text ?? '').join('')
  return text.replace(/_x([\dA-F]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)))
}

/** Dates are written in one order, because 03/04 means another day in each country. */
function patternsOf(styles: Element): Workbook['patterns'] {
  const custom = new Map(
    styles
      .at('numFmts')
      ?.children()
      .map(({ attributes }) => [attributes.numFmtId, attributes.formatCode]),
  )
  return (styles.at('cellXfs')?.children() ?? []).map(({ attributes: { numFmtId } }) => {
    const code = custom.get(numFmtId)
    if (code === undefined) return builtInPattern(Number(numFmtId))
    if (PADDED.test(code)) return code
    if (!isDateFormat(code)) return isPercentFormat(code) ? PERCENT : undefined
    if (/\[(h+|m+|s+)\]/i.test(code)) return DURATION
    const { year, month, day, hours, minutes, seconds } = getFormatDateInfo(code)
    return [(year || month || day) && DATE, (hours || minutes || seconds) && TIME].filter(Boolean).join(' ')
  })
}

/** The formats that ECMA-376 numbers, which a workbook does not spell out. Those from 27 on are East Asian. */
function builtInPattern(id: number): string | undefined {
  const within = (low: number, high: number): boolean => id >= low && id <= high
  if (within(9, 10)) return PERCENT
  if (id === 22) return `${DATE} ${TIME}`
  if (id === 46) return DURATION
  if (within(18, 21) || within(32, 33) || within(45, 47)) return TIME
  return within(14, 17) || within(27, 36) || within(50, 58) ? DATE : undefined
}
