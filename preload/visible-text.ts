// Finds the characters that draw nothing, or change how their neighbours are drawn, and names them.

const UNSEEN = String.raw`[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}[\p{Zs}--[ ]]\u2800]`
/** One selector or joiner after a picture is part of an emoji, and a tower of accents covers other lines. */
const pattern = (unseen: string): RegExp =>
  new RegExp(
    String.raw`((?:(?!(?<=\p{Extended_Pictographic})[\ufe0f\u200d])${unseen}|(?<=\p{M}{4})\p{M})+)`,
    'v',
  )
const IN_A_LINE = pattern(UNSEEN)
const IN_A_BLOCK = pattern(String.raw`[${UNSEEN}--[\n\t]]`)

const NAMES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\x1b': 'ESC' }

function nameOf(character: string): string {
  const code = (character.codePointAt(0) as number).toString(16).toUpperCase()
  return NAMES[character] ?? `U+${code.padStart(4, '0')}`
}

/** Ordinary text at even indexes, and the names of unseen characters at odd ones. */
export function splitUnseen(text: string, multiline: boolean): string[] {
  return text
    .split(multiline ? IN_A_BLOCK : IN_A_LINE)
    .map((part, index) => (index % 2 ? [...part].map(nameOf).join(' ') : part))
}

export interface Excerpt {
  head: string
  /** How many UTF-16 units lie between the two. */
  omitted: number
  tail: string
}

/** Keeps both ends, because padding at the front must not hide what a command ends with. */
export function excerpt(text: string, limit: number): Excerpt {
  if (text.length <= limit) return { head: text, omitted: 0, tail: '' }
  const whole = (index: number): number => ((text.codePointAt(index - 1) ?? 0) > 0xffff ? index - 1 : index)
  const tailLength = Math.min(Math.floor(limit / 4), 500)
  const headEnd = whole(limit - tailLength)
  const tailStart = whole(text.length - tailLength)
  return { head: text.slice(0, headEnd), omitted: tailStart - headEnd, tail: text.slice(tailStart) }
}

/** For where no element can go: an attribute, an option or a chart's label. */
export function plainText(text: string, limit = 120): string {
  const { head, omitted, tail } = excerpt(text, limit)
  return splitUnseen(omitted ? `${head}…${tail}` : head, false)
    .map((part, index) => (index % 2 ? `[${part}]` : part))
    .join('')
}
