// Turns one document's accessibility tree into indented lines, without what tells a reader nothing.
import type { AxNode } from './devtools.ts'
import type { PointerUse } from './pointer-uses.ts'

const FIELDS = new Set(['textbox', 'searchbox', 'combobox', 'spinbutton'])
const ACTED_ON = new Set([
  ...FIELDS,
  ...['button', 'link', 'checkbox', 'radio', 'switch', 'slider', 'listbox', 'option', 'tab', 'treeitem'],
  ...['menuitem', 'menuitemcheckbox', 'menuitemradio', 'DisclosureTriangle'],
])
/** Their insides are the browser's own widgets. */
const WIDGETS = new Set(['Date', 'DateTime', 'InputTime', 'ColorWell'])
/** They have refs so that a snapshot can be of one of them. */
const SECTIONS = new Set([
  ...['table', 'grid', 'treegrid', 'form', 'dialog', 'alertdialog', 'tabpanel', 'article'],
  ...['main', 'navigation', 'region', 'complementary'],
])
const CELLS = new Set(['cell', 'gridcell', 'columnheader', 'rowheader'])
const DROPPED = new Set(['InlineTextBox', 'LineBreak', 'ListMarker'])
const WRAPPERS = new Set([
  ...['RootWebArea', 'none', 'generic', 'paragraph', 'LabelText', 'MenuListPopup', 'rowgroup', 'Legend'],
  ...['strong', 'emphasis', 'code', 'LayoutTable', 'LayoutTableRow', 'LayoutTableCell'],
])
const STATES = ['checked', 'pressed', 'selected', 'expanded', 'disabled', 'required', 'invalid', 'focused']
const LONGEST_TEXT = 4000
const DEEPEST_INDENT = 20

export interface Annotations {
  refOf(node: AxNode, label: string): string
  isSecret(node: AxNode): boolean
  /** What the page lets the pointer do with something that may have no role to say so. */
  useOf(node: AxNode): PointerUse | undefined
  /** The lines of the frame that this node holds, if it holds one. */
  frameIn(node: AxNode): string[] | undefined
}

export function isField(node: AxNode): boolean {
  return FIELDS.has(node.role?.value ?? '') || propertyOf(node, 'editable') === 'plaintext'
}

interface Tree {
  byId: ReadonlyMap<string, AxNode>
  annotations: Annotations
}

export function outline(nodes: readonly AxNode[], annotations: Annotations): string[] {
  const tree = { byId: new Map(nodes.map((node) => [node.nodeId, node])), annotations }
  return linesOf(nodes.slice(0, 1), tree, false)
}

function linesOf(roots: readonly AxNode[], tree: Tree, isInRow: boolean): string[] {
  const { annotations } = tree
  const lines: string[] = []
  // A stack of its own, since a page chooses how deep its tree is.
  const ahead = roots.toReversed().map((node) => ({ node, depth: 0, said: '' }))
  for (let next = ahead.pop(); next; next = ahead.pop()) {
    const { node } = next
    let { depth, said } = next
    const role = roleOf(node)
    if (DROPPED.has(role)) continue
    const indent = '  '.repeat(Math.min(depth, DEEPEST_INDENT))
    const name = node.name?.value.trim() ?? ''
    if (role === 'StaticText') {
      if (!node.ignored && !said.includes(name)) lines.push(indent + quote(name))
      continue
    }
    const row = role === 'row' && !node.ignored && !isInRow ? rowLine(node, tree) : null
    if (row !== null) {
      lines.push(indent + row)
      continue
    }
    const line = isLeftOut(node, annotations) ? null : describe(node, name, annotations)
    if (line !== null) {
      lines.push(indent + line)
      for (const inner of annotations.frameIn(node) ?? []) lines.push(`${indent}  ${inner}`)
      depth++
      said = name.length > LONGEST_TEXT ? '' : name
    }
    if (WIDGETS.has(role) || annotations.isSecret(node) || propertyOf(node, 'editable') === 'plaintext')
      continue
    for (const child of childrenOf(node, tree).toReversed()) ahead.push({ node: child, depth, said })
  }
  return lines
}

/** A table's row on one line, with bars between its cells. Null if it holds too much for that. */
function rowLine(row: AxNode, tree: Tree): string | null {
  const { annotations } = tree
  const isCell = (node: AxNode): boolean => CELLS.has(roleOf(node))
  // A grid that is made of boxes may have another box around its cells.
  const cells = childrenOf(row, tree)
    .flatMap((child) =>
      !isCell(child) && childrenOf(child, tree).some(isCell) ? childrenOf(child, tree) : [child],
    )
    .filter((cell) => !cell.ignored || cell.childIds?.length)
  const texts = cells.map((cell) => {
    // A cell's name mostly repeats what it holds.
    const isPlain = isCell(cell) && describe(cell, ownNameOf(cell), annotations) === roleOf(cell)
    return linesOf(isPlain ? childrenOf(cell, tree) : [cell], tree, true).map((line) => line.trimStart())
  })
  if (texts.flat().some((line) => /^(row|iframe)\b/.test(line))) return null
  const start = describe(row, ownNameOf(row), annotations, row.name?.value.trim()) ?? 'row'
  const isHeader = cells.some((cell) => roleOf(cell) === 'columnheader')
  const line = [
    isHeader ? start.replace('row', 'header') : start,
    ...texts.map((parts) => parts.join(' ') || '""'),
  ].join(' | ')
  return line.length > LONGEST_TEXT ? null : line
}

/** The browser ignores a plain box, but one that takes a drag or a drop needs its ref. */
function isLeftOut(node: AxNode, annotations: Annotations): boolean {
  if (!node.ignored) return false
  const isPlain = node.ignoredReasons?.every(({ name }) => name === 'uninteresting')
  return !isPlain || (annotations.useOf(node) ?? 'clickable') === 'clickable'
}

/** @param knownAs What a request calls the element, if its line shows no name. */
function describe(node: AxNode, name: string, annotations: Annotations, knownAs = name): string | null {
  const role = roleOf(node)
  if (role === 'RootWebArea') return null
  const use = annotations.useOf(node)
  const isActedOn = ACTED_ON.has(role) || propertyOf(node, 'focusable') === true || use !== undefined
  if (!isActedOn && WRAPPERS.has(role) && (!name || role.startsWith('Layout'))) return null
  const isSecret = annotations.isSecret(node)
  const isBox =
    isActedOn && (role === 'generic' || role === 'none' || (role === 'group' && use === 'draggable'))
  const kind = isSecret ? 'password' : isBox ? (use ?? 'clickable') : role.toLowerCase()
  const labelWith = (words: string): string => [kind, words && quote(words)].filter(Boolean).join(' ')
  const value = isSecret || propertyOf(node, 'editable') === 'richtext' ? '' : String(node.value?.value ?? '')
  const states = STATES.flatMap((state) => {
    const given = String(propertyOf(node, state) ?? false)
    return given === 'false' ? [] : [given === 'true' ? state : `${state}=${given}`]
  })
  const hasRef = isActedOn || WIDGETS.has(role) || SECTIONS.has(role)
  const ref = hasRef ? `[${annotations.refOf(node, labelWith(knownAs).slice(0, 100))}]` : ''
  const dragging = !isBox && use !== 'clickable' && use
  return [labelWith(name), ref, value && `= ${quote(value)}`, dragging, ...states].filter(Boolean).join(' ')
}

/** Its name, unless that is made of its contents. */
function ownNameOf({ name }: AxNode): string {
  const source = name?.sources?.find(({ value, superseded }) => value && !superseded)
  return source?.type === 'contents' ? '' : (name?.value.trim() ?? '')
}

function roleOf(node: AxNode): string {
  return node.role?.value ?? 'none'
}

function childrenOf({ childIds = [] }: AxNode, { byId }: Tree): AxNode[] {
  return childIds.flatMap((id) => byId.get(id) ?? [])
}

function propertyOf(node: AxNode, name: string): unknown {
  return node.properties?.find((property) => property.name === name)?.value.value
}

/** In quotes and on one line, so that a page's text cannot pass for an element. */
function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT).toWellFormed()}…` : text)
}
