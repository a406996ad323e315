// Changes to the text of settings.json that leave comments, layout and unknown keys as they are.
import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  getNodeValue,
  type JSONPath,
  modify,
  type Node,
} from 'jsonc-parser'
import type { AllowlistEntry } from '../../model/settings.ts'
import { treeOf } from './parse.ts'

export type Edit = (text: string) => string

/** Without a value, removes the key. */
export function setValue(path: JSONPath, value: unknown): Edit {
  return (text) => {
    if (value !== undefined) return write(text, path, value)
    const property = nodeAt(text, path)?.parent
    return property ? cut(text, property) : text
  }
}

export function addEntry(entry: AllowlistEntry): Edit {
  return (text) => {
    const [index] = indexesOf(text, entry)
    if (entry.list !== 'folders')
      return index === undefined ? write(text, ['allowlist', entry.list, -1], entry.value) : text
    return index === undefined
      ? write(text, ['allowlist', 'folders', -1], { path: entry.value, access: entry.access })
      : setInFolder(entry.value, 'access', entry.access)(text)
  }
}

export function removeEntry(entry: Pick<AllowlistEntry, 'list' | 'value'>): Edit {
  return (text) =>
    indexesOf(text, entry).reduceRight((rest, index) => {
      const item = nodeAt(rest, ['allowlist', entry.list, index])
      return item ? cut(rest, item) : rest
    }, text)
}

export function setInFolder(path: string, key: 'access' | 'hide', value: unknown): Edit {
  return (text) =>
    indexesOf(text, { list: 'folders', value: path }).reduce(
      (rest, index) => write(rest, ['allowlist', 'folders', index, key], value),
      text,
    )
}

export function allOf(edits: readonly Edit[]): Edit {
  return (text) => edits.reduce((rest, edit) => edit(rest), text)
}

function nodeAt(text: string, path: JSONPath): Node | undefined {
  const tree = treeOf(text)
  return tree && findNodeAtLocation(tree, path)
}

function indexesOf(text: string, { list, value }: Pick<AllowlistEntry, 'list' | 'value'>): number[] {
  const items = nodeAt(text, ['allowlist', list])?.children ?? []
  return items.flatMap((item, index) =>
    (list === 'folders' ? getNodeValue(item).path : item.value.trim()) === value ? [index] : [],
  )
}

/** `modify` adds right after the last entry, which would hand that line's comment to the new one. */
function write(text: string, path: JSONPath, value: unknown): string {
  const missing = path.findIndex((_, index) => !nodeAt(text, path.slice(0, index + 1)))
  const entriesIn = (some: string): Node[] => nodeAt(some, path.slice(0, missing))?.children ?? []
  const last = missing < 0 ? undefined : entriesIn(text).at(-1)
  const end = last ? last.offset + last.length : text.length
  const [, comma = '', comment] = /^([ \t]*,)?([ \t]*\/\/[^\r\n]*)/.exec(text.slice(end)) ?? []
  if (!comment) return modified(text, path, value)

  const bare = applyEdits(text, [{ offset: end + comma.length, length: comment.length, content: '' }])
  const written = modified(bare, path, value)
  const previous = entriesIn(written).at(-2)
  const at = previous && commaAfter(written, previous)
  return at ? applyEdits(written, [{ offset: at + 1, length: 0, content: comment }]) : written
}

function modified(text: string, path: JSONPath, value: unknown): string {
  const mark = text.startsWith('\uFEFF') ? '\uFEFF' : ''
  const body = text.slice(mark.length)
  const indent = /^[ \t]+(?=")/m.exec(body)?.[0] ?? '  '
  const formattingOptions = { insertSpaces: !indent.startsWith('\t'), tabSize: indent.length }
  return mark + applyEdits(body, modify(body, path, value, { formattingOptions }))
}

/** Removes an item or a property with its comma. `modify` would take the comments around it too. */
function cut(text: string, node: Node): string {
  const siblings = node.parent?.children ?? []
  const previous = siblings[siblings.indexOf(node) - 1]
  const comma = commaAfter(text, node) ?? (previous && commaAfter(text, previous))
  const lineStart = /\r?\n[ \t]*$/.exec(text.slice(0, node.offset))
  const endsLine = /^,?[ \t]*\r?\n/.test(text.slice(node.offset + node.length))
  const offset = lineStart && endsLine ? lineStart.index : node.offset
  return applyEdits(text, [
    { offset, length: node.offset + node.length - offset, content: '' },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: '' }]),
  ])
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true)
  scanner.setPosition(node.offset + node.length)
  scanner.scan()
  return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined
}
