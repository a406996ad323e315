// Every simple command that a shell script could run, in any branch, as far as its text tells.
import { type Command, parse, type Word, type WordPart } from 'unbash'
import type { Variables } from './files.ts'

/** Stands in a word for what only running the script would tell. */
export const UNKNOWN = '\0'

export interface ShellCommand {
  assignments: Variables
  words: string[]
  /** Files that it reads through `<`. */
  inputs: string[]
}

/**
 * Null if it cannot be parsed.
 * @param known The variables at the start, with `0`, `1` and so on for the arguments.
 */
export function shellCommands(script: string, known: Readonly<Variables>): ShellCommand[] | null {
  const tree = parse(script)
  if (tree.errors?.length) return null
  const variables = new Map(Object.entries(known))
  const lookUp = (name: string): string => variables.get(name) ?? UNKNOWN
  const partValue = (part: WordPart): string => {
    if (part.type === 'DoubleQuoted') return part.parts.map(partValue).join('')
    if (part.type === 'SimpleExpansion') return lookUp(part.text.slice(1))
    if (part.type === 'ParameterExpansion' && !part.operation && !part.prefix) return lookUp(part.parameter)
    return part.type === 'Literal' || part.type === 'SingleQuoted' || part.type === 'AnsiCQuoted'
      ? part.value
      : UNKNOWN
  }
  const wordValue = ({ text, value, parts }: Word): string => {
    const whole = (parts ? parts.map(partValue).join('') : value).slice(0, script.length + 4096)
    return text.startsWith('~/') ? lookUp('HOME') + whole.slice(1) : whole
  }

  return commandsIn(tree).map(({ prefix, name, args, redirects }) => {
    const assignments: Variables = {}
    const words: string[] = []
    for (const item of [...prefix, ...(name ? [name] : []), ...args]) {
      if (item.type === 'Word') words.push(wordValue(item))
      if (item.type !== 'Assignment' || item.value.type !== 'Word') continue
      assignments[item.name] = wordValue(item.value)
      variables.set(item.name, wordValue(item.value))
    }
    const inputs = redirects.flatMap((each) =>
      each.type === 'Redirect' && each.operator === '<' && each.target ? [wordValue(each.target)] : [],
    )
    return { assignments, words, inputs }
  })
}

/** The parser fills some fields on demand, and its JSON form has them all. */
function commandsIn(tree: unknown): Command[] {
  const commands: Command[] = []
  JSON.stringify(tree, function (this: Record<string, unknown>, key, value) {
    const node = this[key] as { type?: string } | undefined
    if (node?.type === 'Command') commands.push(node as Command)
    return value
  })
  return [...new Set(commands)]
}
