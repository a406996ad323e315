import { execFileSync } from 'node:child_process'
import {
  chmodSync,
  chownSync,
  existsSync,
  linkSync,
  lstatSync,
  renameSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs'
import { expect, test } from 'vitest'
import { fileTools } from '../files.fixture.ts'

test('four edits of one file at once all land, small or large', async () => {
  const padding = 'padding\n'.repeat(100_000)
  const files = fileTools({ small: '<0>\n<1>\n<2>\n<3>\n', large: `${padding}<0>\n<1>\n<2>\n<3>\n` })
  for (const path of ['small', 'large']) {
    await Promise.all(
      [0, 1, 2, 3].map((n) => files.must('fs_edit', { path, old_text: `<${n}>`, new_text: `[${n}]` })),
    )
    expect(files.text(path).slice(-16)).toBe('[0]\n[1]\n[2]\n[3]\n')
  }
})

test('writes at once into one new folder all land', async () => {
  const files = fileTools()
  await Promise.all(
    ['a', 'b', 'c'].map((name) => files.must('fs_write', { path: `x/y/${name}`, content: name })),
  )
  expect(files.names()).toEqual(['x', 'x/y', 'x/y/a', 'x/y/b', 'x/y/c'])
})

test('a symlink stays a link, and both names of a hard link show the new text', async () => {
  const files = fileTools({ real: 'old', one: 'a longer old text' })
  symlinkSync('real', files.path('link'))
  symlinkSync('later', files.path('dangling'))
  linkSync(files.path('one'), files.path('two'))
  expect((await files.preview('fs_write', { path: 'one', content: 'new' }))[0].text).toContain('hard links')
  for (const path of ['link', 'dangling', 'one']) await files.must('fs_write', { path, content: 'new' })
  expect(lstatSync(files.path('link')).isSymbolicLink()).toBe(true)
  expect(['real', 'later', 'one', 'two'].map(files.text)).toEqual(['new', 'new', 'new', 'new'])
})

test('a change keeps the mode and the owner', async () => {
  const files = fileTools({ 'run.sh': 'a' })
  if (process.getuid() === 0) chownSync(files.path('run.sh'), 1234, 4321)
  chmodSync(files.path('run.sh'), 0o775)
  const { mode, uid, gid } = statSync(files.path('run.sh'))
  await files.must('fs_edit', { path: 'run.sh', old_text: 'a', new_text: 'b' })
  expect(statSync(files.path('run.sh'))).toMatchObject({ mode, uid, gid })
})

test('a change keeps extended attributes', async ({ skip }) => {
  const files = fileTools({ a: 'a' })
  const python = (code) =>
    execFileSync('python3', ['-c', `import os; ${code}`], { cwd: files.shop, stdio: 'pipe' }).toString()
  try {
    python("os.setxattr('a', 'user.tag', b'red')")
  } catch {
    skip('extended attributes cannot be set here')
  }
  await files.must('fs_write', { path: 'a', content: 'b' })
  expect(python("print(os.getxattr('a', 'user.tag').decode())")).toBe('red\n')
})

test('a write keeps the encoding and line ends of the file unless it is exact', async () => {
  const files = fileTools({ a: Buffer.from('\ufeffa\r\n', 'utf-16le') })
  expect((await files.must('fs_write', { path: 'a', content: 'b\nc\n' })).text).toContain(
    'keeping its utf-16le encoding and BOM and CRLF',
  )
  expect(files.bytes('a')).toEqual(Buffer.from('\ufeffb\r\nc\r\n', 'utf-16le'))
  await files.must('fs_write', { path: 'a', content: 'd\n', exact: true })
  expect(files.text('a')).toBe('d\n')
})

test.each([10, 2_000_000])(
  "the user's save between a read and a write survives, in a file of %i bytes",
  async (size) => {
    const files = fileTools({ a: 'x'.repeat(size) })
    await files.must('fs_read', { path: 'a' })
    files.save('a', 'the user typed this')
    expect((await files.call('fs_write', { path: 'a', content: 'agent' })).code).toBe('conflict')
    // An edit names the text that it replaces, so it is safe. It does not count as having read the rest.
    await files.must('fs_edit', { path: 'a', old_text: 'typed', new_text: 'wrote' })
    expect((await files.call('fs_write', { path: 'a', content: 'agent' })).code).toBe('conflict')
    expect(files.text('a')).toBe('the user wrote this')
    await files.must('fs_read', { path: 'a' })
    await files.must('fs_write', { path: 'a', content: 'agent' })
  },
)

test("a client's own changes, and a save that changes nothing, are no conflict", async () => {
  const files = fileTools({ a: 'one' })
  await files.must('fs_read', { path: 'a' })
  utimesSync(files.path('a'), 1, 1)
  await files.must('fs_edit', { path: 'a', old_text: 'one', new_text: 'two' })
  const { change_id } = await files.must('fs_write', { path: 'a', content: 'three' })
  await files.must('fs_undo', { change_id })
  await files.must('fs_write', { path: 'a', content: 'four' })
  expect(files.text('a')).toBe('four')
})

test('a request shows the diff, and a save after it was shown is a conflict', async () => {
  const files = fileTools({ a: 'one\r\ntwo\r\n' })
  const write = { path: 'a', content: 'one\n2\n' }
  expect(await files.preview('fs_write', write)).toEqual([
    { kind: 'diff', text: '--- ~/shop/a\n+++ ~/shop/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n' },
  ])
  files.save('a', 'saved meanwhile')
  expect((await files.call('fs_write', write)).code).toBe('conflict')
  expect(files.text('a')).toBe('saved meanwhile')
})

test('a request hides nothing behind a NUL, and says when it is cut or will fail', async () => {
  const files = fileTools({ a: 'a' })
  expect((await files.preview('fs_write', { path: 'b', content: 'echo hi\n\0' }))[0].text).toContain(
    '+echo hi',
  )
  expect(
    (await files.preview('fs_write', { path: 'b', content: 'line\n'.repeat(100_000) }))[0].text,
  ).toContain('too long')
  expect(await files.preview('fs_edit', { path: 'a', old_text: 'x', new_text: 'y' })).toMatchObject([
    { kind: 'warning' },
    { text: 'x' },
    { text: 'y' },
  ])
})

test('a change that fails leaves nothing behind', async () => {
  const files = fileTools({ a: 'a' })
  expect((await files.call('fs_write', { path: `new/${'n'.repeat(300)}`, content: '' })).code).toBe(
    'invalid_input',
  )
  expect((await files.call('fs_write', { path: 'a/b', content: '' })).code).toBe('not_found')
  expect((await files.call('fs_edit', { path: 'a', old_text: 'a', new_text: 'a' })).code).toBe(
    'invalid_input',
  )
  expect((await files.call('fs_write', { path: 'new/', content: '' })).code).toBe('invalid_input')
  expect(existsSync(files.path('new'))).toBe(false)
  expect([files.names(), files.pending()]).toEqual([['a'], []])
})

test('a write never makes an allowed folder again after the user has moved it', async () => {
  const files = fileTools({ a: 'old' })
  const move = () => renameSync(files.shop, `${files.shop}.old`)
  const late = await files.call('fs_write', { path: files.path('b'), content: 'new' }, { meanwhile: move })
  expect(late.code).not.toBe('ok')
  for (const name of ['a', 'src/deep/a'])
    expect(await files.call('fs_write', { path: files.path(name), content: 'new' })).toMatchObject({
      code: 'not_found',
      text: expect.stringContaining(`${files.shop} has been moved or removed`),
    })
  expect(existsSync(files.shop)).toBe(false)
})
