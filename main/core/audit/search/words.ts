// Turns rows and filters into the words of the full-text index. A filter's other parts are words too, so that
// any combination is one intersection, which stops as soon as a page is full.
import type { AuditFilter } from '../../../../preload/contract/audit.ts'

// Scripts without spaces get a word for each character, and are then found as phrases.
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]]{1,40}|\d{1,40}/gv
const ASCII_WORD = /[a-z]{1,40}|\d{1,40}/g
/** Fields that hold our own vocabulary, which nearly every row would match. */
const UNSEARCHED = new Set(['kind', 'as', 'access', 'nature', 'hash', 'request_id'])
const MOST_TERMS = 16

type Facets = { [Name in 'clientId' | 'tool' | 'decision' | 'category']?: string | null }

export function wordsOf(text: string): string[] {
  const lower = text.toLowerCase()
  if (!/[^\p{ASCII}]/u.test(lower)) return lower.match(ASCII_WORD) ?? []
  return lower.normalize('NFKD').replace(/\p{M}/gu, '').match(WORD) ?? []
}

export function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value]
  if (typeof value !== 'object' || value === null) return []
  return Object.entries(value).flatMap(([name, field]) => (UNSEARCHED.has(name) ? [] : textsIn(field)))
}

/** No text gives a word of both digits and letters, so a client cannot write itself into another's rows. */
export function facetWords({ clientId, tool, decision, category }: Facets): string[] {
  return [clientId, tool, decision, category].flatMap((value, index) =>
    typeof value === 'string' ? [`${index}x${Buffer.from(value).toString('hex')}`] : [],
  )
}

/**
 * The FTS5 query for a filter, or null if it has no words. Each term, or quoted text, is a phrase.
 * @param completions The indexed words that start with a prefix, or null if there are too many.
 */
export function matchOf(
  filter: AuditFilter,
  completions: (prefix: string) => string[] | null,
): string | null {
  const terms = (filter.text?.match(/"[^"]*"?|[^\s"]+/g) ?? []).slice(0, MOST_TERMS)
  const phrases = terms.flatMap((term) => {
    const words = wordsOf(term)
    const last = words.pop()
    if (last === undefined) return []
    const phrase = (ending: string): string => `"${[...words, ending].join(' ')}"`
    if (term.startsWith('"') || !/^\D{2}/.test(last)) return [phrase(last)]
    // FTS5's own prefix search reads every match before it gives the first.
    const endings = completions(last)
    return [
      endings ? `(${(endings.length > 0 ? endings : [last]).map(phrase).join(' OR ')})` : `${phrase(last)}*`,
    ]
  })
  return [...facetWords(filter).map((word) => `"${word}"`), ...phrases].join(' AND ') || null
}
