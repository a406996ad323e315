// One page of a window's snapshot.
import { Failure } from '../../../model/failure.ts'
import { TREE_LIMITS, type Tree } from './element.ts'
import { type Line, outline, print } from './outline.ts'

const MOST_CHARACTERS = 20_000

export interface SnapshotPage {
  snapshot: string
  notes: string[]
  nextOffset?: number
}

/** @param offset The first line, from 1. Only the lines of this page are given references. */
export function pageOf(
  { elements, isCut }: Tree,
  offset: number,
  refOf: (line: Line) => string,
): SnapshotPage {
  const lines = outline(elements)
  if (offset > lines.length)
    throw new Failure('invalid_input', `offset: The snapshot has only ${lines.length} lines.`)
  const printed: string[] = []
  let size = 0
  for (const line of lines.slice(offset - 1)) {
    if (size >= MOST_CHARACTERS) break
    printed.push(print(line, refOf))
    size += (printed.at(-1)?.length ?? 0) + 1
  }
  const nextOffset = offset + printed.length <= lines.length ? offset + printed.length : undefined
  const notes = [
    elements.some(({ role }) => role === 'embedded') &&
      'What is marked as embedded belongs to another program, and cannot be reached through this one.',
    isCut &&
      `Parts are left out: a snapshot reads ${TREE_LIMITS.elements} elements, and ${TREE_LIMITS.children} of one list. Narrow what the app shows.`,
    nextOffset && `The window goes on. Continue with gui_snapshot and offset ${nextOffset}.`,
  ]
  return { snapshot: printed.join('\n'), notes: notes.filter((note) => typeof note === 'string'), nextOffset }
}
