import { expect, test } from 'vitest'
import { parseKey } from './keys.ts'

test('keys are found by name in any case, and a shortcut types nothing', () => {
  expect(parseKey('enter')).toMatchObject({ key: 'Enter', text: '\r', modifiers: 0 })
  expect(parseKey('Down').code).toBe('ArrowDown')
  expect(parseKey('Shift+a')).toMatchObject({ text: 'A', modifiers: 8 })
  expect(parseKey('Ctrl+Shift+a')).toMatchObject({ code: 'KeyA', text: undefined, modifiers: 10 })
  expect(parseKey('Alt++').key).toBe('+')
})

test('the clipboard is out of reach, and an unknown key names the known ones', () => {
  for (const chord of ['Control+v', 'Meta+C', 'ctrl+shift+V', 'Control+x', 'Shift+Delete'])
    expect(() => parseKey(chord), chord).toThrow('clipboard')
  for (const chord of ['Shift+Insert', 'Hyper+a', 'hello', '', '\x16'])
    expect(() => parseKey(chord), chord).toThrow('Backspace, Tab')
})
