import { chmodSync, statSync, symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { fileTools } from '../files.fixture.ts'

const change = (name, from, to) =>
  `diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n-${from}\n+${to}\n`

test('one patch adds, updates, moves and deletes, and one undo takes it all back', async () => {
  const files = fileTools({ keep: 'a\n', 'old.sh': 'b\n', gone: 'c\n' })
  chmodSync(files.path('old.sh'), 0o750)
  const patch = [
    '*** Begin Patch',
    '*** Add File: src/new\n+hello',
    '*** Update File: keep\n@@\n-a\n+A',
    '*** Update File: old.sh\n*** Move to: bin/new.sh\n@@\n-b\n+B',
    '*** Delete File: gone',
    '*** Update File: keep\n@@\n A\n+again',
    '*** End Patch',
  ].join('\n')
  const { change_id } = await files.must('fs_patch', { patch, cwd: files.shop })
  expect(files.names()).toEqual(['bin', 'bin/new.sh', 'keep', 'src', 'src/new'])
  expect(['bin/new.sh', 'keep', 'src/new'].map(files.text)).toEqual(['B\n', 'A\nagain\n', 'hello\n'])
  expect(statSync(files.path('bin/new.sh')).mode & 0o777).toBe(0o750)
  await files.must('fs_undo', { change_id })
  expect(files.names().map((name) => [name, files.text(name)])).toEqual([
    ['gone', 'c\n'],
    ['keep', 'a\n'],
    ['old.sh', 'b\n'],
  ])
})

test('if the last hunk of three files does not fit, no file changes and the error names it', async () => {
  const files = fileTools({ a: '1\n', b: '2\n', c: '3\n' })
  const patch = change('a', 1, 'x') + change('b', 2, 'x') + change('c', 9, 'x')
  expect(await files.call('fs_patch', { patch })).toMatchObject({
    code: 'conflict',
    text: expect.stringContaining(`hunk 1 of ${files.path('c')} (@@ -1 +1 @@)`),
  })
  expect(files.names().map(files.text)).toEqual(['1\n', '2\n', '3\n'])
})

test("from a subfolder, a patch's paths may start there or at the repository's root", async () => {
  const files = fileTools({ '.git/HEAD': '', 'web/a': '1\n', top: '1\n' })
  await files.must('fs_patch', { patch: change('a', 1, 2), cwd: 'web' })
  await files.must('fs_patch', { patch: change('web/a', 2, 3) + change('top', 1, 3), cwd: 'web' })
  await files.must('fs_patch', { patch: '--- /dev/null\n+++ b/web/new\n@@ -0,0 +1 @@\n+3\n', cwd: 'web' })
  expect(['web/a', 'top', 'web/new'].map(files.text)).toEqual(['3\n', '3\n', '3\n'])
})

test.each([
  ['a.orig', 'a'],
  ['a', 'a.new'],
  ['old/a', 'new/a'],
])('a diff from %s to %s changes the file that exists', async (from, to) => {
  const files = fileTools({ a: '1\n' })
  await files.must('fs_patch', { patch: `--- ${from}\n+++ ${to}\n@@ -1 +1 @@\n-1\n+2\n` })
  expect([files.names(), files.text('a')]).toEqual([['a'], '2\n'])
})

test.each([
  ['changes nothing', change('a', 1, 1), 'invalid_input'],
  ['names a missing file', change('b', 1, 2), 'not_found'],
  ['creates a file that exists', '--- /dev/null\n+++ b/a\n@@ -0,0 +1 @@\n+x\n', 'conflict'],
  [
    'deletes a file with lines that it does not show',
    '--- a/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-1\n',
    'conflict',
  ],
  ['deletes a symlink', '*** Delete File: link', 'invalid_input'],
  ['leaves the allowed folder', change('a', 1, 2) + change('../outside', 1, 2), 'approval_pending'],
  ['renames a hidden file', '*** Update File: .env\n*** Move to: shown', 'denied'],
  ['copies a hidden file', 'diff --git a/.env b/shown\ncopy from .env\ncopy to shown\n', 'denied'],
  ['needs one name as a file and a folder', '*** Add File: n\n+1\n*** Add File: n/m\n+1', 'conflict'],
])('a patch that %s is no success, and changes nothing', async (_, patch, code) => {
  const files = fileTools({ a: '1\n2\n', '.env': 'secret' })
  symlinkSync('a', files.path('link'))
  expect((await files.call('fs_patch', { patch })).code).toBe(code)
  expect([files.names(), files.text('a')]).toEqual([['.env', 'a', 'link'], '1\n2\n'])
})
