// Turns one document's accessibility tree into indented lines, without what tells a reader nothing.
import type { AxNode } from './devtools.ts'

const FIELDS = new Set(['textbox', 'searchbox', 'combobox', 'spinbutton'])
const ACTED_ON = new Set([
  ...FIELDS,
  ...['button', 'link', 'checkbox', 'radio', 'switch', 'slider', 'listbox', 'option', 'tab', 'treeitem'],
  ...['menuitem', 'menuitemcheckbox', 'menuitemradio', 'DisclosureTriangle'],
])
/** Their insides are the browser's own widgets. */
const WIDGETS = new Set(['Date', 'DateTime', 'InputTime', 'ColorWell'])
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
  /** Whether the page listens for clicks on something that has no role to say so. */
  isClickable(node: AxNode): boolean
  /** The lines of the frame that this node holds, if it holds one. */
  frameIn(node: AxNode): string[] | undefined
}

export function isField(node: AxNode): boolean {
  return FIELDS.has(node.role?.value ?? '') || propertyOf(node, 'editable') === 'plaintext'
}

export function outline(nodes: readonly AxNode[], annotations: Annotations): string[] {
  const byId = new Map(nodes.map((node) => [node.nodeId, node]))
  const lines: string[] = []
  // A stack of its own, since a page chooses how deep its tree is.
  const ahead = nodes.slice(0, 1).map((node) => ({ node, depth: 0, said: '' }))
  for (let next = ahead.pop(); next; next = ahead.pop()) {
    const { node } = next
    let { depth, said } = next
    const role = node.role?.value ?? 'none'
    if (DROPPED.has(role)) continue
    const indent = '  '.repeat(Math.min(depth, DEEPEST_INDENT))
    const name = node.name?.value.trim() ?? ''
    if (role === 'StaticText') {
      if (!node.ignored && !said.includes(name)) lines.push(indent + quote(name))
      continue
    }
    const line = node.ignored ? null : describe(node, role, name, annotations)
    if (line !== null) {
      lines.push(indent + line)
      for (const inner of annotations.frameIn(node) ?? []) lines.push(`${indent}  ${inner}`)
      depth++
      said = name.length > LONGEST_TEXT ? '' : name
    }
    if (WIDGETS.has(role) || annotations.isSecret(node) || propertyOf(node, 'editable') === 'plaintext')
      continue
    for (const id of node.childIds?.toReversed() ?? []) {
      const child = byId.get(id)
      if (child) ahead.push({ node: child, depth, said })
    }
  }
  return lines
}

function describe(node: AxNode, role: string, name: string, annotations: Annotations): string | null {
  if (role === 'RootWebArea') return null
  const isActedOn =
    ACTED_ON.has(role) || propertyOf(node, 'focusable') === true || annotations.isClickable(node)
  if (!isActedOn && WRAPPERS.has(role) && (!name || role.startsWith('Layout'))) return null
  const isSecret = annotations.isSecret(node)
  const kind = isSecret ? 'password' : role === 'generic' && isActedOn ? 'clickable' : role.toLowerCase()
  const label = [kind, name && quote(name)].filter(Boolean).join(' ')
  const value = isSecret || propertyOf(node, 'editable') === 'richtext' ? '' : String(node.value?.value ?? '')
  const states = STATES.flatMap((state) => {
    const given = String(propertyOf(node, state) ?? false)
    return given === 'false' ? [] : [given === 'true' ? state : `${state}=${given}`]
  })
  const ref = isActedOn || WIDGETS.has(role) ? `[${annotations.refOf(node, label.slice(0, 100))}]` : ''
  return [label, ref, value && `= ${quote(value)}`, ...states].filter(Boolean).join(' ')
}

function propertyOf(node: AxNode, name: string): unknown {
  return node.properties?.find((property) => property.name === name)?.value.value
}

/** In quotes and on one line, so that a page's text cannot pass for an element. */
function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT).toWellFormed()}…` : text)
}
