// Puts what macOS says of a window's elements into the words of a snapshot.
import { z } from 'zod'
import { type Element, type Tree, withoutPassword } from '../elements/element.ts'

/** By subrole, or else by role. */
const ROLES: Record<string, string> = {
  ...{ AXButton: 'button', AXMenuButton: 'button', AXDisclosureTriangle: 'button', AXLink: 'link' },
  ...{ AXCheckBox: 'checkbox', AXSwitch: 'switch', AXRadioButton: 'radio', AXTabButton: 'tab' },
  ...{ AXTextField: 'textbox', AXTextArea: 'textbox', AXSecureTextField: 'password', AXStaticText: 'text' },
  ...{ AXComboBox: 'combobox', AXPopUpButton: 'combobox', AXSlider: 'slider', AXIncrementor: 'spinbutton' },
  ...{ AXMenuBar: 'menubar', AXMenuBarItem: 'menu', AXMenuItem: 'menuitem', AXToolbar: 'toolbar' },
  ...{ AXTable: 'table', AXOutline: 'tree', AXList: 'list', AXRow: 'row', AXTabGroup: 'tablist' },
  ...{ AXWindow: 'window', AXDialog: 'dialog', AXSheet: 'dialog', AXImage: 'image', AXHeading: 'heading' },
  ...{ AXScrollBar: 'scrollbar', AXProgressIndicator: 'progressbar', embedded: 'embedded' },
}
const TOGGLES = ['checkbox', 'switch', 'radio', 'tab']

const said = z.union([z.string(), z.number(), z.boolean()]).nullish()
const answer = z.object({
  isCut: z.boolean(),
  elements: z.array(
    z.object({
      ...{ handle: z.string(), depth: z.number(), role: z.string(), name: z.string().default('') },
      ...{ subrole: said, value: said, enabled: said, focused: said, selected: said, mark: said },
    }),
  ),
})

export function treeOf(given: unknown): Tree {
  const { elements, isCut } = answer.parse(given)
  return { elements: elements.map(elementOf), isCut }
}

function elementOf(given: z.output<typeof answer>['elements'][number]): Element {
  const role = ROLES[String(given.subrole)] ?? ROLES[given.role] ?? 'group'
  const isToggle = TOGGLES.includes(role)
  const value = isToggle ? '' : String(given.value ?? '')
  const told = {
    checked: isToggle ? Number(given.value) === 1 : given.mark,
    selected: given.selected,
    disabled: given.enabled === false || given.enabled === 0,
    multiline: given.role === 'AXTextArea',
    focused: given.focused,
  }
  return withoutPassword({
    handle: given.handle,
    depth: given.depth,
    role,
    ...(role === 'text' ? { name: value || given.name, value: '' } : { name: given.name, value }),
    states: Object.entries(told).flatMap(([state, isSo]) => (isSo ? [state] : [])),
  })
}
