import { utimesSync } from 'node:fs'
import { expect, test } from 'vitest'
import { fileTools } from '../files.fixture.ts'
import { gatherText, isUnfinished } from '../tools/search-documents.ts'
import { docxOf, pdfOf, sample, samples, saying, zipOf } from './documents.fixture.ts'
import { Documents } from './documents.ts'

test('a search finds text in documents at a line that fs_read takes, and names what it skipped', async () => {
  const files = fileTools({
    ...samples('report.pdf', 'orders.xlsx', 'locked.pdf'),
    'long.Docx': docxOf(`<w:p><w:r><w:t>${'é '.repeat(900)}Quinces</w:t></w:r></w:p>`),
    'readme.doc': 'Quinces, in plain text',
    'scan.pdf': pdfOf('0 0 9 9 re f'),
    'a.zip': zipOf({ 'a.txt': 'Quinces' }),
    '.gitignore': 'ignored.pdf',
    'ignored.pdf': sample('report.pdf'),
  })
  const { matches, note, text } = await files.must('fs_search', { pattern: 'quince\\w', ignore_case: true })
  expect(matches.map(({ path }) => path)).toEqual(['long.Docx', 'orders.xlsx', 'readme.doc', 'report.pdf'])
  expect(text).toMatch(/^report.pdf:\d+:\[Page 2\] Quinces/m)
  for (const { path, line, text } of matches) {
    expect(text).toContain('Quinces')
    expect((await files.must('fs_read', { path, offset: line, limit: 1 })).content).toContain('Quinces')
  }
  expect(note).toMatch(
    /a.zip: It is an archive.*locked.pdf: It is a PDF that is encrypted.*scan.pdf: It is scanned/s,
  )
})

test("an archive that is named is searched member by member, and context stays in its match's member", async () => {
  const { must, call } = fileTools({
    bundle: zipOf({ a: 'one\nQuinces', b: 'other\n', 'c.pdf': pdfOf(saying('Quinces')) }),
  })
  const { matches, context } = await must('fs_search', { path: 'bundle', pattern: 'Quinces', context: 2 })
  const places = (rows) => rows.map(({ member, line }) => `${member}:${line}`)
  expect([places(matches), places(context)]).toEqual([
    ['a:2', 'c.pdf:2'],
    ['a:1', 'c.pdf:1'],
  ])
  expect((await call('fs_search', { path: 'bundle', pattern: '(' })).code).toBe('invalid_input')
})

test.each(['confined', 'full'])(
  'with %s access a hidden document is neither searched nor named',
  async (access) => {
    const files = fileTools({ 'taxes.pdf': pdfOf(saying('Quinces')) })
    files.access = access
    files.folders[0].hide.push('taxes.pdf')
    expect((await files.must('fs_search', { pattern: 'Quinces' })).text).not.toMatch(/taxes|Quinces/)
    expect((await files.call('fs_read', { path: 'taxes.pdf' })).code).toBe('denied')
  },
)

test('once text files match, a search reads only some documents, and the next one goes on', async () => {
  const names = Array.from({ length: 11 }, (_, index) => `${index}.xls`)
  const archives = Array.from({ length: 25 }, (_, index) => `0-${index}.zip`)
  const files = fileTools({
    'a.ts': 'Quinces',
    ...Object.fromEntries([...names, ...archives].map((name) => [name, '\0'])),
  })
  const search = () => files.must('fs_search', { pattern: 'Quinces' })
  const first = await search()
  expect(first.truncated).toBe(true)
  expect(first.note).toContain('\n9.xls: Its turn did not come')
  expect(first.note).toMatch(/ and \d+ more: It is an archive/)
  const second = await search()
  expect(second.truncated).toBe(false)
  expect(second.note).not.toContain('Its turn')
})

test('a document that waited goes first, also if the text of the others is no longer kept', async () => {
  const names = Array.from({ length: 11 }, (_, index) => `${index}.xls`)
  const files = fileTools({ 'a.ts': 'Quinces', ...Object.fromEntries(names.map((name) => [name, '\0'])) })
  await files.must('fs_search', { pattern: 'Quinces' })
  for (const name of names) files.save(name, '\0\0')
  const { note } = await files.must('fs_search', { pattern: 'Quinces' })
  expect(note).toMatch(/9\.xls.*: It is a binary file/)
})

test('a document that began just before the time was up waits for the next search', async () => {
  const files = fileTools(samples('report.pdf'))
  const gathered = await gatherText(
    { documents: new Documents(files.world) },
    [{ real: files.path('report.pdf'), path: 'report.pdf' }],
    { isNamed: false, hasMatches: false },
    { client: { id: 'client' }, signal: new AbortController().signal, deadline: Date.now() + 10 },
  )
  expect(isUnfinished(gathered)).toBe(true)
})

test('text that is kept is not given once its file is hidden', async () => {
  const files = fileTools({ 'taxes.pdf': pdfOf(saying('Quinces')) })
  expect((await files.must('fs_search', { pattern: 'Quinces' })).matches).toHaveLength(1)
  files.folders = [{ ...files.folders[0], hide: ['taxes.pdf'] }]
  expect((await files.must('fs_search', { pattern: 'Quinces' })).text).not.toMatch(/taxes|Quinces/)
  expect((await files.call('fs_read', { path: 'taxes.pdf' })).code).toBe('denied')
})

test('a document that has changed is read again, even with its old size and time', async () => {
  const files = fileTools({ 'a.pdf': pdfOf(saying('older')) })
  utimesSync(files.path('a.pdf'), 1, 1)
  expect((await files.must('fs_search', { pattern: 'newer' })).matches).toEqual([])
  files.save('a.pdf', pdfOf(saying('newer')))
  utimesSync(files.path('a.pdf'), 1, 1)
  expect((await files.must('fs_search', { pattern: 'newer' })).matches).toHaveLength(1)
})
