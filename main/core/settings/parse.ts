// Turns the text of settings.json into settings, or into a problem with its place.
import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser'
import { plainIssue, sentenceOn } from '../../model/plain-issues.ts'
import { type Settings, settingsSchema } from '../../model/settings.ts'

export const MAX_SETTINGS_BYTES = 2 * 1024 * 1024

export type Parsed = { settings: Settings; problem: null } | { settings: null; problem: string }

export function treeOf(text: string, errors: ParseError[] = []): Node | undefined {
  // A space in place of the byte order mark keeps every offset true.
  return parseTree(text.replace(/^\uFEFF/, ' '), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  })
}

export function parseSettings(text: string): Parsed {
  const problemAt = (offset: number, what: string): Parsed => {
    const lines = text.slice(0, offset).split(/\r\n|\r|\n/)
    return {
      settings: null,
      problem: `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}: ${what}`,
    }
  }
  try {
    const errors: ParseError[] = []
    const tree = treeOf(text, errors)
    if (errors[0]) return problemAt(errors[0].offset, describe(errors[0], text))
    const repeated = tree && findRepeatedKey(tree)
    if (repeated) return problemAt(repeated.offset, `"${repeated.value}" is given twice`)

    const { data, error } = settingsSchema.safeParse(
      tree ? JSON.parse(JSON.stringify(getNodeValue(tree))) : {},
      { error: plainIssue },
    )
    if (data) return { settings: data, problem: null }
    const path = (error.issues[0]?.path ?? []) as (string | number)[]
    const node = tree && (findNodeAtLocation(tree, path) ?? findNodeAtLocation(tree, path.slice(0, -1)))
    return problemAt(node?.offset ?? 0, sentenceOn(error, () => path.join('.') || 'the file').slice(0, -1))
  } catch (error) {
    if (error instanceof RangeError) return problemAt(0, 'it is nested too deeply')
    throw error
  }
}

export function defaultSettings(): Settings {
  return settingsSchema.parse({})
}

/** With a key given twice, an edit would change one and the reader would take the other. */
function findRepeatedKey(node: Node): Node | undefined {
  const seen = new Set<unknown>()
  for (const child of node.children ?? []) {
    const key = child.type === 'property' ? child.children?.[0] : undefined
    if (key && seen.has(key.value)) return key
    seen.add(key?.value)
    const below = findRepeatedKey(child)
    if (below) return below
  }
  return undefined
}

/** An editor shows nothing wrong at the place of UTF-16, a no-break space or a curly quote, so these are named. */
function describe({ error, offset }: ParseError, text: string): string {
  if (text.includes('\0')) return 'it has NUL bytes, as UTF-16 does; save it as UTF-8'
  const words = printParseErrorCode(error)
    .replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
    .toLowerCase()
  const code = text.codePointAt(offset) ?? 0
  return code < 0x80
    ? words
    : `${words} U+${code.toString(16).toUpperCase().padStart(4, '0')}, which is not ASCII`
}
