// The servers' entries in Codex's config.toml. No library edits TOML in place, so a table is cut and
// added as text, and the parser confirms that nothing else has changed.
import { isDeepStrictEqual } from 'node:util'
import { parse, stringify, TomlError } from 'smol-toml'
import { Failure } from '../../model/failure.ts'
import { type Format, lineEndOf, SERVER_NAME } from './format.ts'

const SECTION = 'mcp_servers'
const HEADER = String.raw`[ \t]*\[`
const QUIET_LINE = String.raw`[ \t]*(?:#.*)?\r?\n`
const keyPattern = (name: string): string =>
  `[ \\t]*["']?${name.replace(/[^\w\s-]/g, (mark) => (mark < '\x7f' ? `\\${mark}` : mark))}["']?[ \\t]*`

/** With the blank line above each, and without the comments below it, which belong to the next table. */
function tablesOf(name: string): RegExp {
  const header = `[ \\t]*\\[${keyPattern(SECTION)}\\.${keyPattern(name)}[.\\]].*`
  return new RegExp(
    String.raw`(?<=^\uFEFF?|\n)(?:\r?\n)?${header}(?:\r?\n(?:${QUIET_LINE})*(?!${HEADER})[ \t]*[^\s#].*)*(?:\r?\n)?`,
    'g',
  )
}

export const tomlFormat: Format = {
  entryOf: (text) => split(text, SERVER_NAME).entry,

  withEntry(text, entry) {
    const table = entry === undefined ? '' : `${stringify({ [SECTION]: { [SERVER_NAME]: entry } }).trim()}\n`
    return replaced(text, SERVER_NAME, entry, table.replaceAll('\n', lineEndOf(text)))
  },

  serversIn: (text) =>
    Object.entries(read(text).servers).map(([name, value]) => ({
      place: [SECTION, name],
      value: structuredClone(value),
    })),

  without: (text, [, name = '']) => replaced(text, name, undefined, ''),

  withServerOf(text, earlier, [, name = '']) {
    const tables = (earlier.match(tablesOf(name)) ?? []).join('').trim()
    return replaced(text, name, split(earlier, name).entry, tables + lineEndOf(text))
  },
}

function replaced(text: string, name: string, entry: unknown, table: string): string {
  const { rest } = split(text, name)
  let edited = text.replace(tablesOf(name), '')
  if (table) {
    const gap = /^\uFEFF?$/.test(edited) ? '' : lineEndOf(text).repeat(edited.endsWith('\n') ? 1 : 2)
    edited += gap + table
  }
  if (holds(edited, name, { rest, entry })) return edited
  throw new Failure(
    'invalid_input',
    `its servers are not written as [${SECTION}.NAME] tables, the only form that Drawbridge edits`,
  )
}

interface Parts {
  entry: unknown
  rest: unknown
}

function split(text: string, name: string): Parts {
  const { servers, others } = read(text)
  const { [name]: entry, ...otherServers } = servers
  return { entry: structuredClone(entry), rest: [others, otherServers] }
}

function read(text: string): { servers: Record<string, unknown>; others: unknown } {
  try {
    const { [SECTION]: servers = {}, ...others } = parse(text.replace(/^\uFEFF/, ''), {
      integersAsBigInt: 'asNeeded',
    })
    if (typeof servers !== 'object' || Array.isArray(servers))
      throw new Failure('invalid_input', `${SECTION} must be a table`)
    return { servers: servers as Record<string, unknown>, others }
  } catch (error) {
    // The parser's own message quotes the lines around the mistake, which may hold a secret.
    if (error instanceof TomlError)
      throw new Failure('invalid_input', `line ${error.line}: this is not valid TOML`)
    throw error
  }
}

function holds(text: string, name: string, expected: Parts): boolean {
  try {
    return isDeepStrictEqual(split(text, name), expected)
  } catch {
    return false
  }
}
