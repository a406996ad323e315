// Writes the parts of a Seatbelt profile: strings, filters, rules and regular expressions.

/** A filter as it stands in a profile. Null matches nothing, and is left out of whatever holds it. */
export type Filter = string | null

/** Seatbelt refuses a whole profile if one string in it has more than 1,025 bytes. */
const LONGEST_STRING = 900
/** It also refuses one in which a single list of paths compiles to more than 65,535 bytes. Nix splits at this size. */
const LONGEST_LIST = 16_384

/** Longer text is written in pieces, which Seatbelt joins after it has read them. */
function quoted(text: string): string {
  const escaped = [...text].map((character) => character.replace(/["\\]/, '\\$&'))
  const pieces = inBatches(escaped, LONGEST_STRING, (each) => Buffer.byteLength(each)).map(
    (batch) => `"${batch.join('')}"`,
  )
  return pieces.length === 1 ? pieces.join('') : `(string-append ${pieces.join(' ')})`
}

/** Groups neighbouring texts so that each group's sizes add up to `most` or less. */
function inBatches(texts: readonly string[], most: number, sizeOf: (text: string) => number): string[][] {
  const batches: string[][] = []
  let room = 0
  for (const text of texts) {
    const size = sizeOf(text)
    if (size > room) {
      batches.push([])
      room = most
    }
    batches.at(-1)?.push(text)
    room -= size
  }
  return batches
}

/** Groups the filters into lists that Seatbelt can compile. */
export function inLists(choices: readonly Filter[]): string[][] {
  const present = choices.filter((each) => each !== null)
  return inBatches(present, LONGEST_LIST, (each) => Buffer.byteLength(each))
}

export function filters(name: string, values: readonly string[]): Filter[] {
  return [...new Set(values)].map((value) => `(${name} ${quoted(value)})`)
}

export const literals = (paths: readonly string[]): Filter[] => filters('literal', paths)
export const subpaths = (paths: readonly string[]): Filter[] => filters('subpath', paths)
export const regexes = (sources: readonly string[]): Filter[] => filters('regex', sources)

export const IS_FOLDER = '(vnode-type DIRECTORY)'

export function anyOf(choices: readonly Filter[]): Filter {
  const present = choices.filter((each) => each !== null)
  return present.length > 1 ? `(require-any ${present.join(' ')})` : (present[0] ?? null)
}

export function allOf(...conditions: Filter[]): Filter {
  return conditions.includes(null) ? null : `(require-all ${conditions.join(' ')})`
}

export function except(filter: Filter, exception: Filter): Filter {
  return exception === null ? filter : allOf(filter, `(require-not ${exception})`)
}

/**
 * Several rules if the filters are many. None if no filter is left, because a rule without a filter would
 * apply to everything.
 */
export function rule(action: 'allow' | 'deny', operations: string, choices: readonly Filter[]): string {
  return inLists(choices)
    .map((list) => `(${action} ${operations}\n  ${list.join('\n  ')})\n`)
    .join('')
}

export function escapeRegex(text: string): string {
  return text.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')
}

/** A regular expression for the text in either letter case, and in each of the given Unicode forms. */
export function caseless(text: string, forms: readonly string[] = []): string {
  const spell = (character: string): string => {
    const cases = [character, character.toLowerCase(), character.toUpperCase()].filter(
      (each) => each.toLowerCase() === character.toLowerCase(),
    )
    if (/[a-z]/i.test(character)) return `[${character.toLowerCase()}${character.toUpperCase()}]`
    const spellings = new Set([
      ...cases,
      ...forms.flatMap((form) => cases.map((each) => each.normalize(form))),
    ])
    return spellings.size > 1 ? `(${[...spellings].map(escapeRegex).join('|')})` : escapeRegex(character)
  }
  return [...text].map(spell).join('')
}

export function depthOf(path: string): number {
  return path.split('/').filter(Boolean).length
}

/**
 * Matches a path whose rest, after `depth` names, is one of the alternatives and then `ending`. The names
 * are only counted, so that a folder's own path never has to be spelt as a regular expression.
 */
export function afterNames(depth: number, alternatives: readonly string[], ending: string): Filter {
  const start = `^/${'[^/]+/'.repeat(depth)}`
  const batches = inBatches(
    [...new Set(alternatives)],
    LONGEST_STRING - start.length - ending.length,
    (each) => Buffer.byteLength(JSON.stringify(each)),
  )
  return anyOf(regexes(batches.map((batch) => `${start}(${batch.join('|')})${ending}`)))
}
