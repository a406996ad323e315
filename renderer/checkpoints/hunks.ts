// Splits a file's diff into hunks, and colours its lines.
import { common, createLowlight } from 'lowlight'
import type { UndoOrder } from '../../preload/contract/timeline.ts'
import { diffLines } from '../components/diff-lines.ts'

const lowlight = createLowlight(common)
const HEADER = /^@@ -(\d+),(\d+) \+(\d+),(\d+) @@/
/** A grammar can be slow on long text, which a client chooses. */
const MOST_COLOURED_CHARS = 20_000

export interface Token {
  text: string
  /** The class that highlight.js gives it. */
  kind: string | undefined
}

export interface Line {
  kind: 'added' | 'removed' | 'context' | 'remark'
  text: string
}

export interface Hunk {
  /** Null for the remarks before the first hunk, as on binary content. */
  range: NonNullable<UndoOrder['hunk']> | null
  header: string
  lines: Line[]
}

export type ColouredLine = Line & { tokens: Token[] }

export function hunksIn(diff: string): Hunk[] {
  const hunks: Hunk[] = []
  // The first two lines name the file, as the row does.
  for (const { kind, text } of diffLines(diff).slice(2)) {
    const [, ...numbers] = (kind === 'hunk' && HEADER.exec(text)) || []
    const [oldStart = 0, oldCount = 0, newStart = 0, newCount = 0] = numbers.map(Number)
    if (kind === 'hunk') {
      hunks.push({
        range: { before: [oldStart, oldCount], after: [newStart, newCount] },
        header: text,
        lines: [],
      })
      continue
    }
    if (hunks.length === 0) hunks.push({ range: null, header: '', lines: [] })
    const hunk = hunks.at(-1)
    hunk?.lines.push(
      kind === 'file' || !hunk.range ? { kind: 'remark', text } : { kind, text: text.slice(1) },
    )
  }
  return hunks
}

/** Each side is coloured as one text, so that a comment or a string can span lines. */
export function coloured(lines: readonly Line[], path: string): ColouredLine[] {
  const all = lines.map((line): ColouredLine => ({ ...line, tokens: [{ text: line.text, kind: undefined }] }))
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? ''
  for (const changed of ['removed', 'added']) {
    const side = all.filter(({ kind }) => kind === changed || kind === 'context')
    const text = side.map((line) => line.text).join('\n')
    if (!lowlight.registered(language) || text.length > MOST_COLOURED_CHARS) continue
    const tokens = tokensByLine(lowlight.highlight(language, text))
    for (const [index, line] of side.entries()) line.tokens = tokens[index] ?? line.tokens
  }
  return all
}

type Tree = ReturnType<typeof lowlight.highlight>

function tokensByLine(tree: Tree): Token[][] {
  const lines: Token[][] = [[]]
  function visit(node: Tree['children'][number], kind: string | undefined): void {
    if (node.type === 'element') {
      const [own] = [node.properties.className].flat()
      for (const child of node.children) visit(child, String(own ?? kind))
    } else if (node.type === 'text') {
      for (const [index, text] of node.value.split('\n').entries()) {
        if (index > 0) lines.push([])
        lines.at(-1)?.push({ text, kind })
      }
    }
  }
  for (const child of tree.children) visit(child, undefined)
  return lines
}

/** Pairs each run of removed lines with the added lines that follow it. */
export function sideBySide<Each extends Line>(lines: readonly Each[]): [Each | null, Each | null][] {
  const pairs: [Each | null, Each | null][] = []
  let unpaired = 0
  for (const line of lines) {
    const waiting = pairs[unpaired]
    if (line.kind === 'removed') pairs.push([line, null])
    else if (line.kind === 'added' && waiting) {
      waiting[1] = line
      unpaired++
    } else unpaired = pairs.push([line.kind === 'added' ? null : line, line])
  }
  return pairs
}
