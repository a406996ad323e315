// A message's cost lies in its number of values more than in its bytes: each is parsed, copied to main,
// validated, hashed and logged. So the values are counted in the text, before any of them is built.

export const MOST_VALUES = 100_000
/** V8 hashes a string of over 16,383 characters by its length alone, so many such keys take quadratic time. */
export const LONGEST_KEY = 8192

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, OPEN_OBJECT] = Buffer.from('"\\,:[{')

/**
 * The refusal for JSON text that is too costly to parse, or null. It takes one pass, and accepts any text.
 * An empty list or object counts as two values.
 */
export function whyTooCostly(text: string): string | null {
  let values = 1
  let lastStringLength = 0
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === QUOTE) {
      const end = endOfString(text, at)
      lastStringLength = end - at - 1
      at = end
    } else if (code === COLON && lastStringLength > LONGEST_KEY) {
      return 'too_large: A key in a message may have 8,192 characters at most. Send long text as a value.'
    } else if ((code === COMMA || code === OPEN_LIST || code === OPEN_OBJECT) && ++values > MOST_VALUES) {
      return 'too_large: A message may hold 100,000 values at most. Send the content in parts, or as one string.'
    }
  }
  return null
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0
    while (text.charCodeAt(end - backslashes - 1) === BACKSLASH) backslashes++
    if (backslashes % 2 === 0) return end
  }
  return text.length
}
