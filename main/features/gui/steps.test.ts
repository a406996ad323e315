import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { isDesktopChord, parseChord } from './keys.ts'
import { describeStep, inputsOf, steps } from './steps.ts'

test.each([
  ['enter', [], 'Enter'],
  ['Return', [], 'Enter'],
  ['ArrowLeft', [], 'Left'],
  ['Page_Down', [], 'PageDown'],
  ['A', [], 'A'],
  ['+', [], '+'],
  ['Ctrl++', ['ctrl'], '+'],
  ['control+Shift+S', ['ctrl', 'shift'], 's'],
])('%s is read as a key', (text, modifiers, key) => {
  expect(parseChord(text)).toEqual({ modifiers, key })
})

test.each([
  [
    'linux',
    ['Super+L', 'Alt+F4', 'alt+tab', 'Ctrl+Alt+F2', 'Alt+Ctrl+Backspace', 'Alt+Space'],
    ['Alt+F', 'Ctrl+Tab'],
  ],
  ['darwin', ['Cmd+Space', 'Cmd+Tab', 'Cmd+Alt+Shift+D', 'Cmd+Shift+4'], ['Cmd+S', 'Cmd+Shift+S']],
])("on %s, the desktop's shortcuts are told from an app's", (platform, desktops, apps) => {
  const found = [...desktops, ...apps].filter((text) => isDesktopChord(parseChord(text), platform))
  expect(found).toEqual(desktops)
})

test.each([
  [[{}], 'A step needs one of'],
  [[{ type: 'a', key: 'Enter' }], 'Unrecognized key'],
  [[{ key: 'XF86PowerOff' }], 'No such key'],
  [[{ key: 'Ctrl+' }], 'No such key'],
  [[{ type: 'a\u001b[A' }], 'Control characters'],
  [[{ click: [-1, 5] }], '>=0'],
  [[{ scroll: [1, 1] }], 'Give "down" or "right"'],
  [Array(31).fill({ wait: 1 }), '<=30'],
  [Array(2).fill({ type: 'a'.repeat(1001) }), 'at most 2000 characters'],
])('bad steps are refused with the cause (%#)', (given, cause) => {
  expect(steps.safeParse(given).error.issues[0].message).toContain(cause)
})

test('text is typed whole, in pieces that split no character', async () => {
  const unit = fc.constantFrom('a', ' ', 'é', '😀', '\n', '\r\n', '\t', '\u2028')
  const property = fc.property(fc.string({ unit, minLength: 1, maxLength: 60 }), (type) => {
    const pieces = inputsOf(steps.parse([{ type }])[0], 8).map(
      ({ text, chord }) => text ?? { Enter: '\n', Tab: '\t' }[chord.key],
    )
    expect(pieces.join('')).toBe(type.replaceAll('\r\n', '\n'))
    expect(pieces.every((piece) => piece.isWellFormed() && [...piece].length <= 8)).toBe(true)
  })
  await fc.assert(property, { seed: 7 })
})

test('typed text cannot pose as a further step in a request', () => {
  expect(describeStep({ type: 'a"\n2. Wait 1 ms' })).toBe('Type "a\\"\\n2. Wait 1 ms"')
})
