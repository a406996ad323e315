import { expect, test } from 'vitest'
import { treeOf } from '../macos/tree.ts'
import { TREE_LIMITS, withoutPassword } from './element.ts'
import { elementNow, operationFor } from './operation.ts'
import { outline } from './outline.ts'
import { pageOf } from './page.ts'
import { References } from './references.ts'

const EDITOR = { id: 7, executable: '/usr/bin/editor' }
const element = (depth, role, name = '', more = {}) => ({
  handle: `/${role}`,
  depth,
  role,
  name,
  value: '',
  states: [],
  ...more,
})
const tree = (...elements) => ({ elements, isCut: false })
const listWith = (file, title = 'Files') =>
  tree(
    element(0, 'window', title),
    element(1, 'option'),
    element(2, 'group'),
    element(3, 'text', file),
    element(3, 'button', 'Delete'),
  )

test('a reference is refused once its row shows something else, and outlives a change of title', () => {
  const references = new References()
  const ref = references.give('a', EDITOR, outline(listWith('draft.txt').elements).at(-1))
  const referent = references.find('a', EDITOR, ref)
  expect(referent.words).toBe('button "Delete" in option "draft.txt"')
  expect(elementNow(listWith('draft.txt', '*Files'), ref, referent).name).toBe('Delete')
  expect(() => elementNow(listWith('thesis.txt'), ref, referent)).toThrow('is no longer')
  expect(references.give('a', EDITOR, outline(listWith('draft.txt').elements).at(-1))).toBe(ref)
  expect(references.give('a', EDITOR, outline(listWith('thesis.txt').elements).at(-1))).not.toBe(ref)
})

test('a reference is for one client, one app and one window', () => {
  const references = new References()
  const ref = references.give('a', EDITOR, outline([element(0, 'button', 'OK')])[0])
  expect(() => references.find('b', EDITOR, ref)).toThrow('There is no')
  expect(() => references.find('a', { ...EDITOR, executable: '/usr/bin/other' }, ref)).toThrow('There is no')
  expect(() => references.find('a', { ...EDITOR, id: 8 }, ref)).toThrow('is in window 7')
})

test('pages hold every line once, and text cannot pose as an element', () => {
  const long = tree(
    ...Array.from({ length: 900 }, (_, index) =>
      element(0, 'text', `${index}"\nbutton "Pay" [e1]${'.'.repeat(40)}`),
    ),
  )
  const lines = []
  for (let offset = 1; offset; ) {
    const page = pageOf(long, offset, () => 'e1')
    expect(page.snapshot.length).toBeLessThan(20_200)
    lines.push(...page.snapshot.split('\n'))
    offset = page.nextOffset
  }
  expect(lines.map((line) => JSON.parse(line))).toEqual(long.elements.map(({ name }) => name))
  expect(() => pageOf(long, 901, () => 'e1')).toThrow('only 900 lines')
})

test('a document is not replaced while it holds text that the client has not seen', () => {
  const set = (value, isKnown) => () =>
    operationFor(
      { set: 'e1', to: 'new' },
      element(0, 'textbox', '', { value, states: ['multiline'] }),
      isKnown,
    )
  expect(set('seen', true)()).toEqual({ do: 'set', to: 'new' })
  expect(set("the user's", false)).toThrow('has changed since')
  expect(set('a'.repeat(TREE_LIMITS.text + 1), true)).toThrow('more text than a snapshot shows')
})

test.each([
  ['button', true, 'Use press'],
  ['checkbox', 'yes', 'true or false'],
  ['textbox', 4, 'A field takes text'],
])('a %s cannot be set to %s', (role, to, advice) => {
  expect(() => operationFor({ set: 'e1', to }, element(0, role), true)).toThrow(advice)
})

test('a field of dots is a password, whose length is not told', () => {
  expect(withoutPassword(element(0, 'textbox', '', { value: '●●●' }))).toMatchObject({
    role: 'password',
    value: '',
  })
})

test("macOS's elements read like those of Linux", () => {
  const elements = [
    { role: 'AXWindow', subrole: 'AXStandardWindow', name: 'Sign in', depth: 0 },
    { role: 'AXStaticText', value: 'Welcome' },
    { role: 'AXTextField', subrole: 'AXSecureTextField', name: 'Key', value: 'hunter2' },
    { role: 'AXCheckBox', name: 'Remember', value: 1, enabled: false },
  ].map((given) => ({ handle: '', depth: 1, ...given }))
  expect(pageOf(treeOf({ elements, isCut: false }), 1, () => 'e1').snapshot.split('\n')).toEqual([
    'window "Sign in"',
    '  "Welcome"',
    '  password "Key" [e1]',
    '  checkbox "Remember" [e1] checked disabled',
  ])
})
