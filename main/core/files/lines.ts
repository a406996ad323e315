/** Each line keeps its own line end. The last may have none. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? []
}

export function countLineEnds(text: string): number {
  let count = 0
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++
  return count
}

export function endOf(line: string): string {
  if (!line.endsWith('\n')) return ''
  return line.endsWith('\r\n') ? '\r\n' : '\n'
}

export function withoutEnd(line: string): string {
  return line.slice(0, line.length - endOf(line).length)
}

export function withLf(text: string): string {
  return text.replaceAll('\r\n', '\n')
}

export function numbered(lines: readonly string[], first: number): string {
  return lines.map((line, index) => `${first + index}\t${withoutEnd(line)}`).join('\n')
}
