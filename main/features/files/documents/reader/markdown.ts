// The pieces of Markdown that Office's formats share.

export function tableRow(cells: readonly string[]): string {
  return `| ${cells
    .map((cell) =>
      cell
        .trim()
        .replaceAll('|', '\\|')
        .replace(/[\r\n]+/g, '<br>'),
    )
    .join(' | ')} |`
}

export function table(rows: readonly (readonly string[])[]): string {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0)
  const [head = '', ...body] = rows.map((row) => tableRow([...row, ...Array(width - row.length).fill('')]))
  return width === 0 ? '' : [head, tableRow(Array(width).fill('---')), ...body].join('\n')
}

export function heading(level: number, text: string): string {
  return `${'#'.repeat(Math.max(1, Math.min(level, 6)))} ${text.replaceAll('\n', ' ')}`
}

/** @param level Counts from 0. */
export function listItem(level: number, marker: string, text: string): string {
  return `${'    '.repeat(Math.max(0, Math.min(level, 8)))}${marker} ${text}`
}

export function link(text: string, address: string | undefined): string {
  return address && text.trim() && address !== text ? `[${text}](${address})` : text
}

export function image(description = ''): string {
  return `[Image${description && `: ${description.replace(/\s+/g, ' ')}`}]`
}

const isListItem = (block = ''): boolean => /^ *(-|[\w.]+[.)]) /.test(block)

/** Puts an empty line between blocks, but not between the items of a list. */
export function joinBlocks(blocks: readonly string[]): string {
  const kept = blocks.filter((block) => block.trim())
  return kept
    .map(
      (block, index) =>
        block +
        (index === kept.length - 1 || (isListItem(block) && isListItem(kept[index + 1])) ? '\n' : '\n\n'),
    )
    .join('')
}

export function slide(number: number, isHidden: boolean, blocks: readonly string[], notes: string): string {
  const body = joinBlocks([...blocks, notes.trim() && `Notes: ${notes.trim()}`])
  return `--- Slide ${number}${isHidden ? ' (hidden)' : ''} ---\n${body}`
}
