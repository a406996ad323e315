// Turns a window's elements into indented lines, and says in words what each one is.
import { type Element, TREE_LIMITS } from './element.ts'

const ACTED_ON = new Set([
  ...['textbox', 'password', 'combobox', 'spinbutton', 'slider', 'scrollbar', 'button', 'link', 'checkbox'],
  ...['radio', 'switch', 'tab', 'option', 'treeitem', 'row', 'cell', 'columnheader', 'menu', 'menuitem'],
  ...['menuitemcheckbox', 'menuitemradio'],
])
/** Without a name of their own, these are known by the first text in them. */
const NAMED_BY_CONTENT = new Set(['option', 'row', 'treeitem', 'dialog', 'button', 'menuitem'])
const DEEPEST_INDENT = 20
const LONGEST_LABEL = 100
const MOST_PLACES = 3

export interface Line {
  element: Element
  indent: number
  /** What it is and where, as in `menuitem "Save" in menu "File"`. A reference holds only while this is true. */
  words: string
}

export function outline(elements: readonly Element[]): Line[] {
  const lines: Line[] = []
  const above: { depth: number; name: string; place: string | null }[] = []
  for (const [index, given] of elements.entries()) {
    while ((above.at(-1)?.depth ?? -1) >= given.depth) above.pop()
    const name = given.name || (NAMED_BY_CONTENT.has(given.role) ? firstTextIn(elements, index) : '')
    const { role, depth } = given
    const isRepeat = role === 'text' && name === above.at(-1)?.name
    if (
      isRepeat ||
      (role === 'scrollbar' && !given.value) ||
      (!name && ['group', 'text', 'image'].includes(role))
    )
      continue
    const label = name ? `${role} ${quote(name, LONGEST_LABEL)}` : role
    const places = above.flatMap(({ place }) => place ?? []).slice(-MOST_PLACES)
    const words = [label, ...places.reverse()].join(' in ')
    lines.push({ element: { ...given, name }, indent: above.length, words })
    // A window's title changes with the first edit, and the request shows it apart.
    above.push({ depth, name, place: name && role !== 'window' ? label : null })
  }
  return lines
}

/** @param refOf Gives the reference of an element that a step can name. */
export function print(line: Line, refOf: (line: Line) => string): string {
  const { role, name, value, states } = line.element
  const parts = [
    role !== 'text' && role,
    name && quote(name, TREE_LIMITS.text),
    ACTED_ON.has(role) && `[${refOf(line)}]`,
    value && `= ${quote(value, TREE_LIMITS.text)}`,
    ...states,
  ]
  return '  '.repeat(Math.min(line.indent, DEEPEST_INDENT)) + parts.filter(Boolean).join(' ')
}

function firstTextIn(elements: readonly Element[], index: number): string {
  const depth = elements[index]?.depth ?? 0
  for (let next = index + 1; ; next++) {
    const inner = elements[next]
    if (!inner || inner.depth <= depth) return ''
    if (inner.name && (inner.role === 'text' || inner.role === 'cell')) return inner.name
  }
}

/** In quotes and on one line, so that an app's text cannot pass for an element or a step. */
function quote(text: string, most: number): string {
  return JSON.stringify(text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text)
}
