// Turns keys and characters into key codes of the user's layout, and presses them.
import { REFUSALS } from '../backend.ts'
import type { Chord, Modifier } from '../keys.ts'
import { ask, type Connection } from './connection.ts'
import { DesktopBusy, InputRefused } from './guards.ts'
import { isShortcut } from './shortcuts.ts'

interface Stroke {
  /** The modifiers' key codes, then the key's. */
  codes: number[]
  mask: number
}

const KEYSYMS: Record<string, number> = {
  Backspace: 0xff08,
  Tab: 0xff09,
  Enter: 0xff0d,
  Escape: 0xff1b,
  Home: 0xff50,
  Left: 0xff51,
  Up: 0xff52,
  Right: 0xff53,
  Down: 0xff54,
  PageUp: 0xff55,
  PageDown: 0xff56,
  End: 0xff57,
  Insert: 0xff63,
  Delete: 0xffff,
  ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 0xffbe + index])),
}
/** The left key of each. */
const MODIFIER_KEYSYMS: Record<Modifier, number> = { shift: 0xffe1, ctrl: 0xffe3, alt: 0xffe9, meta: 0xffeb }
const UNICODE_KEYSYMS = 0x100_0000
const CAPS_LOCK = 2
/** An app looks a key up when it gets to the event, so a borrowed key keeps its meaning for a while. */
const REUSE_AFTER_MS = 1000
const RETURN_AFTER_MS = 5000

export class Keyboard {
  readonly #x: Connection
  /** Unused key codes that stand for characters which the layout lacks, with their last use, oldest first. */
  readonly #borrowed = new Map<number, number>()
  #returnTimer: NodeJS.Timeout | undefined

  constructor(x: Connection) {
    this.#x = x
  }

  async strokeFor({ modifiers, key }: Chord): Promise<Stroke> {
    const { client, display } = this.#x
    const first = display.min_keycode
    this.#returnTimer?.refresh()
    const [layout, modifierCodes] = await Promise.all([
      ask<number[][]>((done) => client.GetKeyboardMapping(first, display.max_keycode - first + 1, done)),
      ask<number[][]>((done) => client.GetModifierMapping(done)),
    ])
    const codeOf = (keysym: number, level: number): number | undefined => {
      const index = layout.findIndex((levels) => levels[level] === keysym)
      return index < 0 ? undefined : first + index
    }
    const character = key.codePointAt(0) ?? 0
    const keysym = KEYSYMS[key] ?? (character < 0x100 ? character : UNICODE_KEYSYMS + character)
    const plain = codeOf(keysym, 0)
    const shifted = plain === undefined ? codeOf(keysym, 1) : undefined
    const code = plain ?? shifted ?? this.#mapSpareKey(keysym, layout)
    if (this.#borrowed.delete(code)) this.#borrowed.set(code, performance.now())

    const stroke: Stroke = { codes: [], mask: 0 }
    for (const modifier of new Set<Modifier>(shifted ? [...modifiers, 'shift'] : modifiers)) {
      const held = codeOf(MODIFIER_KEYSYMS[modifier], 0)
      const bit = modifierCodes.findIndex((codes) => held !== undefined && codes.includes(held))
      if (held === undefined || bit < 0)
        throw new InputRefused(`This keyboard layout has no ${modifier} key.`)
      stroke.codes.push(held)
      stroke.mask |= 1 << bit
    }
    stroke.codes.push(code)
    return stroke
  }

  /** The server must be grabbed. */
  async strike({ codes, mask }: Stroke): Promise<void> {
    const { xtest, xkb } = this.#x.extensions
    const { lockedMods, lockedGroup } = await ask<{ lockedMods: number; lockedGroup: number }>((done) =>
      xkb.GetState(xkb.UseCoreKbd, done),
    )
    if (await isShortcut(this.#x, { code: codes.at(-1) ?? 0, mask: mask | (lockedMods & ~CAPS_LOCK) }))
      throw new InputRefused(REFUSALS.shortcut)

    // Caps Lock or a second layout would make it another character.
    const isLocked = (lockedMods & CAPS_LOCK) !== 0 || lockedGroup !== 0
    if (isLocked) xkb.LatchLockState(xkb.UseCoreKbd, CAPS_LOCK, 0, true, 0, 0, 0, false, 0)
    for (const code of codes) xtest.FakeInput(xtest.KeyPress, code, 0, 0, 0, 0)
    for (const code of codes.toReversed()) xtest.FakeInput(xtest.KeyRelease, code, 0, 0, 0, 0)
    if (isLocked)
      xkb.LatchLockState(xkb.UseCoreKbd, CAPS_LOCK, lockedMods & CAPS_LOCK, true, lockedGroup, 0, 0, false, 0)
  }

  async returnKeys(): Promise<void> {
    for (const code of this.#borrowed.keys()) this.#x.client.ChangeKeyboardMapping(code, 2, [0, 0])
    this.#borrowed.clear()
    await this.#x.client.sync()
  }

  #mapSpareKey(keysym: number, layout: readonly number[][]): number {
    const { client, display } = this.#x
    // Toolkits take the lowest code for no key at all.
    const unused = layout.findLastIndex((levels) => levels.every((level) => level === 0))
    const [code, usedAt] =
      unused > 0 ? [display.min_keycode + unused, -Infinity] : ([...this.#borrowed][0] ?? [])
    if (code === undefined || usedAt === undefined)
      throw new InputRefused(
        'The keyboard layout lacks that character, and has no unused key to type it with.',
      )
    if (performance.now() < usedAt + REUSE_AFTER_MS)
      throw new DesktopBusy('No key is free for that character.')
    client.ChangeKeyboardMapping(code, 2, [keysym, keysym])
    this.#borrowed.set(code, usedAt)
    this.#returnTimer ??= setTimeout(() => void this.returnKeys(), RETURN_AFTER_MS)
    return code
  }
}
