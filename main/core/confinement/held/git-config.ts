// Reads and edits the text of a git config without running git, which must never be pointed at a file that
// a client wrote. Text is Latin-1 here, so that bytes in any encoding come back as they were.
import { isDeepStrictEqual } from 'node:util'
import { type Edits, withEdits } from './items.ts'

/** A key's values in order. Null stands for a key without `=`, which git reads as true. */
export type Values = (string | null)[]
/** By key as git prints it, such as `remote.origin.url`. */
export type Settings = Map<string, Values>

type Piece =
  | { kind: 'header'; text: string; section: string }
  | { kind: 'setting'; text: string; section: string; key: string; value: string | null }
  | { kind: 'filler'; text: string }

const BYTE_ORDER_MARK = '\xEF\xBB\xBF'
const FILLER = /[ \t\r]*(?:[#;][^\n]*)?(?:\n|$)/y
const HEADER = /[ \t\r]*\[([A-Za-z0-9-][A-Za-z0-9.-]*)(?:[ \t]+"((?:[^"\\\n]|\\[^\n])*)")?\]/y
const NAME = /[ \t\r]*([A-Za-z][A-Za-z0-9-]*)[ \t]*(=|\r?\n|$)/y
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', b: '\b', '\\': '\\', '"': '"', '\n': '' }

/** The three parts of a key. A subsection may hold dots, and is null if there is none. */
export function splitKey(key: string): { section: string; subsection: string | null; name: string } {
  const [first, last] = [key.indexOf('.'), key.lastIndexOf('.')]
  const subsection = first === last ? null : key.slice(first + 1, last)
  return { section: key.slice(0, first), subsection, name: key.slice(last + 1) }
}

/** Null if git would refuse the text too. */
export function parseConfig(text: string): Settings | null {
  const pieces = piecesOf(text)
  if (!pieces) return null
  const settings: Settings = new Map()
  for (const piece of pieces) {
    if (piece.kind !== 'setting') continue
    const values = settings.get(piece.key) ?? []
    values.push(piece.value)
    settings.set(piece.key, values)
  }
  return settings
}

/** Every setting where it stands, which matters around an include. Null if git would refuse the text. */
export function settingsInOrder(text: string): [key: string, value: string | null][] | null {
  const settings = piecesOf(text)?.filter((piece) => piece.kind === 'setting')
  return settings?.map(({ key, value }) => [key, value]) ?? null
}

/** Keeps every line that the edits do not concern. Throws unless the result reads back as intended. */
export function editConfig(text: string, edits: Edits<Values>): string {
  if (edits.size === 0) return text
  const pieces = piecesOf(text === '' || text.endsWith('\n') ? text : `${text}\n`) ?? []
  const lastOfKey = new Map<string, Piece>()
  const lastOfSection = new Map<string, Piece>()
  for (const piece of pieces)
    if (piece.kind === 'setting') {
      lastOfKey.set(piece.key, piece)
      lastOfSection.set(piece.section, piece)
    }
  const linesOf = (key: string): string =>
    (edits.get(key) ?? []).map((value) => lineOf(splitKey(key).name, value)).join('')
  const newKeys = [...edits.keys()].filter((key) => edits.get(key) && !lastOfKey.has(key))
  const added = Map.groupBy(newKeys, (key) => key.slice(0, key.lastIndexOf('.')))

  const blocks: { before: string; after: string }[] = [{ before: '', after: '' }]
  for (const piece of pieces) {
    if (piece.kind === 'header') blocks.push({ before: '', after: '' })
    const block = blocks.at(-1) ?? { before: '', after: '' }
    block.before += piece.text
    if (piece.kind !== 'setting' || !edits.has(piece.key)) block.after += piece.text
    else if (lastOfKey.get(piece.key) === piece) block.after += linesOf(piece.key)
    if (piece.kind === 'setting' && lastOfSection.get(piece.section) === piece)
      block.after += (added.get(piece.section) ?? []).map(linesOf).join('')
  }
  const isEmptied = ({ before, after }: (typeof blocks)[number]): boolean =>
    before !== after && piecesOf(after.trim())?.length === 1
  const result = [
    ...blocks.filter((block) => !isEmptied(block)).map(({ after }) => after),
    ...[...added].flatMap(([section, keys]) =>
      lastOfSection.has(section) ? [] : [headerOf(section), ...keys.map(linesOf)],
    ),
  ].join('')

  const before = parseConfig(text)
  if (!before || !isDeepStrictEqual(parseConfig(result), withEdits(before, edits)))
    throw new Error('git would not read the edited config as intended')
  return result
}

function headerOf(prefix: string): string {
  const { section, subsection } = splitKey(`${prefix}.name`)
  return subsection === null ? `[${section}]\n` : `[${section} "${subsection.replace(/["\\]/g, '\\$&')}"]\n`
}

function lineOf(name: string, value: string | null): string {
  if (value === null) return `\t${name}\n`
  const escaped = value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\t', '\\t')
  return `\t${name} = ${/^ | $|[#;\r\v\f]/.test(value) ? `"${escaped}"` : escaped}\n`
}

function piecesOf(text: string): Piece[] | null {
  if (text.includes('\0')) return null
  const pieces: Piece[] = text.startsWith(BYTE_ORDER_MARK) ? [{ kind: 'filler', text: BYTE_ORDER_MARK }] : []
  let at = pieces[0]?.text.length ?? 0
  let section: string | null = null
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at
    const match = pattern.exec(text)
    at += match?.[0].length ?? 0
    return match
  }
  while (at < text.length) {
    const start = at
    if (take(FILLER)) {
      pieces.push({ kind: 'filler', text: text.slice(start, at) })
      continue
    }
    const [header, name = '', subsection] = take(HEADER) ?? []
    if (header) {
      section =
        name.toLowerCase() + (subsection === undefined ? '' : `.${subsection.replace(/\\(.)/gs, '$1')}`)
      pieces.push({ kind: 'header', text: header, section })
      continue
    }
    const [, variable, sign] = take(NAME) ?? []
    const read = sign === '=' ? valueAt(text, at) : { value: null, end: at }
    if (!variable || !read || section === null) return null
    at = read.end
    const key = `${section}.${variable.toLowerCase()}`
    pieces.push({ kind: 'setting', text: text.slice(start, at), section, key, value: read.value })
  }
  return pieces
}

function valueAt(text: string, start: number): { value: string; end: number } | null {
  let at = start
  const next = (): string => {
    if (text.startsWith('\r\n', at)) at++
    return text[at++] ?? '\n'
  }
  let [value, spaces, isQuoted, isComment] = ['', '', false, false]
  for (let char = next(); char !== '\n'; char = next()) {
    isComment ||= !isQuoted && (char === '#' || char === ';')
    if (isComment) continue
    if (!isQuoted && ' \t\r'.includes(char)) {
      if (value) spaces += ' '
      continue
    }
    const meant = char === '\\' ? ESCAPES[next()] : char === '"' ? '' : char
    if (meant === undefined) return null
    if (char === '"') isQuoted = !isQuoted
    value += spaces + meant
    spaces = ''
  }
  return isQuoted ? null : { value, end: Math.min(at, text.length) }
}
