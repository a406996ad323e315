// A sheet as a table whose rows and columns are named as in a spreadsheet. Empty ones are left out.
import { MAX_WHOLE_CHARS } from '../limits.ts'
import { tableRow } from './markdown.ts'

/** @param index Counts from 0. */
export function columnName(index: number): string {
  return (index >= 26 ? columnName(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26))
}

export class Sheet {
  /** Ranges, as in "A1:C1". */
  readonly merged: string[] = []
  readonly comments: string[] = []
  readonly #rows = new Map<number, string[]>()
  readonly #columns = new Set<number>()
  #chars = 0

  /** It already has more text than a reading gives. */
  get isFull(): boolean {
    return this.#chars > MAX_WHOLE_CHARS
  }

  /** Rows count from 1, and columns from 0. */
  set(row: number, column: number, value: string): void {
    if (value === '' || this.isFull) return
    const cells = this.#rows.get(row) ?? []
    cells[column] = value
    this.#rows.set(row, cells)
    this.#columns.add(column)
    this.#chars += value.length + ' | '.length
  }

  toText(number: number, name: string, isHidden: boolean): string {
    const columns = [...this.#columns].sort((a, b) => a - b)
    let text = `--- Sheet ${number}: ${name}${isHidden ? ' (hidden)' : ''} ---\n`
    if (this.merged.length > 0) text += `Merged cells: ${this.merged.join(', ')}\n`
    text += columns.length > 0 ? `${tableRow(['Row', ...columns.map(columnName)])}\n` : '[Empty.]\n'
    for (const [row, cells] of this.#rows) {
      if (text.length > MAX_WHOLE_CHARS) break
      const used = columns.filter((column) => column < cells.length)
      text += `${tableRow([String(row), ...used.map((column) => cells[column] ?? '')])}\n`
    }
    return text + this.comments.map((comment) => `Comment on ${comment.replace(/\s+/g, ' ')}\n`).join('')
  }
}

export function sheetsHint(names: readonly string[]): string | undefined {
  if (names.length < 2) return undefined
  return `Set page to read one: ${names.map((name, index) => `${index + 1} ${JSON.stringify(name)}`).join(', ')}.`
}
