// A job's output as a log reads: without colour codes, and with a progress bar's last state only.
import { splitUnseen } from '../../preload/visible-text.ts'

const KEPT_CHARACTERS = 60_000
const KEPT_LINES = 1000
// biome-ignore lint/suspicious/noControlCharactersInRegex: it matches colour and cursor codes
const CODES = /\x1b\[[0-9;?]{0,40}[A-Za-z]/g

export interface Log {
  raw: string
  /** Whether there was output before `raw`. */
  cut: boolean
}

export function extend(log: Log, piece: { text: string; skipped: boolean }): Log {
  const whole = piece.skipped ? piece.text : log.raw + piece.text
  let kept = whole.slice(-KEPT_CHARACTERS)
  if (piece.skipped || kept.length < whole.length) kept = kept.slice(kept.slice(0, 1000).indexOf('\n') + 1)
  const raw = kept.split('\n').slice(-KEPT_LINES).join('\n')
  return { raw, cut: log.cut || piece.skipped || raw.length < whole.length }
}

/** Unseen characters are named in the text itself: binary output would need an element for every other byte. */
export function readable({ raw }: Log): string {
  const lines = raw
    .replace(CODES, '')
    .split('\n')
    .map((line) => line.split('\r').findLast(Boolean) ?? '')
  return splitUnseen(lines.join('\n'), true)
    .map((part, index) => (index % 2 ? `[${part}]` : part))
    .join('')
    .slice(-KEPT_CHARACTERS)
}
