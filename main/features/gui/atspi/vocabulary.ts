// AT-SPI's numbers for roles and states, from atspi-constants.h. The names that toolkits give them differ.
import { z } from 'zod'
import type { Address, Bus } from './bus.ts'

const ROLES: Record<string, number[]> = {
  button: [43, 62, 129],
  canvas: [6, 18],
  cell: [56],
  checkbox: [7],
  columnheader: [10, 57],
  combobox: [11],
  dialog: [2, 9, 16, 19, 22],
  document: [82, 92, 93, 94, 95, 96],
  heading: [83],
  image: [26, 27],
  link: [88],
  list: [31, 98],
  menu: [33, 41],
  menubar: [34],
  menuitem: [35],
  menuitemcheckbox: [8],
  menuitemradio: [45],
  option: [32],
  password: [40],
  progressbar: [42, 103],
  radio: [44],
  row: [90],
  scrollbar: [48],
  separator: [50],
  slider: [51],
  spinbutton: [52],
  status: [54],
  switch: [130],
  tab: [37],
  table: [55, 66],
  tablist: [38],
  terminal: [60],
  text: [29, 73, 81, 116],
  textbox: [61, 79],
  toolbar: [63],
  tree: [65],
  treeitem: [91],
  viewport: [68],
  window: [23, 69],
}
const ROLE_BY_NUMBER = new Map(
  Object.entries(ROLES).flatMap(([role, numbers]) => numbers.map((number) => [number, role] as const)),
)

const STATES = {
  active: 1,
  checked: 4,
  editable: 7,
  enabled: 8,
  expanded: 10,
  focused: 12,
  modal: 16,
  multiline: 17,
  pressed: 20,
  selected: 23,
  sensitive: 24,
  showing: 25,
  visible: 30,
}
export type States = Record<keyof typeof STATES, boolean>

export async function roleAt(bus: Bus, at: Address, timeout?: number): Promise<string> {
  return ROLE_BY_NUMBER.get(await bus.call(at, 'Accessible.GetRole', z.number(), { timeout })) ?? 'group'
}

export async function statesAt(bus: Bus, at: Address, timeout?: number): Promise<States> {
  const [bits = 0] = await bus.call(at, 'Accessible.GetState', z.array(z.number()), { timeout })
  const entries = Object.entries(STATES).map(([name, bit]) => [name, ((bits >>> bit) & 1) === 1])
  return Object.fromEntries(entries) as States
}
