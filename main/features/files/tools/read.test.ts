import { execFileSync } from 'node:child_process'
import { symlinkSync, truncateSync } from 'node:fs'
import { expect, test } from 'vitest'
import { encode } from '../../../core/files/encoding.ts'
import { fileTools } from '../files.fixture.ts'

test('a page is numbered for reading, plain in its content, and says how to go on', async () => {
  const { must } = fileTools({ 'a.txt': 'one\r\ntwo\r\nthree', empty: '' })
  expect(await must('fs_read', { path: 'a.txt' })).toMatchObject({
    text: '1\tone\n2\ttwo\n3\tthree',
    content: 'one\r\ntwo\r\nthree',
  })
  expect(await must('fs_read', { path: 'a.txt', offset: 2, limit: 1 })).toMatchObject({
    text: '2\ttwo\n[The file goes on. Continue with offset 3.]',
    next_offset: 3,
  })
  expect((await must('fs_read', { path: 'a.txt', offset: -1 })).text).toBe('3\tthree')
  expect((await must('fs_read', { path: 'a.txt', offset: 9 })).text).toContain('ends after 3 lines')
  expect((await must('fs_read', { path: 'empty' })).text).toContain('is empty')
})

test.each(['utf-8', 'utf-16le', 'utf-16be'])(
  'one line of 5 MB in %s is read in bounded pages with no broken character',
  async (encoding) => {
    const line = `a${'😀'.repeat(1_300_000)}`
    const { must } = fileTools({ long: encode(`${line}\nend`, { encoding, bom: encoding !== 'utf-8' }) })
    const first = await must('fs_read', { path: 'long' })
    expect(first.content).toBe(line.slice(0, 31_999))
    expect(first.text).toContain('Continue with offset 1 and column 32000')
    // This page spans the end of the first chunk that is read.
    expect((await must('fs_read', { path: 'long', column: 520_000 })).content).toBe(
      line.slice(519_999, 551_999),
    )
    expect((await must('fs_read', { path: 'long', offset: 2 })).content).toBe('end')
  },
)

test('an image is an image, and a binary file is named as such', async () => {
  const png = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex')
  const { must } = fileTools({ picture: png, 'a.bin': '\x7fELF\0\0' })
  expect((await must('fs_read', { path: 'picture' })).result.content[0]).toEqual({
    type: 'image',
    mimeType: 'image/png',
    data: png.toString('base64'),
  })
  expect((await must('fs_read', { path: 'a.bin' })).text).toContain('a binary file of 6 bytes')
})

test('a pipe, a device and a 100 GB file are answered without being waited for or loaded', async () => {
  const files = fileTools({ huge: 'text\n'.repeat(10_000) })
  execFileSync('mkfifo', [files.path('pipe')])
  truncateSync(files.path('huge'), 100 * 2 ** 30)
  files.approves = true
  for (const path of ['pipe', '/dev/zero']) {
    expect((await files.call('fs_read', { path })).code).toBe('invalid_input')
    expect((await files.call('fs_write', { path, content: '' })).code).toBe('invalid_input')
    expect((await files.call('fs_search', { path, pattern: 'x' })).code).toBe('invalid_input')
  }
  expect((await files.call('fs_manage', { action: 'copy', path: 'pipe', to: 'b' })).code).toBe(
    'invalid_input',
  )
  expect((await files.must('fs_read', { path: 'huge', limit: 1 })).content).toBe('text\n')
  expect((await files.call('fs_edit', { path: 'huge', old_text: 'a', new_text: 'b' })).code).toBe('too_large')
  expect((await files.call('fs_search', { path: 'huge', pattern: 'a' })).code).toBe('too_large')
  expect((await files.call('fs_manage', { action: 'delete', path: 'huge' })).code).toBe('too_large')
})

test('paths are found as the user means them', async () => {
  const [nfc, nfd] = ['é'.normalize('NFC'), 'é'.normalize('NFD')]
  const files = fileTools({ 'my notes/a b.txt': 'spaces', [`caf${nfd}/${nfc}.txt`]: 'accents' })
  const read = async (path) => (await files.must('fs_read', { path })).content
  expect(await read('~/shop/my notes/a b.txt')).toBe('spaces')
  expect(await read(`${files.shop}//my notes/../my notes/a b.txt/`)).toBe('spaces')
  expect(await read(`caf${nfc}/${nfd}.txt`)).toBe('accents')
  await files.must('fs_write', { path: `caf${nfc}/${nfd}.txt`, content: 'one file' })
  expect(files.names(`caf${nfd}`)).toEqual([`${nfc}.txt`])
  expect((await files.must('fs_list', { path: 'my notes/' })).text).toBe('a b.txt (6 bytes)')
})

test('a name that only looks like the typed one is read, is spelled out in a listing, and is not written', async () => {
  const shot = 'Ada’s shots/9.52.38\u202fAM.txt'
  const files = fileTools({ [shot]: 'shot', 'a\u00a0b': '', 'a\u202fb': '', '../private/c\u00a0d': '' })
  expect((await files.must('fs_read', { path: "Ada's shots/9.52.38 AM.txt" })).content).toBe('shot')
  expect((await files.must('fs_list', { path: "Ada's shots" })).text).toBe('"9.52.38\\u202fAM.txt" (4 bytes)')
  await expect(files.must('fs_read', { path: 'a b' })).rejects.toThrow('does not exist')
  expect((await files.plan('fs_read', { path: '../private/c d' })).touches[0].path).toMatch(/c d$/)
  await files.must('fs_write', { path: 'Ada’s shots/9.52.38 AM.txt', content: 'another' })
  expect((await files.must('fs_read', { path: shot })).content).toBe('shot')
})

test('a change under a name that only looks right is told the exact name, unless that file is hidden', async () => {
  const files = fileTools({ '9.52.38\u202fAM.txt': 'shot', 'a\u00a0b/.env': 'secret' })
  const path = '9.52.38 AM.txt'
  const exact = /Use exactly ".*9\.52\.38\\u202fAM\.txt"/
  await expect(files.must('fs_edit', { path, old_text: 'shot', new_text: 'x' })).rejects.toThrow(exact)
  await expect(files.must('fs_manage', { action: 'move', path, to: 'a.txt' })).rejects.toThrow(exact)
  await expect(files.must('fs_manage', { action: 'delete', path: 'a b/.env' })).rejects.not.toThrow(
    'Use exactly',
  )
})

test('a relative path starts where a command does, also if a folder for reading is listed first', async () => {
  const files = fileTools({ a: 'shop', '../docs/a': 'docs' })
  files.folders.unshift(files.world.folder('docs', 'read'))
  expect((await files.must('fs_read', { path: 'a' })).content).toBe('shop')
})

test('bad arguments and missing files are named', async () => {
  const files = fileTools({ 'src/a': '' })
  symlinkSync('loop', files.path('loop'))
  expect(await files.call('fs_read', { filepath: 'a' })).toMatchObject({
    code: 'invalid_input',
    text: expect.stringMatching(/"filepath".*"path"/),
  })
  expect((await files.call('fs_read', { path: 'a\0b' })).code).toBe('invalid_input')
  expect(await files.call('fs_read', { path: 'no/such' })).toMatchObject({
    code: 'not_found',
    text: expect.stringContaining(files.path('no/such')),
  })
  expect((await files.call('fs_read', { path: 'src' })).text).toContain('is a folder')
  expect((await files.call('fs_read', { path: 'loop' })).text).toContain('loops')
})
