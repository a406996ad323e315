// Makes text and JSON fit to store: without secrets, of bounded size, and the same when read back.
import { REDACTED, SECRET_FIELD, SECRET_HINT, SECRET_INPUT, SECRET_PATTERNS } from './secret-patterns.ts'

/** A shorter value would match ordinary words. */
export const SHORTEST_SECRET = 6
/** Text is searched this far beyond what is kept, so that a cut never leaves half a secret. */
const MARGIN = 32_768
const LONGEST_TEXT = 32_768
const DETAIL_BUDGET = 65_536
/** What each text may still have once the budget is spent. */
const LEAST_TEXT = 200
/** Long texts beyond this are dropped unread, which bounds the time that one event can take. */
const MOST_SEARCHED = 500_000
const MOST_VALUES = 2000
const DEEPEST = 12

function hide(_match: string, lead: string, secret: string): string {
  const quote = /^(?:\$?'|\\?")?/.exec(secret)?.[0] ?? ''
  const value = secret.slice(quote.length)
  // The name of a variable is no secret, and tells what was sent.
  if (/^\$(?:[A-Z_]+|\{\w+\})$/.test(value)) return lead + secret
  // The quote may have closed a string, not opened one: `echo 'TOKEN='x; rm a`. What reads like commands stays.
  const commandsAt = quote && /[;&|] /.test(value) ? value.search(/[;&|] /) : value.length
  return lead + quote + REDACTED + value.slice(commandsAt)
}

export function redact(text: string, secrets: Iterable<string>): string {
  let result = text
  for (const secret of secrets) {
    if (secret.length >= SHORTEST_SECRET && result.includes(secret))
      result = result.replaceAll(secret, REDACTED)
  }
  if (!SECRET_HINT.test(result)) return result
  return SECRET_PATTERNS.reduce((rest, pattern) => rest.replace(pattern, hide), result)
}

function ends(text: string, most: number, between: string): string {
  return text.slice(0, Math.ceil(most * 0.75)) + between + text.slice(-Math.floor(most * 0.25))
}

/** Keeps both ends of a long text, since padding would otherwise hide the end of a command. */
export function cleanText(text: string, most: number, secrets: Iterable<string>): string {
  const searched = text.length > most + 4 * MARGIN ? ends(text, most + 4 * MARGIN, '\n') : text
  const redacted = redact(searched, secrets)
  const kept =
    redacted.length > most || searched !== text
      ? ends(redacted, Math.min(most, redacted.length), ` […cut from ${text.length} characters…] `)
      : redacted
  // SQLite gives back neither a NUL nor half a surrogate pair, and the event would then read as altered.
  return kept.toWellFormed().replaceAll('\0', '␀')
}

export function cleanDetail(detail: Record<string, unknown>, secrets: Iterable<string>): string {
  let characters = DETAIL_BUDGET
  let values = MOST_VALUES
  let searchable = MOST_SEARCHED

  function text(value: string, most: number): string {
    if (searchable <= 0 && value.length > LEAST_TEXT) return `[…${value.length} characters…]`
    searchable -= Math.min(value.length, most + 4 * MARGIN)
    const cleaned = cleanText(value, Math.max(LEAST_TEXT, Math.min(most, characters)), secrets)
    characters -= cleaned.length
    return cleaned
  }

  function walk(value: unknown, depth: number): unknown {
    values--
    if (typeof value === 'string') return text(value, LONGEST_TEXT)
    if (typeof value === 'bigint') return String(value)
    if (typeof value !== 'object' || value === null) return value
    if (ArrayBuffer.isView(value)) return `[${value.byteLength} bytes]`
    if (depth > DEEPEST) return '[…nested too deeply…]'
    return Array.isArray(value) ? list(value, depth) : fields(Object.entries(value), depth)
  }

  function list(items: readonly unknown[], depth: number): unknown[] {
    const kept: unknown[] = []
    for (const item of items) {
      if (values <= 0) return [...kept, `[…${items.length - kept.length} more…]`]
      // In a list of arguments, a secret follows its flag.
      const flag = items[kept.length - 1]
      const isSecret = typeof flag === 'string' && flag.startsWith('-') && SECRET_FIELD.test(flag)
      kept.push(walk(isSecret ? REDACTED : item, depth + 1))
    }
    return kept
  }

  function fields(entries: readonly [string, unknown][], depth: number): Record<string, unknown> {
    const kept: [string, unknown][] = []
    const readsSecret = entries.some(
      ([name, value]) => name === 'command' && typeof value === 'string' && SECRET_INPUT.test(value),
    )
    for (const [name, value] of entries) {
      // The first fields outlast the budget, so that one long list does not push out those beside it.
      if (values <= 0 && (depth > 1 || kept.length >= 32)) {
        kept.push(['…', `${entries.length - kept.length} more`])
        break
      }
      const isSecret =
        typeof value === 'string' && (SECRET_FIELD.test(name) || (readsSecret && name === 'stdin'))
      kept.push([text(name, LEAST_TEXT), walk(isSecret ? REDACTED : value, depth + 1)])
    }
    return Object.fromEntries(kept)
  }

  return JSON.stringify(walk(detail, 0))
}
