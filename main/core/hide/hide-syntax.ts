// Parses one hide pattern. The syntax is that of a line of .gitignore, with `{a,b}` added.

/** A part of a pattern for one name. As in git, `one` and `class` stand for one byte of the name's UTF-8. */
export type Token =
  | { kind: 'text'; text: string }
  /** `*`, which may match nothing. */
  | { kind: 'star' }
  /** `?` */
  | { kind: 'one' }
  /** `[…]`. Each range holds its first and its last byte. */
  | { kind: 'class'; isNegated: boolean; ranges: [number, number][] }

/** The tokens of one name, or `any-folders` for any number of folders, including none. */
export type Segment = readonly Token[] | 'any-folders'

export interface HideRule {
  /** The pattern that it came from. A pattern with braces gives a rule for each alternative. */
  pattern: string
  isNegated: boolean
  isFolderOnly: boolean
  /** Matches a whole path from the folder. The last segment is never `any-folders`. */
  segments: readonly Segment[]
}

export const MOST_ALTERNATIVES = 1024

const ANY_NAME: Segment = [{ kind: 'star' }]
/** Each pair of characters is a range. */
const NAMED_CLASSES = new Map(
  Object.entries({
    alnum: '09AZaz',
    alpha: 'AZaz',
    blank: '\t\t  ',
    cntrl: '\0\x1f\x7f\x7f',
    digit: '09',
    graph: '!~',
    lower: 'az',
    print: ' ~',
    punct: '!/:@[`{~',
    space: '\t\n\r\r  ',
    upper: 'AZ',
    xdigit: '09AFaf',
  }),
)
/**
 * A `]` ends a class, unless it is the first member, is escaped, or ends a `[:name:]`. Each lookahead with
 * its back reference takes text for good, so that a class that never ends is not tried in other ways.
 */
const CLASS =
  /\[(?=([!^]?))\1(?=((?:\](?:-(?:\\.|[^\]\\]))?)?(?:\[:[^\]]*:\]|(?:\\.|[^\]\\])(?:-(?:\\.|[^\]\\]))?)*))\2\]/sy
const CLASS_MEMBER = /\[:([^\]]*):\]|(\\.|.)(?:-(\\.|.))?/gs

/** A string with one character for each byte of the text's UTF-8. */
export function toBytes(text: string): string {
  return Buffer.byteLength(text) === text.length ? text : Buffer.from(text).toString('latin1')
}

/** A comment, or a pattern that git finds malformed, gives no rule. */
export function parsePattern(pattern: string): HideRule[] {
  if (pattern.startsWith('#')) return []
  const isNegated = pattern.startsWith('!')
  const pieces = [...piecesOf(pattern.slice(Number(isNegated)))]
  while (pieces.at(-1) === ' ') pieces.pop()
  const alternatives = expandBraces(pieces)
  // A pattern that is too large to work out must not leave in sight what it was meant to hide.
  if (!alternatives)
    return isNegated ? [] : [{ pattern, isNegated, isFolderOnly: false, segments: [ANY_NAME] }]
  // To git the braces are plain characters, so a name that spells them out matches too.
  if (alternatives.length > 1) alternatives.push(pieces)
  return alternatives.flatMap((each) => rulesOf(pattern, each))
}

/** Reads a line just as git does, to which braces are plain characters. */
export function parseGitPattern(pattern: string): HideRule[] {
  if (pattern.startsWith('#')) return []
  const pieces: string[] = []
  for (const piece of piecesOf(pattern.replace(/^!/, ''))) {
    // A class that never ends makes the line malformed, and each further one would search the rest again.
    if (piece === '[') return []
    pieces.push(piece)
  }
  while (pieces.at(-1) === ' ') pieces.pop()
  return rulesOf(pattern, pieces)
}

function rulesOf(pattern: string, pieces: readonly string[]): HideRule[] {
  const isFolderOnly = pieces.at(-1) === '/'
  const segments = segmentsOf(isFolderOnly ? pieces.slice(0, -1) : pieces)
  return segments ? [{ pattern, isNegated: pattern.startsWith('!'), isFolderOnly, segments }] : []
}

export function hasTooManyAlternatives(pattern: string): boolean {
  return expandBraces([...piecesOf(pattern)]) === null
}

/** Splits a pattern into classes, escaped characters and single characters. */
function* piecesOf(pattern: string): Generator<string> {
  const character = /\\?./suy
  for (let at = 0; at < pattern.length; ) {
    CLASS.lastIndex = character.lastIndex = at
    const piece = (CLASS.exec(pattern) ?? character.exec(pattern))?.[0] ?? pattern.slice(at)
    yield piece
    at += piece.length
  }
}

/** Null if there are more alternatives than the limit. Braces without a comma are plain characters. */
function expandBraces(pieces: readonly string[]): (readonly string[])[] | null {
  const done: (readonly string[])[] = []
  const waiting = [pieces]
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    const marks = outermostBraces(next)
    if (!marks) done.push(next)
    const [before, after] = [next.slice(0, marks?.[0]), next.slice((marks?.at(-1) ?? 0) + 1)]
    for (const [index, end] of marks?.slice(1).entries() ?? [])
      waiting.push([...before, ...next.slice((marks?.[index] ?? 0) + 1, end), ...after])
    if (done.length + waiting.length > MOST_ALTERNATIVES) return null
  }
  return done.reverse()
}

/** The positions of a group's opening brace, its commas and its closing brace. */
function outermostBraces(pieces: readonly string[]): number[] | undefined {
  const open: number[][] = []
  let found: number[] | undefined
  for (const [at, piece] of pieces.entries()) {
    if (piece === '{') open.push([at])
    else if (piece === ',') open.at(-1)?.push(at)
    else if (piece === '}') {
      const marks = open.pop()
      if (marks && marks.length > 1) found = [...marks, at]
    }
  }
  return found
}

function segmentsOf(pieces: readonly string[]): Segment[] | null {
  const isAnchored = pieces.some((piece) => piece.includes('/'))
  const segments: Segment[] = isAnchored ? [] : ['any-folders']
  let name: string[] = []
  // An empty string marks the end.
  for (const piece of [...pieces.slice(Number(pieces[0] === '/')), '']) {
    if (!['/', '\\/', ''].includes(piece)) {
      name.push(piece)
      continue
    }
    if (isAnchored && name.length > 1 && name.every((each) => each === '*')) {
      if (segments.at(-1) !== 'any-folders') segments.push('any-folders')
      if (piece !== '/') segments.push(ANY_NAME)
    } else {
      const tokens = tokensOf(name)
      if (!tokens?.length) return null
      segments.push(tokens)
    }
    name = []
  }
  return segments
}

function tokensOf(pieces: readonly string[]): Token[] | null {
  const tokens: Token[] = []
  for (const piece of pieces) {
    const token = tokenOf(piece)
    const last = tokens.at(-1)
    if (!token) return null
    if (token.kind === 'text' && last?.kind === 'text') last.text += token.text
    else if (token.kind !== 'star' || last?.kind !== 'star') tokens.push(token)
  }
  return tokens
}

function tokenOf(piece: string): Token | null {
  if (piece === '*') return { kind: 'star' }
  if (piece === '?') return { kind: 'one' }
  if (piece === '[' || piece === '\\') return null
  if (!piece.startsWith('[')) return { kind: 'text', text: piece.replace(/^\\/, '') }

  const isNegated = /^\[[!^]/.test(piece)
  const ranges: [number, number][] = []
  const byteOf = (member: string): number => member.charCodeAt(member.length - 1)
  const members = toBytes(piece.slice(isNegated ? 2 : 1, -1)).matchAll(CLASS_MEMBER)
  for (const [, name, first = '', last = first] of members) {
    // Git takes the first member of a range that runs backwards, and nothing else of it.
    if (name === undefined) ranges.push([byteOf(first), Math.max(byteOf(first), byteOf(last))])
    else if (!NAMED_CLASSES.has(name)) return null
    for (const pair of NAMED_CLASSES.get(name ?? '')?.match(/../gs) ?? [])
      ranges.push([pair.charCodeAt(0), pair.charCodeAt(1)])
  }
  return { kind: 'class', isNegated, ranges }
}
