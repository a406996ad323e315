// The servers' entries in a config that is JSON, with or without comments.
import { applyEdits, getNodeValue, type Node, type ParseError } from 'jsonc-parser'
import { Failure } from '../../model/failure.ts'
import { setValue } from '../settings/edits.ts'
import { treeOf } from '../settings/parse.ts'
import { type Format, type ListedServer, lineEndOf, SERVER_NAME } from './format.ts'

/**
 * @param section The top-level key that lists the servers.
 * @param projects The top-level key under which each project's folder has such a section too.
 */
export function jsonFormat(section: string, projects?: string): Format {
  const nodeAt = (text: string, place: readonly string[], root = locate(text).root): Node | undefined =>
    place.reduce(
      (node, key, index) => member(text, node, index ? `"${place[index - 1]}"` : 'the file', key),
      root,
    )

  function serversIn(text: string): ListedServer[] {
    const { root } = locate(text)
    const keysAt = (place: string[]): string[] => {
      const node = nodeAt(text, place, root)
      return node?.type === 'object' ? (node.children ?? []).map(({ children }) => children?.[0]?.value) : []
    }
    const inProjects = projects ? keysAt([projects]).map((folder) => [projects, folder, section]) : []
    return [[section], ...inProjects].flatMap((parent) =>
      keysAt(parent).map((name) => {
        const place = [...parent, name]
        return { place, value: plainValueOf(nodeAt(text, place, root)) }
      }),
    )
  }

  function withServerOf(text: string, earlier: string, place: readonly string[]): string {
    const { offset, length } = (nodeAt(earlier, place) as Node).parent as Node
    const parent = place.slice(0, -1)
    const ready = nodeAt(text, parent) ? text : setValue(parent, {})(text)
    return prepend(ready, nodeAt(ready, parent) as Node, place.length, () =>
      earlier.slice(offset, offset + length),
    )
  }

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
    if (servers)
      return prepend(text, servers, 2, (depth) => `"${SERVER_NAME}": ${render(text, value, depth)}`)
    if (root)
      return prepend(
        text,
        root,
        1,
        (depth) => `"${section}": ${render(text, { [SERVER_NAME]: value }, depth)}`,
      )
    const end = lineEndOf(text)
    const gap = /(^\uFEFF?|[\r\n])$/.test(text) ? '' : end
    return text + gap + render(text, { [section]: { [SERVER_NAME]: value } }, 0) + end
  }

  return {
    withEntry,
    entryOf: (text) => plainValueOf(locate(text).entry),
    serversIn,
    without: (text, place) => setValue([...place], undefined)(text),
    withServerOf,
  }
}

function plainValueOf(node: Node | undefined): unknown {
  return node && JSON.parse(JSON.stringify(getNodeValue(node)))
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
function prepend(
  text: string,
  object: Node,
  depth: number,
  property: (depth: number | null) => string,
): string {
  const isEmpty = object.children?.length === 0
  const comma = isEmpty ? '' : ','
  const inside = object.offset + 1
  const restOfLine = /^[ \t]*(\/\/[^\r\n]*)?(?=[\r\n])/.exec(text.slice(inside))?.[0]
  const newLine = (level: number): string => lineEndOf(text) + indentOf(text).repeat(level)
  const content =
    restOfLine === undefined && !isEmpty
      ? `${property(null)},`
      : `${newLine(depth)}${property(depth)}${comma}${restOfLine === undefined ? newLine(depth - 1) : ''}`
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
