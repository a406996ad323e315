// Drawbridge's entry in a config that is JSON, with or without comments.
import { applyEdits, getNodeValue, type Node, type ParseError } from 'jsonc-parser'
import { setValue } from '../../core/settings/edits.ts'
import { treeOf } from '../../core/settings/parse.ts'
import { Failure } from '../../model/failure.ts'
import { type Format, lineEndOf, SERVER_NAME } from './format.ts'

/** @param section The top-level key that lists the servers. */
export function jsonFormat(section: string): Format {
  function locate(text: string): Record<'root' | 'servers' | 'entry', Node | undefined> {
    const errors: ParseError[] = []
    const root = treeOf(text, errors)
    if (errors[0]) throw problemAt(text, errors[0].offset, 'this is not valid JSON')
    const servers = member(text, root, 'the file', section)
    return { root, servers, entry: member(text, servers, `"${section}"`, SERVER_NAME) }
  }

  function withEntry(text: string, value: unknown): string {
    const { root, servers, entry } = locate(text)
    if (value === undefined) return setValue([section, SERVER_NAME], undefined)(text)
    if (entry) {
      const content = render(text, value, isSpread(text, entry) ? 2 : null)
      return applyEdits(text, [{ offset: entry.offset, length: entry.length, content }])
    }
    if (servers) return prepend(text, servers, 2, SERVER_NAME, value)
    if (root) return prepend(text, root, 1, section, { [SERVER_NAME]: value })
    const end = lineEndOf(text)
    const gap = /(^\uFEFF?|[\r\n])$/.test(text) ? '' : end
    return text + gap + render(text, { [section]: { [SERVER_NAME]: value } }, 0) + end
  }

  return {
    withEntry,
    entryOf(text): unknown {
      const { entry } = locate(text)
      return entry && JSON.parse(JSON.stringify(getNodeValue(entry)))
    },
  }
}

function member(text: string, object: Node | undefined, name: string, key: string): Node | undefined {
  if (!object) return undefined
  if (object.type !== 'object') throw problemAt(text, object.offset, `${name} must be an object`)
  const [first, second] = (object.children ?? []).filter(({ children }) => children?.[0]?.value === key)
  // An edit would change one, and the client would read the other.
  if (second) throw problemAt(text, second.offset, `"${key}" is given twice`)
  return first?.children?.[1]
}

/**
 * Adds a property as the first of its object, by insertion alone. `setValue` would lay out its neighbour
 * again, and part it from the comment at the end of its line.
 */
function prepend(text: string, object: Node, depth: number, key: string, value: unknown): string {
  const isEmpty = object.children?.length === 0
  const comma = isEmpty ? '' : ','
  const inside = object.offset + 1
  const restOfLine = /^[ \t]*(\/\/[^\r\n]*)?(?=[\r\n])/.exec(text.slice(inside))?.[0]
  const newLine = (level: number): string => lineEndOf(text) + indentOf(text).repeat(level)
  const content =
    restOfLine === undefined && !isEmpty
      ? `"${key}": ${render(text, value, null)},`
      : `${newLine(depth)}"${key}": ${render(text, value, depth)}${comma}${restOfLine === undefined ? newLine(depth - 1) : ''}`
  return applyEdits(text, [{ offset: inside + (restOfLine?.length ?? 0), length: 0, content }])
}

/** In the file's own layout. Without a depth, on one line. */
function render(text: string, value: unknown, depth: number | null): string {
  if (depth === null) return JSON.stringify(value)
  const indent = indentOf(text)
  return JSON.stringify(value, null, indent).replaceAll('\n', lineEndOf(text) + indent.repeat(depth))
}

function indentOf(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  '
}

function isSpread(text: string, { offset, length }: Node): boolean {
  return /[\r\n]/.test(text.slice(offset, offset + length))
}

function problemAt(text: string, offset: number, what: string): Failure {
  return new Failure('invalid_input', `line ${text.slice(0, offset).split(/\r\n|\r|\n/).length}: ${what}`)
}
