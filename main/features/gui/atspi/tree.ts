// Reads the elements of one window, within bounds, and from that window's own connection alone.
import { z } from 'zod'
import { type Element, isMask, TREE_LIMITS, type Tree, withoutPassword } from '../elements/element.ts'
import { type Address, address, type Bus, orElse } from './bus.ts'
import { roleAt, type States, statesAt } from './vocabulary.ts'

const NO_OBJECT = '/org/a11y/atspi/null'
const LABELLED_BY = 2
const BY_LINE = 3
const WITH_TEXT = ['textbox', 'terminal']
const WITH_NUMBER = ['slider', 'spinbutton', 'scrollbar', 'progressbar']
const LABELLED = ['textbox', 'password', 'combobox', 'slider', 'spinbutton', 'switch', 'list', 'table']
/** What is in these can be used while it is folded away or scrolled out of sight. */
const HOLDS_UNSEEN = ['menu', 'combobox', 'table', 'tree', 'list', 'viewport', 'document']
/** A field's insides could tell its text. */
const LEAVES = ['password', 'scrollbar', 'slider', 'spinbutton']
/** Early GTK 4 calls an element that has no name by its class. */
const CLASS_NAME = { group: /^([A-Z][a-z]+){2,}$/, other: /^(Gtk|Adw)[A-Z]\w+$/ }

interface Node {
  at: Address
  role: string
  states: States
  own: { name: string; description: string; childCount: number }
}

export async function readTree(bus: Bus, window: Address): Promise<Tree> {
  const [connection] = window
  const tree: Tree = { elements: [], isCut: false }
  const seen = new Set([window[1]])
  const giveUpAt = performance.now() + TREE_LIMITS.ms
  const menuBars: Node[] = []
  let tellsShowing = true

  async function childrenOf({ at, own: { childCount: count } }: Node): Promise<Address[]> {
    if (count <= 0) return []
    const room = Math.min(TREE_LIMITS.children, TREE_LIMITS.elements - seen.size)
    // Asked for all of a million rows, an app would freeze while it makes them.
    const one = (_: unknown, index: number): Promise<Address> =>
      bus.call(at, 'Accessible.GetChildAtIndex', address, { signature: 'i', body: [index] })
    const asked =
      count <= room
        ? bus.call(at, 'Accessible.GetChildren', z.array(address))
        : Promise.all(Array.from({ length: room }, one))
    const children = await orElse(asked, [])
    if (Math.max(count, children.length) > room) tree.isCut = true
    return children.slice(0, Math.max(0, room)).filter(([, path]) => path !== NO_OBJECT)
  }

  async function visit(node: Node, element: Element, mayBeUnseen: boolean): Promise<void> {
    tree.elements.push(element)
    if (LEAVES.includes(element.role)) return
    const depth = element.depth + 1
    if (depth > TREE_LIMITS.depth || performance.now() > giveUpAt) {
      tree.isCut ||= node.own.childCount > 0
      return
    }
    const children = await childrenOf(node)
    // Another program's elements would be that program's to grant, so they are not even read.
    if (children.some(([owner]) => owner !== connection))
      tree.elements.push({ handle: '', depth, role: 'embedded', name: '', value: '', states: [] })
    const fresh = children.filter(
      ([owner, path]) => owner === connection && !seen.has(path) && seen.add(path),
    )
    const read = await Promise.all(fresh.map((at) => orElse(nodeAt(bus, at), null)))
    const nodes = read.filter((child) => child !== null)
    // Early GTK 4 says of windows alone that they are showing.
    if (element.depth === 0) tellsShowing = nodes.some(({ states }) => states.showing)
    const keepsUnseen = HOLDS_UNSEEN.includes(node.role) || (mayBeUnseen && node.role !== 'tab')
    // Qt hangs a menu under its item, and calls the menu and all in it invisible until it opens.
    const isClosedMenu = node.role === 'menu' && !node.states.visible
    const isShown = ({ role, states }: Node): boolean =>
      role !== 'separator' &&
      (states.showing ||
        isClosedMenu ||
        ((states.visible || role === 'cell') && (keepsUnseen || !tellsShowing)) ||
        (role === 'menu' && ['combobox', 'menuitem'].includes(node.role)))
    const shown = await Promise.all(
      nodes.filter(isShown).map(async (child) => [child, await elementOf(bus, child, depth)] as const),
    )
    for (const [child, described] of shown) {
      if (child.role === 'menubar') menuBars.push(child)
      else await visit(child, described, keepsUnseen)
    }
  }

  const top = await nodeAt(bus, window)
  await visit(top, await elementOf(bus, top, 0), false)
  // Menus can have thousands of items, which must not push the window's content off the first page.
  for (const bar of menuBars) await visit(bar, await elementOf(bus, bar, 1), false)
  return tree
}

async function nodeAt(bus: Bus, at: Address): Promise<Node> {
  // One property at a time: D-Bus's `GetAll` crashes a Qt 5 app, with whatever the user has not saved.
  const [role, states, name, description, childCount] = await Promise.all([
    roleAt(bus, at),
    statesAt(bus, at),
    bus.get(at, 'Accessible.Name', z.string()),
    orElse(bus.get(at, 'Accessible.Description', z.string()), ''),
    bus.get(at, 'Accessible.ChildCount', z.number()),
  ])
  return { at, role, states, own: { name, description, childCount } }
}

async function elementOf(bus: Bus, { at, role, states, own }: Node, depth: number): Promise<Element> {
  const given = CLASS_NAME[role === 'group' ? 'group' : 'other'].test(own.name)
    ? ''
    : withoutMnemonic(own.name.trim())
  const label = LABELLED.includes(role) ? await orElse(labelOf(bus, at), '') : ''
  let name = label || given || own.description.trim()
  let value = ''
  const drawn = role === 'textbox' && !states.multiline ? await orElse(drawnTextOf(bus, at), '') : ''
  if (isMask(drawn)) value = drawn
  else if (WITH_TEXT.includes(role)) value = await orElse(textOf(bus, at), '')
  else if (WITH_NUMBER.includes(role))
    value = String(await orElse(bus.get(at, 'Value.CurrentValue', z.number()), ''))
  // GTK 3 names a combobox after the option that is chosen.
  else if (role === 'combobox') [name, value] = [label || own.description.trim(), given]
  else if (role === 'text') name = given || (await orElse(textOf(bus, at), ''))

  const told = {
    checked: states.checked || states.pressed,
    selected: states.selected,
    expanded: states.expanded,
    disabled: !states.enabled && !states.sensitive,
    readonly: role === 'textbox' && !states.editable,
    multiline: role === 'textbox' && states.multiline,
    focused: states.focused,
  }
  return withoutPassword({
    handle: at[1],
    depth,
    role: role === 'viewport' ? 'group' : role,
    name: name.slice(0, role === 'text' ? TREE_LIMITS.text + 1 : TREE_LIMITS.name).toWellFormed(),
    value,
    states: Object.entries(told).flatMap(([state, isSo]) => (isSo ? [state] : [])),
  })
}

/** One character more than a snapshot shows, which tells that there is more. */
async function textOf(bus: Bus, at: Address): Promise<string> {
  const end = Math.min(await bus.get(at, 'Text.CharacterCount', z.number()), TREE_LIMITS.text + 1)
  const text = await bus.call(at, 'Text.GetText', z.string(), { signature: 'ii', body: [0, end] })
  return text.slice(0, TREE_LIMITS.text + 1)
}

/** GTK 4 gives away the text of a field that hides it. Only a question about its line is answered with the dots. */
async function drawnTextOf(bus: Bus, at: Address): Promise<string> {
  const line = z.tuple([z.string(), z.number(), z.number()])
  return (await bus.call(at, 'Text.GetStringAtOffset', line, { signature: 'iu', body: [0, BY_LINE] }))[0]
}

/** Early GTK 4 names a button twice, as in "_Yes Yes". */
function withoutMnemonic(name: string): string {
  const plain = name.slice(name.length / 2 + 1)
  return name.includes('_') && name.replace('_', '') === `${plain} ${plain}` ? plain : name
}

async function labelOf(bus: Bus, at: Address): Promise<string> {
  const relations = z.array(z.tuple([z.number(), z.array(address)]))
  const all = await bus.call(at, 'Accessible.GetRelationSet', relations)
  const label = all.find(([kind]) => kind === LABELLED_BY)?.[1].find(([owner]) => owner === at[0])
  return label ? (await bus.get(label, 'Accessible.Name', z.string())).trim() : ''
}
