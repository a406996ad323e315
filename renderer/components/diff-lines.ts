export interface DiffLine {
  kind: 'file' | 'hunk' | 'added' | 'removed' | 'context'
  text: string
}

const HUNK = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/
const FILE = /^(--- |\+\+\+ |diff |index |Index: |={10,}$)/

/**
 * Sorts the lines of a unified diff for colouring, and drops none, since a diff may be cut short or
 * malformed. Hunks are counted, so an added line that reads `++ x` is not taken for a file's name.
 */
export function diffLines(diff: string): DiffLine[] {
  let left = 0
  return diff
    .replace(/\n$/, '')
    .split('\n')
    .map((text): DiffLine => {
      const hunk = HUNK.exec(text)
      if (hunk) {
        left = Number(hunk[1] ?? 1) + Number(hunk[2] ?? 1)
        return { kind: 'hunk', text }
      }
      if (left <= 0 && FILE.test(text)) return { kind: 'file', text }
      if (text.startsWith('\\')) return { kind: 'file', text }
      const kind = text.startsWith('+') ? 'added' : text.startsWith('-') ? 'removed' : 'context'
      left -= kind === 'context' ? 2 : 1
      return { kind, text }
    })
}
