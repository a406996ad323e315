// The `*** Begin Patch` form.
import { type FilePatch, type Hunk, newHunk } from './hunks.ts'
import { badLine, NO_PREFIX } from './patch-error.ts'

export function parseEnvelope(lines: readonly string[]): FilePatch[] {
  const files: FilePatch[] = []
  let hunk: Hunk | undefined
  let blanks = 0
  let isOpen = false
  let isClosed = false

  for (const [index, line] of lines.entries()) {
    const file = files.at(-1)
    const [, verb, rest = ''] = /^\*\*\* (Add File|Delete File|Update File|Move to):(.*)/.exec(line) ?? []
    const name = rest.trim()
    if (line === '') {
      // Blank lines between sections mean nothing. Within a hunk they have lost their prefix.
      blanks++
      continue
    }
    if (line.trim() === '*** Begin Patch' && (!file || isClosed)) [isOpen, isClosed] = [true, false]
    else if (line.trimEnd() === '*** End Patch') [isOpen, isClosed] = [false, true]
    else if (verb === 'Move to' && file?.from && file.to)
      Object.assign(file, { to: name, relation: 'rename' })
    else if (verb && verb !== 'Move to') {
      files.push({
        from: verb === 'Add File' ? null : name,
        to: verb === 'Delete File' ? null : name,
        hunks: [],
      })
      hunk = undefined
      isClosed = false
    } else if (!file || isClosed) {
      if (isOpen)
        throw badLine(lines, index, 'should be "*** Update File:", "*** Add File:" or "*** Delete File:".')
    } else if (line.trimEnd() === '*** End of File' && hunk) hunk.isAtEnd = true
    else if (line.startsWith('\\ ') && hunk) hunk.finalNewline = hunk.lines.at(-1)?.[0] === '-'
    else if (line.startsWith('@@')) {
      if (!hunk || hunk.lines.length > 0) {
        hunk = newHunk(line)
        file.hunks.push(hunk)
      }
      const [numbers, start] = /^@@ -(\d+)(?:,\d+)? \+\d+(?:,\d+)? @@/.exec(line) ?? []
      const anchor = line.slice(2).replace(/@@$/, '').trim()
      if (numbers) hunk.start = Math.max(0, Number(start) - 1)
      else if (anchor) hunk.anchors.push(anchor)
    } else if (file.from === null ? line[0] === '+' : /^[ +-]/.test(line)) {
      if (!hunk) {
        hunk = newHunk('@@')
        file.hunks.push(hunk)
      }
      for (; blanks > 0 && hunk.lines.length > 0; blanks--) hunk.lines.push(file.from === null ? '+' : ' ')
      hunk.lines.push(line)
    } else
      throw badLine(
        lines,
        index,
        file.from === null ? 'is in a new file, so it must begin with +.' : NO_PREFIX,
      )
    blanks = 0
  }
  if (isOpen)
    throw badLine(
      lines,
      lines.length - 1,
      'is the last, and "*** End Patch" is missing. Was the patch cut off?',
    )
  return files
}
