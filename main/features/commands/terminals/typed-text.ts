// Which of the text that a client types into a terminal the audit log may keep.

/**
 * `shown`: the terminal shows it, so it is stored before it is typed. `secret`: it answers a prompt for a
 * password, and is never stored. `unknown`: the program draws the screen itself, so the text is stored with the
 * result, and only if the program has drawn it.
 */
export type Visibility = 'shown' | 'secret' | 'unknown'

/** `hidden` is the mode in which a program reads a password: a whole line, with echo off. */
export type InputMode = 'echoed' | 'hidden' | 'raw'

export const NOT_STORED = '[not stored]'

/** U+276F is ❯. */
const SHELL_PROMPT = /[$#%\u276f]$/
const OTHER_PROMPT = /(?:>|\]:|\(\w+\))$/
const ASKS_FOR_SECRET = /pass(?:word|phrase|code)|secret|token|\b(?:key|pin|otp)\b/i

/** @param prompt The cursor's line, up to the cursor. */
export function visibilityAt(mode: InputMode, prompt: string): Visibility {
  if (mode === 'hidden') return 'secret'
  // A shell's prompt may name a folder such as token-service.
  if (SHELL_PROMPT.test(prompt)) return 'shown'
  // A password for a program behind ssh or in a container is read through a terminal in raw mode.
  if (ASKS_FOR_SECRET.test(prompt)) return 'secret'
  return mode === 'echoed' || OTHER_PROMPT.test(prompt) ? 'shown' : 'unknown'
}

/** Single characters are left out too, since they can spell a password. */
export function withoutText<Plan extends { text: string; keys: readonly string[] }>(plan: Plan): Plan {
  return {
    ...plan,
    text: plan.text && NOT_STORED,
    keys: plan.keys.map((key) => ([...key].length === 1 ? '•' : key)),
  }
}

/** The text without the lines that typing it did not bring onto the screen. */
export function drawnPartOf(text: string, screens: { before: string; after: string }): string {
  const isDrawn = (line: string): boolean =>
    line === '' || screens.after.split(line).length > screens.before.split(line).length
  return text
    .split(/\r\n?|\n/)
    .map((line) => (isDrawn(line.trim()) ? line : NOT_STORED))
    .join('\n')
}
