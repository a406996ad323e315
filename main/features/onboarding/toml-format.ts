// Drawbridge's entry in Codex's config.toml. No library edits TOML in place, so the table is cut and
// added as text, and the parser confirms that nothing else has changed.
import { isDeepStrictEqual } from 'node:util'
import { parse, stringify, TomlError } from 'smol-toml'
import { Failure } from '../../model/failure.ts'
import { type Format, lineEndOf, SERVER_NAME } from './format.ts'

const SECTION = 'mcp_servers'
const keyPattern = (name: string): string => `[ \\t]*["']?${name}["']?[ \\t]*`
const OWN_HEADER = `[ \\t]*\\[${keyPattern(SECTION)}\\.${keyPattern(SERVER_NAME)}[.\\]].*`
const HEADER = String.raw`[ \t]*\[`
const QUIET_LINE = String.raw`[ \t]*(?:#.*)?\r?\n`
/** With the blank line above it, and without the comments below it, which belong to the next table. */
const OWN_TABLE = new RegExp(
  String.raw`(?<=^\uFEFF?|\n)(?:\r?\n)?${OWN_HEADER}(?:\r?\n(?:${QUIET_LINE})*(?!${HEADER})[ \t]*[^\s#].*)*(?:\r?\n)?`,
  'g',
)

export const tomlFormat: Format = {
  entryOf: (text) => split(text).entry,

  withEntry(text, entry) {
    const { rest } = split(text)
    const end = lineEndOf(text)
    let edited = text.replace(OWN_TABLE, '')
    if (entry !== undefined) {
      const table = `${stringify({ [SECTION]: { [SERVER_NAME]: entry } }).trim()}\n`.replaceAll('\n', end)
      const gap = /^\uFEFF?$/.test(edited) ? '' : end.repeat(edited.endsWith('\n') ? 1 : 2)
      edited += gap + table
    }
    if (holds(edited, { rest, entry })) return edited
    throw new Failure(
      'invalid_input',
      `its servers are not written as [${SECTION}.NAME] tables, the only form that Drawbridge edits`,
    )
  },
}

interface Parts {
  entry: unknown
  rest: unknown
}

function split(text: string): Parts {
  try {
    const { [SECTION]: servers = {}, ...others } = parse(text.replace(/^\uFEFF/, ''), {
      integersAsBigInt: 'asNeeded',
    })
    if (typeof servers !== 'object' || Array.isArray(servers))
      throw new Failure('invalid_input', `${SECTION} must be a table`)
    const { [SERVER_NAME]: entry, ...otherServers } = servers as Record<string, unknown>
    return { entry: structuredClone(entry), rest: [others, otherServers] }
  } catch (error) {
    // The parser's own message quotes the lines around the mistake, which may hold a secret.
    if (error instanceof TomlError)
      throw new Failure('invalid_input', `line ${error.line}: this is not valid TOML`)
    throw error
  }
}

function holds(text: string, expected: Parts): boolean {
  try {
    return isDeepStrictEqual(split(text), expected)
  } catch {
    return false
  }
}
