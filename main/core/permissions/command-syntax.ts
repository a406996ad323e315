// Reduces a shell command to the simple commands that it runs, or to nothing if that is not certain.
import { type Command, type ParsedScript, parse, type Redirection, type Word, type WordPart } from 'unbash'

const LONGEST_PARSED = 16 * 1024

export interface Token {
  /** As written. */
  text: string
  /** What the program receives, without quotes. Null where the shell decides: a variable, a glob. */
  value: string | null
  /** A variable or an assignment, which a rule has to spell out. */
  isVariable: boolean
}

class Uncertain extends Error {}

/** Null for a parse error, a substitution, a redirection to a file, or a construct beyond pipelines and lists. */
export function simpleCommands(command: string): Token[][] | null {
  if (command.length > LONGEST_PARSED || command.includes('\0')) return null
  try {
    const script = parse(command)
    const parts = script.commands.flatMap((statement) => partsOf(statement.command))
    return script.errors?.length || parts.length === 0 ? null : parts
  } catch (error) {
    if (error instanceof Uncertain || error instanceof RangeError) return null
    throw error
  }
}

function partsOf(node: ParsedScript['commands'][number]['command']): Token[][] {
  if (node.type === 'AndOr' || node.type === 'Pipeline') return node.commands.flatMap(partsOf)
  if (node.type !== 'Command' || !node.name) throw new Uncertain()
  if (!node.redirects.every(isHarmless)) throw new Uncertain()
  const assignments = node.prefix.filter((item) => item.type === 'Assignment')
  return [[...assignments, node.name, ...node.args].map(tokenOf)]
}

function tokenOf(item: Command['args'][number]): Token {
  if (item.type === 'Word') return tokenOfWord(item)
  if (item.value.type !== 'Word' || item.index) throw new Uncertain()
  tokenOfWord(item.value)
  return { text: item.text, value: null, isVariable: true }
}

function tokenOfWord({ text, value, parts = [] }: Word): Token {
  const kinds = new Set(parts.flatMap(kindsOf))
  const isVariable = kinds.has('variable')
  return {
    text,
    value: isVariable || kinds.has('pattern') || text.startsWith('~') ? null : value,
    isVariable,
  }
}

function kindsOf(part: WordPart): ('literal' | 'pattern' | 'variable')[] {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
      return ['literal']
    case 'DoubleQuoted':
      return part.parts.flatMap(kindsOf)
    case 'Glob':
    case 'BraceExpansion':
      // The shell joins a brace's alternatives to their neighbours before it looks for substitutions.
      if (/[$`]/.test(part.text)) throw new Uncertain()
      return ['pattern', ...(part.parts ?? []).flatMap(kindsOf)]
    case 'SimpleExpansion':
      return ['variable']
    case 'ParameterExpansion':
      if (part.operation || part.index || part.prefix) throw new Uncertain()
      return ['variable']
    default:
      throw new Uncertain()
  }
}

function isHarmless(redirection: Redirection): boolean {
  if (redirection.descriptor?.type === 'FileDescriptorVariable') return false
  if (redirection.type === 'HereDoc')
    return redirection.delimiter?.quoted === true && redirection.closing !== undefined
  const target = redirection.target && tokenOfWord(redirection.target).value
  if (typeof target !== 'string') return false
  if (redirection.type === 'HereString' || target === '/dev/null') return true
  return (redirection.operator === '>&' || redirection.operator === '<&') && /^(\d|-)$/.test(target)
}
