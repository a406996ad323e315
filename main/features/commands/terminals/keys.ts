// Key names, and the bytes that xterm sends for them.
import { Failure } from '../../../model/failure.ts'

export const ESCAPE = '\x1b'

const PLAIN = new Map(
  Object.entries({
    enter: '\r',
    return: '\r',
    tab: '\t',
    space: ' ',
    backspace: '\x7f',
    escape: ESCAPE,
    esc: ESCAPE,
  }),
)
/** Sent as an escape sequence that ends in this letter. */
const LETTERED = new Map(
  Object.entries({
    up: 'A',
    down: 'B',
    right: 'C',
    left: 'D',
    end: 'F',
    home: 'H',
    f1: 'P',
    f2: 'Q',
    f3: 'R',
    f4: 'S',
  }),
)
/** Sent as an escape sequence with this number. */
const NUMBERED = new Map([
  ...Object.entries({ insert: 2, delete: 3, del: 3, pageup: 5, pagedown: 6 }),
  ...[15, 17, 18, 19, 20, 21, 23, 24].map((number, index) => [`f${index + 5}`, number] as const),
])
const MODIFIER = /^(?:(ctrl|control|c)[+-]|(alt|meta|option|m)[+-]|(shift|s)[+-]|(\^))(?=.)/i

/** @param applicationCursor Whether the program has asked for the other form of the arrow keys. */
export function encodeKey(name: string, applicationCursor = false): string {
  let key = name
  let [ctrl, alt, shift] = [false, false, false]
  for (let found = MODIFIER.exec(key); found; found = MODIFIER.exec(key)) {
    ctrl ||= Boolean(found[1] ?? found[4])
    alt ||= Boolean(found[2])
    shift ||= Boolean(found[3])
    key = key.slice(found[0].length)
  }
  const word = key.toLowerCase().replace(/^arrow|[ _-]/g, '')
  const modifiers = ctrl || alt || shift ? `;${1 + Number(shift) + 2 * Number(alt) + 4 * Number(ctrl)}` : ''

  const number = NUMBERED.get(word)
  if (number) return `${ESCAPE}[${number}${modifiers}~`
  const letter = LETTERED.get(word)
  if (letter && modifiers) return `${ESCAPE}[1${modifiers}${letter}`
  if (letter) return `${ESCAPE}${applicationCursor || word.startsWith('f') ? 'O' : '['}${letter}`
  if (shift && word === 'tab') return `${ESCAPE}[Z`

  const plain = PLAIN.get(word) ?? ([...key].length === 1 ? key : undefined)
  const typed = plain !== undefined && ctrl ? withControl(plain) : shift ? plain?.toUpperCase() : plain
  if (typed !== undefined) return alt ? ESCAPE + typed : typed
  throw new Failure(
    'invalid_input',
    `There is no key ${JSON.stringify(name)}. Keys are Enter, Tab, Escape, Backspace, Delete, Insert, Space, Up, Down, Left, Right, Home, End, PageUp, PageDown, F1 to F12 and single characters, with Ctrl+, Alt+ or Shift+ in front. Put words in text.`,
  )
}

/** A line break is typed as Enter, which is a carriage return. */
export function encodeText(text: string): string {
  return text.replace(/\r?\n/g, '\r')
}

function withControl(character: string): string | undefined {
  return /^[a-z@[\\\]^_ ]$/i.test(character) ? String.fromCharCode(character.charCodeAt(0) & 0x1f) : undefined
}
