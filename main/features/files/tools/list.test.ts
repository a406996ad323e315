import { symlinkSync } from 'node:fs'
import { expect, test } from 'vitest'
import { fileTools } from '../files.fixture.ts'

const PROJECT = {
  '.git/HEAD': 'needle',
  '.gitignore': '\ufeffdist/\r\n*.log\r\n',
  '.env': 'needle',
  'node_modules/x/a.ts': 'needle',
  'dist/a.ts': 'needle',
  'src/a.ts': 'one\r\nneedle\r\nthree\r\n',
  'src/.gitignore': '!kept.log\ngenerated.ts',
  'src/generated.ts': 'needle',
  'src/kept.log': 'NEEDLE (1)',
  'src/debug.log': 'needle',
}

test('a listing leaves out ignored files unless asked, and hidden ones always', async () => {
  const files = fileTools(PROJECT)
  const list = async (args) => (await files.must('fs_list', args)).entries.map(({ name }) => name)
  expect(await list({})).toEqual(['.gitignore', 'src'])
  expect(await list({ path: 'src' })).toEqual(['.gitignore', 'a.ts', 'kept.log'])
  expect(await list({ glob: '*.ts' })).toEqual(['src/a.ts'])
  expect(await list({ glob: './src/*.ts' })).toEqual(['src/a.ts'])
  expect(await list({ path: 'dist' })).toEqual(['a.ts'])
  expect(await list({ include_ignored: true })).toEqual(['.git', '.gitignore', 'dist', 'node_modules', 'src'])
})

test('a listing is bounded, follows no symlink, and lets no name pass for two', async () => {
  const files = fileTools({ '../outside/secret': '', 'a\nb': '' })
  symlinkSync('../outside', files.path('link'))
  expect((await files.must('fs_list', { depth: 5 })).text).toBe('"a\\nb" (0 bytes)\nlink -> ../outside')
  for (let n = 0; n < 600; n++) files.save(`many/${n}`, '')
  const { entries, truncated, text } = await files.must('fs_list', { path: 'many' })
  expect([entries.length, truncated]).toEqual([500, true])
  expect(text).toContain('There is more')
})

test.each(['confined', 'full'])(
  'a search with %s access leaves out ignored files unless asked, and hidden ones always',
  async (access) => {
    const files = fileTools(PROJECT)
    files.access = access
    const search = async (args) =>
      (await files.must('fs_search', { pattern: 'needle', ...args })).matches.map(({ path }) => path)
    expect((await files.must('fs_search', { pattern: '^needle$', context: 1 })).text).toBe(
      'src/a.ts-1-one\nsrc/a.ts:2:needle\nsrc/a.ts-3-three',
    )
    expect(await search({ glob: '*.ts' })).toEqual(['src/a.ts'])
    expect(await search({ glob: './src/a.*' })).toEqual(['src/a.ts'])
    expect(await search({ pattern: 'needle (', literal: true, ignore_case: true })).toEqual(['src/kept.log'])
    expect(await search({ path: 'src/debug.log' })).toEqual([files.path('src/debug.log')])
    files.save('src/.env', 'needle')
    files.save('.env\nx/a', 'needle')
    expect(await search({ include_ignored: true })).toEqual([
      '.git/HEAD',
      'dist/a.ts',
      'node_modules/x/a.ts',
      'src/a.ts',
      'src/debug.log',
      'src/generated.ts',
    ])
  },
)

test('a search is bounded, and takes a pattern only as a pattern', async () => {
  const files = fileTools({
    many: 'hit\n'.repeat(100_000),
    long: `${'a'.repeat(5_000_000)}!`,
    flags: '--pre=sh',
    '../outside/a': 'secret',
  })
  symlinkSync('../outside', files.path('link'))
  const many = await files.must('fs_search', { pattern: 'hit' })
  expect([many.matches.length, many.truncated]).toEqual([200, true])
  expect((await files.must('fs_search', { pattern: '(a+)+!' })).text.length).toBeLessThan(500)
  expect((await files.must('fs_search', { pattern: '--pre=sh' })).text).toBe('flags:1:--pre=sh')
  expect((await files.must('fs_search', { pattern: 'secret' })).matches).toEqual([])
  for (const args of [{ pattern: '(' }, { pattern: '(a{1000}){1000}{1000}' }, { pattern: 'a', glob: '[' }]) {
    expect((await files.call('fs_search', args)).code).toBe('invalid_input')
  }
  files.save('a.bin', '\0hit')
  expect((await files.must('fs_search', { pattern: 'hit', path: 'a.bin' })).text).toContain(
    'binary file, and it matches',
  )
  files.approves = true
  expect((await files.must('fs_search', { pattern: 'secret', path: 'link' })).text).toBe('a:1:secret')
})
