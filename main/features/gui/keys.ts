// Key names, and the combinations that belong to the desktop.

export type Modifier = 'ctrl' | 'alt' | 'shift' | 'meta'

export interface Chord {
  modifiers: Modifier[]
  /** One of NAMED_KEYS, or one character. */
  key: string
}

export const NAMED_KEYS = [
  ...['Enter', 'Tab', 'Escape', 'Backspace', 'Delete', 'Insert', 'Home', 'End', 'PageUp', 'PageDown'],
  ...['Left', 'Up', 'Right', 'Down'],
  ...Array.from({ length: 12 }, (_, index) => `F${index + 1}`),
]

const KEYS = new Map([
  ...NAMED_KEYS.map((name) => [name.toLowerCase(), name] as const),
  ...Object.entries({ return: 'Enter', esc: 'Escape', del: 'Delete', space: ' ', plus: '+' }),
])
const MODIFIERS = new Map(
  Object.entries<Modifier>({
    ctrl: 'ctrl',
    control: 'ctrl',
    alt: 'alt',
    option: 'alt',
    shift: 'shift',
    meta: 'meta',
    cmd: 'meta',
    command: 'meta',
    super: 'meta',
    win: 'meta',
  }),
)

/** Reads "Enter", "a" or "Ctrl+Shift+S". Null if it names no key. */
export function parseChord(text: string): Chord | null {
  const words = text.split(/\+(?=.)/)
  const last = words.pop() ?? ''
  const modifiers = words.map((word) => MODIFIERS.get(word.toLowerCase()))
  if (!modifiers.every((modifier) => modifier !== undefined)) return null
  // The S of "Ctrl+S" names a key, not a capital.
  const character = modifiers.length > 0 ? last.toLowerCase() : last
  const key = /^\P{C}$/u.test(character) ? character : KEYS.get(last.toLowerCase().replace(/^arrow|_/g, ''))
  return key === undefined ? null : { modifiers: [...new Set(modifiers)], key }
}

/**
 * Whether desktops commonly take it: switching apps, launchers, virtual terminals, and Drawbridge's own
 * shortcut. The X server acts on some of these itself, so asking it who holds a key would miss them.
 */
export function isDesktopChord({ modifiers, key }: Chord, platform: NodeJS.Platform): boolean {
  const has = (modifier: Modifier): boolean => modifiers.includes(modifier)
  if (platform === 'darwin') {
    const withCommand = has('ctrl') || (has('alt') && has('shift')) || /^(Tab|Escape| )$/.test(key)
    return has('meta') && (withCommand || (has('shift') && /^[q345]$/.test(key)))
  }
  if (has('meta') || (has('ctrl') && has('alt'))) return true
  if (has('alt')) return /^(Tab|Escape|F\d+| |`)$/.test(key)
  return has('ctrl') && key === 'Escape'
}
