// Unified diffs, with git's extra headers.
import { type FilePatch, type Hunk, newHunk } from './hunks.ts'
import { badLine, NO_PREFIX } from './patch-error.ts'

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' }

/** Git quotes an unusual name as C does, byte by byte. diff puts a date after a tab. */
function nameIn(field: string): string {
  const quoted = /^"(.*)"/.exec(field)?.[1]
  if (quoted === undefined) return (field.split('\t')[0] ?? '').trim()
  const bytes = Buffer.from(quoted)
    .toString('latin1')
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    )
  return Buffer.from(bytes, 'latin1').toString()
}

type Prefixes = readonly [string, string]
const USUAL_PREFIXES: Prefixes = ['a/', 'b/']

/** Git writes others under `diff.mnemonicPrefix`, and swaps the two for `-R`. */
function prefixesIn(oldField: string, newField: string): Prefixes {
  const [from, to] = [nameIn(oldField), nameIn(newField)]
  const arePrefixed =
    from !== to && from.slice(1) === to.slice(1) && [from, to].every((name) => /^[abciow]\//.test(name))
  return arePrefixed ? [from.slice(0, 2), to.slice(0, 2)] : USUAL_PREFIXES
}

function namesIn(oldField: string, newField: string, prefixes: Prefixes): Pick<FilePatch, 'from' | 'to'> {
  const [from = null, to = null] = [oldField, newField]
    .map(nameIn)
    .map((name) => (name === '/dev/null' ? null : name))
  const hasPrefixes = (from?.startsWith(prefixes[0]) ?? true) && (to?.startsWith(prefixes[1]) ?? true)
  return hasPrefixes ? { from: from?.slice(2) ?? null, to: to?.slice(2) ?? null } : { from, to }
}

/** `diff -N` names a file that is not there, and dates it at the epoch. */
function isDatedAbsent(field: string): boolean {
  return Date.parse(field.split('\t')[1] ?? '') === 0
}

function startsFile(lines: readonly string[], index: number): boolean {
  return Boolean(lines[index]?.startsWith('--- ') && lines[index + 1]?.startsWith('+++ '))
}

/** Where the hunk ends if its header's counts are right, which they are if no change follows. */
function countedEnd(
  lines: readonly string[],
  first: number,
  oldCount: number,
  newCount: number,
): number | undefined {
  let [index, old, fresh] = [first, oldCount, newCount]
  for (; old > 0 || fresh > 0 || lines[index]?.[0] === '\\'; index++) {
    const mark = lines[index] === '' ? ' ' : lines[index]?.[0]
    if (mark === ' ' || mark === '-') old--
    if (mark === ' ' || mark === '+') fresh--
    if (!mark || !' -+\\'.includes(mark) || old < 0 || fresh < 0) return undefined
  }
  let next = index
  while (lines[next]?.trim() === '') next++
  // "-- " opens the signature of `git format-patch`.
  const isSignature = lines[next] === '-- ' && /^\d/.test(lines[next + 1] ?? '')
  return isSignature || startsFile(lines, next) || !/^[ +-]/.test(lines[next] ?? '') ? index : undefined
}

function apparentEnd(lines: readonly string[], first: number): number {
  let index = first
  while (/^(?:[ +\\-]|$)/.test(lines[index] ?? 'end') && !startsFile(lines, index)) index++
  while (index > first && lines[index - 1] === '') index--
  return index
}

function readHunk(lines: readonly string[], at: number): { hunk: Hunk; end: number } {
  const header = lines[at] ?? ''
  const [, start, oldCount = '1', newCount = '1'] =
    /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(header) ?? []
  const counted = start ? countedEnd(lines, at + 1, Number(oldCount), Number(newCount)) : undefined
  const end = counted ?? apparentEnd(lines, at + 1)
  // With no old lines, the number is that of the line before.
  const hunk = newHunk(header, start ? Math.max(0, Number(start) - (oldCount === '0' ? 0 : 1)) : null)
  for (const line of lines.slice(at + 1, end)) {
    if (line[0] !== '\\') hunk.lines.push(line || ' ')
    else hunk.finalNewline = hunk.lines.at(-1)?.[0] === '-' && hunk.finalNewline !== false
  }
  if (hunk.lines.length === 0) throw badLine(lines, end, NO_PREFIX)
  return { hunk, end }
}

function readGitHeader(line: string, file: FilePatch): void {
  const [, relation, side, name = ''] = /^(rename|copy) (from|to) (.+)/.exec(line) ?? []
  if (side) Object.assign(file, { relation, [side]: nameIn(name) })
  if (line.startsWith('new file mode')) file.from = null
  if (line.startsWith('deleted file mode')) file.to = null
  const mode = /^new (?:file )?mode (\d+)/.exec(line)?.[1]
  if (mode) file.executable = mode.endsWith('755')
}

export function parseUnified(lines: readonly string[]): FilePatch[] {
  const files: FilePatch[] = []
  let isInGitHeader = false
  let prefixes = USUAL_PREFIXES
  /** The first line after the last hunk. */
  let afterHunk: number | undefined
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? ''
    const file = files.at(-1)
    if (/^(?:GIT binary patch|Binary files |(?:(?:new|deleted) file mode|index \S+) 1[26]0000)/.test(line)) {
      throw badLine(lines, index, 'is about a binary file, a symlink or a submodule. Use `git apply` for it.')
    }
    if (line.startsWith('diff --git ')) {
      // Unless it is renamed, which later lines say, a file has one name twice.
      const both = line.slice('diff --git '.length)
      const middle = both.length >> 1
      const fields = [both.slice(0, middle), both.slice(middle + 1)] as const
      prefixes = prefixesIn(...fields)
      files.push({ ...namesIn(...fields, prefixes), hunks: [] })
      isInGitHeader = true
      afterHunk = undefined
    } else if (startsFile(lines, index)) {
      if (!isInGitHeader) prefixes = USUAL_PREFIXES
      const [before, after, hunk = ''] = [line.slice(4), (lines[++index] ?? '').slice(4), lines[index + 1]]
      const names = namesIn(before, after, prefixes)
      if (isDatedAbsent(before) && hunk.startsWith('@@ -0,0 ')) names.from = null
      if (isDatedAbsent(after) && hunk.includes(' +0,0 @@')) names.to = null
      if (!isInGitHeader || !file) files.push({ ...names, hunks: [] })
      else if (!file.relation) Object.assign(file, names)
      isInGitHeader = false
      afterHunk = index + 1
    } else if (line.startsWith('@@')) {
      if (!file) throw badLine(lines, index, 'comes before the --- and +++ lines that name its file.')
      const { hunk, end } = readHunk(lines, index)
      file.hunks.push(hunk)
      isInGitHeader = false
      afterHunk = end
      index = end - 1
    } else if (isInGitHeader && file) readGitHeader(line, file)
    else if (line === '-- ' || line.startsWith('```')) afterHunk = undefined
    else if (afterHunk !== undefined && /^[+-]/.test(line)) {
      throw badLine(lines, afterHunk, file?.hunks.length ? NO_PREFIX : 'should be an @@ line.')
    }
  }
  return files
}
