import { expect, test } from 'vitest'
import { encodeKey, encodeText } from './keys.ts'

test.each([
  ['Enter', '\r'],
  ['esc', '\x1b'],
  ['ArrowUp', '\x1b[A'],
  ['page_down', '\x1b[6~'],
  ['F1', '\x1bOP'],
  ['F12', '\x1b[24~'],
  ['Ctrl+C', '\x03'],
  ['C-d', '\x04'],
  ['^[', '\x1b'],
  ['Ctrl+Space', '\0'],
  ['Alt+b', '\x1bb'],
  ['Shift+Tab', '\x1b[Z'],
  ['Ctrl+Shift+Left', '\x1b[1;6D'],
  ['q', 'q'],
  ['^', '^'],
  ['-', '-'],
  ['😀', '😀'],
])('the key %s is sent as xterm sends it', (name, bytes) => {
  expect(encodeKey(name)).toBe(bytes)
})

test('arrows take the form that the program asked for', () => {
  expect(encodeKey('Up', true)).toBe('\x1bOA')
})

test.each(['Entr', '', 'constructor', 'Ctrl+', 'Ctrl+é'])(
  '%j is refused, with the names that exist',
  (name) => {
    expect(() => encodeKey(name)).toThrow(/There is no key .* Keys are Enter/)
  },
)

test('either kind of line break is one Enter', () => {
  expect(encodeText('a\nb\r\n')).toBe('a\rb\r')
})
