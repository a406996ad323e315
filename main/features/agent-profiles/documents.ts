// An agent's JSON and TOML files as plain values. A pointer such as `tokens/access` names a value in one.
import { isDeepStrictEqual } from 'node:util'
import { type ParseError, parse as parseJson, printParseErrorCode } from 'jsonc-parser'
import { parse as parseToml, stringify as stringifyToml, TomlError } from 'smol-toml'

export type Document = Record<string, unknown>

export function isDocument(value: unknown): value is Document {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date)
}

/** It throws the cause if the text is malformed. No cause quotes the text, which can hold a key. */
export function parseDocument(file: string, withMark: string): Document {
  const text = withMark.replace(/^\uFEFF/, '')
  if (file.endsWith('.toml')) {
    try {
      return parseToml(text)
    } catch (error) {
      if (!(error instanceof TomlError)) throw error
      throw new Error(`${error.message.split('\n')[0]} in line ${error.line}`)
    }
  }
  const errors: ParseError[] = []
  const value: unknown = parseJson(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {}
  const [first] = errors
  if (first)
    throw new Error(
      `${printParseErrorCode(first.error)} in line ${text.slice(0, first.offset).split('\n').length}`,
    )
  if (!isDocument(value)) throw new Error('it is not an object')
  return value
}

export function printDocument(file: string, document: Document): string {
  return `${file.endsWith('.toml') ? stringifyToml(document) : JSON.stringify(document, null, 2)}\n`
}

export function valueAt(value: unknown, path: readonly string[]): unknown {
  return path.reduce((at, key) => (isDocument(at) && Object.hasOwn(at, key) ? at[key] : undefined), value)
}

export function textAt(value: unknown, pointer: string): string | undefined {
  const found = valueAt(value, pointer.split('/'))
  return typeof found === 'string' && found !== '' ? found : undefined
}

/** A copy with that value, or without the key if the value is undefined. */
export function withValue(
  document: Document,
  [key = '', ...rest]: readonly string[],
  value: unknown,
): Document {
  const inner = valueAt(document, [key])
  if (value === undefined && (rest.length > 0 ? !isDocument(inner) : inner === undefined)) return document
  const changed = rest.length > 0 ? withValue(isDocument(inner) ? inner : {}, rest, value) : value
  if (changed !== undefined) return { ...document, [key]: changed }
  return Object.fromEntries(Object.entries(document).filter(([name]) => name !== key))
}

/** A copy that has only the values to which those keys lead. */
export function withOnly(document: Document, paths: readonly (readonly string[])[]): Document {
  return paths.reduce<Document>((kept, path) => withValue(kept, path, valueAt(document, path)), {})
}

/** A copy in which each text is what `change` makes of it and of the keys that lead to it. */
export function mapTexts<T>(
  value: T,
  change: (text: string, path: string[]) => string,
  path: string[] = [],
): T {
  if (typeof value === 'string') return change(value, path) as T
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change, path)) as T
  if (!isDocument(value)) return value
  const entries = Object.entries(value).map(([key, item]) => [key, mapTexts(item, change, [...path, key])])
  return Object.fromEntries(entries)
}

export function matches(value: unknown, wanted: Readonly<Record<string, string>>): boolean {
  return Object.entries(wanted).every(([pointer, text]) => textAt(value, pointer) === text)
}

/** Gives `own` with what has changed from `before` to `after`. */
export function withChanges(own: unknown, before: unknown, after: unknown): unknown {
  if (isDeepStrictEqual(before, after)) return own
  if (!isDocument(own) || !isDocument(after)) return after
  const keys = new Set([...Object.keys(own), ...Object.keys(after)])
  const entries = [...keys].map((key) => [
    key,
    withChanges(valueAt(own, [key]), valueAt(before, [key]), valueAt(after, [key])),
  ])
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
}

/** Undefined for a line that is no JSON. */
export function parseLine(line: string): unknown {
  try {
    return JSON.parse(line)
  } catch {
    return undefined
  }
}
