// Runs the scripts' own logic against a stand-in for the accessibility API. It shows nothing about a real Mac.
import { runInNewContext } from 'node:vm'
import { expect, test } from 'vitest'
import { TREE_LIMITS } from '../elements/element.ts'
import { ELEMENTS_SCRIPT } from './elements-script.ts'
import { SCRIPT } from './script.ts'

const WINDOW = { pid: 7, x: 10, y: 20, title: 'Notes' }
const item = (AXRole, AXTitle, more = {}) => ({ AXRole, AXTitle, pid: WINDOW.pid, ...more })

function startMac() {
  const AXChildren = [
    item('AXButton', 'Keep'),
    item('AXTextField', 'Key', { AXSubrole: 'AXSecureTextField', AXValue: 'hunter2' }),
    item('AXButton', 'Allow', { pid: 8 }),
  ]
  const app = {
    AXWindows: [
      item('AXWindow', 'Notes', { AXPosition: { description: '{value = x:10.0 y:20.0}' }, AXChildren }),
    ],
    AXMenuBar: item('AXMenuBar', '', {
      AXChildren: [item('AXMenuBarItem', 'Apple'), item('AXMenuBarItem', 'File')],
    }),
  }
  const pressed = []
  const answer = (out, value) => {
    out[0] = Array.isArray(value) ? { count: value.length, objectAtIndex: (index) => value[index] } : value
    return value === undefined ? -25212 : 0
  }
  const same = (value) => value
  const $ = Object.assign((value) => value, {
    AXUIElementCreateApplication: () => app,
    AXUIElementSetMessagingTimeout: () => 0,
    AXUIElementCopyAttributeValue: (element, name, out) => answer(out, element[name]),
    AXUIElementGetPid: (element, out) => answer(out, element.pid),
    AXUIElementPerformAction: (element) => pressed.push(element.AXTitle) && 0,
  })
  const ObjC = { import: same, bindFunction: same, castRefToObject: same, unwrap: same }
  const script = runInNewContext(`${SCRIPT}${ELEMENTS_SCRIPT};({ readElements, operate })`, {
    $,
    ObjC,
    Ref: () => [],
  })
  return { ...script, children: AXChildren, pressed }
}

test("a snapshot has no password, no other process's element and no Apple menu", () => {
  const { elements } = startMac().readElements(WINDOW, TREE_LIMITS)
  expect(elements.map(({ role, name }) => name || role)).toEqual([
    'Notes',
    'Keep',
    'Key',
    'embedded',
    'AXMenuBar',
    'File',
  ])
  expect(JSON.stringify(elements)).not.toContain('hunter2')
})

test('a handle leads to its element, and not to one that has taken its place', () => {
  const mac = startMac()
  const { elements } = mac.readElements(WINDOW, TREE_LIMITS)
  const press = (wanted) =>
    mac.operate(WINDOW, {
      handle: elements.find(({ name }) => name === wanted).handle,
      operation: { do: 'press' },
    })
  expect([press('Keep'), press('File')]).toEqual([null, null])
  mac.children.unshift(item('AXButton', 'Delete'))
  expect(press('Keep')).toBe('unreadable')
  expect(mac.pressed).toEqual(['Keep', 'File'])
})
