import { createTwoFilesPatch } from 'diff'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { encode } from '../../../core/files/encoding.ts'
import { jobs } from './jobs.ts'
import { parsePatch } from './parse-patch.ts'

const patched = (content, patch) => jobs.patch(Buffer.from(content), parsePatch(patch)[0].hunks, 'f')
const unified = (body) => `--- a/f\n+++ b/f\n${body}`
const envelope = (body) => `*** Begin Patch\n*** Update File: f\n${body}*** End Patch\n`
const B = '@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n'

test.each([
  ['CRLF and no last newline', 'a\r\nb\r\nc', unified(B), 'a\r\nB\r\nc'],
  [
    'a patch saved with CRLF and a BOM',
    'a\nb\nc\n',
    `\ufeff${unified(B).replaceAll('\n', '\r\n')}`,
    'a\nB\nc\n',
  ],
  [
    "git's diff of a file with CRLF and a BOM",
    '\ufeffa\r\nb\r\n',
    unified('@@ -1,2 +1,2 @@\n-\ufeffa\r\n+\ufeffA\r\n b\r\n'),
    '\ufeffA\r\nb\r\n',
  ],
  [
    'wrong line numbers and counts',
    'x\ny\na\nb\nc\n',
    unified('@@ -40,1 +40,1 @@\n a\n-b\n+B\n c\n'),
    'x\ny\na\nB\nc\n',
  ],
  ['no numbers', 'a\nb\n', unified('@@ ... @@\n-b\n+B\n'), 'a\nB\n'],
  [
    'a fence and prose around it',
    'a\nb\nc\n',
    `Here:\n\`\`\`diff\n${unified(B)}\`\`\`\n- done\n`,
    'a\nB\nc\n',
  ],
  ['a line of spaces after it', 'a\nb\nc\n', `${unified(B)}   \n`, 'a\nB\nc\n'],
  ['a mail signature', 'a\nb\nc\n', `${unified(B)}-- \n2.39.5\n`, 'a\nB\nc\n'],
  ['a blank line that lost its space', 'a\n\nb\n', unified('@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n\n'), 'a\n\nB\n'],
  ['trailing spaces that the patch lacks', 'a  \nb\nc\n', unified(B), 'a  \nB\nc\n'],
  ['lines that look like headers', '-- x\n', unified('@@ -1 +1 @@\n--- x\n+++ y\n'), '++ y\n'],
  ['hunks out of order', 'a\nb\nc\n', unified('@@ -3 +3 @@\n-c\n+C\n@@ -1 +1 @@\n-a\n+A\n'), 'A\nb\nC\n'],
  ['lines added after a last line with no newline', 'a\r\nb', envelope('@@\n b\n+c\n'), 'a\r\nb\r\nc'],
  [
    'an anchor',
    'def f:\n  x\ndef g:\n  x\n',
    envelope('@@ def g:\n-  x\n+  y\n'),
    'def f:\n  x\ndef g:\n  y\n',
  ],
  ['the end of the file', 'x\ny\nx\n', envelope('@@\n-x\n+z\n*** End of File\n'), 'x\ny\nz\n'],
  ['a heredoc around it', 'a\n', `apply_patch <<'EOF'\n${envelope('-a\n+b\n')}EOF\n`, 'b\n'],
])('a patch is applied despite %s', (_, before, patch, after) => {
  expect(patched(before, patch).toString()).toBe(after)
})

test.each([
  ['is prose', 'please fix it', 'names no file'],
  ['lost a prefix in a hunk', unified('@@ -1,3 +1,3 @@\n-a\n+A\nb\n-c\n+C\n'), 'line 6 of the patch, "b"'],
  ['has changes and no @@ line', unified('-a\n+A\n'), 'should be an @@ line'],
  ['was cut off', '*** Begin Patch\n*** Update File: f\n-a\n+A', 'cut off'],
  ['is binary', 'diff --git a/f b/f\nGIT binary patch\n', 'git apply'],
  ['fits in two places', envelope('@@\n-b\n+B\n'), 'fits at lines 2, 4'],
  [
    'does not fit',
    unified('@@ -1 +1 @@\n-a\n+A\n@@ -3 +3 @@\n-nothing\n+x\n'),
    'hunk 2 of f (@@ -3 +3 @@) does not fit',
  ],
  ['removes one line twice', unified('@@ -1 +1 @@\n-a\n+A\n@@ -1 +1 @@\n-a\n+Z\n'), 'hunk 2'],
])('a patch that %s is refused with the cause', (_, patch, cause) => {
  expect(() => patched('a\nb\nc\nb\n', patch)).toThrow(cause)
})

test("names are read from git's headers, with spaces, quotes and dates", () => {
  const files = parsePatch(
    [
      'diff --git a/my file b/my file\nold mode 100644\nnew mode 100755',
      'diff --git a/old b/newer\nsimilarity index 100%\nrename from old\nrename to newer',
      'diff --git "a/caf\\303\\251" "b/caf\\303\\251"\nnew file mode 100644',
      'diff --git a/gone b/gone\ndeleted file mode 100644\n--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x',
      'diff --git c/n i/n\nnew file mode 100644\n--- /dev/null\n+++ i/n\n@@ -0,0 +1 @@\n+x',
      'diff --git b/r a/r\nnew file mode 100644\n--- /dev/null\n+++ a/r\n@@ -0,0 +1 @@\n+x',
      '--- x y\t2024-01-01 10:00:00\n+++ x y\t2024-01-02 10:00:00\n@@ -1 +1 @@\n-a\n+b',
    ].join('\n'),
  )
  expect(files).toMatchObject([
    { from: 'my file', to: 'my file', executable: true },
    { from: 'old', to: 'newer', relation: 'rename' },
    { from: null, to: 'café' },
    { from: 'gone', to: null },
    { from: null, to: 'n' },
    { from: null, to: 'r' },
    { from: 'x y', to: 'x y' },
  ])
})

const text = fc
  .tuple(
    fc.array(fc.constantFrom('a', 'b', '', ' a', 'é😀', '-- x', '++ x', '@@', '\\ x', '- ', '```')),
    fc.boolean(),
  )
  .map(([lines, isClosed]) => lines.join('\n') + (isClosed ? '\n' : ''))

test("another program's diff of any two texts turns the one into the other", async () => {
  const property = fc.property(text, text, fc.nat(3), (before, after, context) => {
    fc.pre(before !== after)
    expect(
      patched(before, createTwoFilesPatch('f', 'f', before, after, '', '', { context })).toString(),
    ).toBe(after)
  })
  await fc.assert(property, { seed: 1, numRuns: 2000 })
})

test('the same diff keeps the encoding, the BOM and the line ends of the file', async () => {
  const property = fc.property(
    text,
    text,
    fc.constantFrom('utf-8', 'utf-16le', 'utf-16be'),
    (old, fresh, encoding) => {
      fc.pre(old !== fresh)
      const [before, after] = [`top\n${old}`, `top\n${fresh}`]
      const saved = (some) => encode(some.replaceAll('\n', '\r\n'), { encoding, bom: true })
      expect(patched(saved(before), createTwoFilesPatch('f', 'f', before, after))).toEqual(saved(after))
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 500 })
})

test('diff -N creates and deletes by its date, and a file that is only emptied stays', () => {
  const [never, now] = ['1969-12-31 19:00:00.000000000 -0500', '2026-01-02 03:04:05.678901234 -0500']
  const parsed = (before, after, hunk) => parsePatch(`--- a/f\t${before}\n+++ b/f\t${after}\n${hunk}`)[0]
  expect(parsed(never, now, '@@ -0,0 +1 @@\n+a\n')).toMatchObject({ from: null, to: 'f' })
  expect(parsed(now, never, '@@ -1 +0,0 @@\n-a\n')).toMatchObject({ from: 'f', to: null })
  expect(parsed(now, now, '@@ -1 +0,0 @@\n-a\n')).toMatchObject({ from: 'f', to: 'f' })
  expect(parsed(never, never, B)).toMatchObject({ from: 'f', to: 'f' })
})
