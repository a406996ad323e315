// Key names, such as "Enter" or "Control+a", as the browser's key events.
import { Failure } from '../../model/failure.ts'
import type { Key } from './protocol.ts'

const MODIFIERS = new Map(Object.entries({ alt: 1, control: 2, ctrl: 2, meta: 4, cmd: 4, shift: 8 }))
const SHIFT = 8
const KEY_CODES = {
  ...{ Backspace: 8, Tab: 9, Enter: 13, Escape: 27, Space: 32, PageUp: 33, PageDown: 34, End: 35, Home: 36 },
  ...{ ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40, Delete: 46 },
}
const TEXTS: Record<string, string> = { Enter: '\r', Space: ' ' }

export function parseKey(chord: string): Key {
  const names = chord.split(/\+(?!$)/)
  const name = names.pop() ?? ''
  const bits = names.map((modifier) => MODIFIERS.get(modifier.toLowerCase()) ?? unknown(chord))
  const modifiers = bits.reduce((all, bit) => all | bit, 0)
  const isCommand = (modifiers & ~SHIFT) !== 0
  const key = named(name) ?? character(name, modifiers) ?? unknown(chord)
  // Pasting would read the user's clipboard, and copying could carry a password out of its field.
  if ((isCommand && /^Key[CVX]$/.test(key.code)) || (key.code === 'Delete' && modifiers & SHIFT))
    throw new Failure('denied', "The clipboard is the user's own. Use fill to enter text.")
  return { ...key, modifiers, text: isCommand ? undefined : key.text }
}

function named(name: string): Omit<Key, 'modifiers'> | undefined {
  const lower = name.toLowerCase()
  const found = Object.entries(KEY_CODES).find(([code]) =>
    [lower, `arrow${lower}`].includes(code.toLowerCase()),
  )
  if (!found) return undefined
  const [code, windowsVirtualKeyCode] = found
  return { key: code === 'Space' ? ' ' : code, code, windowsVirtualKeyCode, text: TEXTS[code] }
}

function character(name: string, modifiers: number): Omit<Key, 'modifiers'> | undefined {
  if (!/^\P{C}$/u.test(name)) return undefined
  const upper = name.toUpperCase()
  const code = /^[a-z]$/i.test(name) ? `Key${upper}` : /^\d$/.test(name) ? `Digit${name}` : ''
  const key = modifiers & SHIFT ? upper : name
  return { key, code, windowsVirtualKeyCode: code ? upper.charCodeAt(0) : 0, text: key }
}

function unknown(chord: string): never {
  throw new Failure(
    'invalid_input',
    `"${chord.slice(0, 40)}" is no key. Give one character or ${Object.keys(KEY_CODES).join(', ')}, after any of Control+, Alt+, Meta+ and Shift+.`,
  )
}
