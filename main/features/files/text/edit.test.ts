import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { encode } from '../../../core/files/encoding.ts'
import { jobs } from './jobs.ts'

const edit = (content, oldText, newText, replaceAll = false) =>
  jobs.edit(Buffer.from(content), { oldText, newText, replaceAll }, 'a.txt').bytes

test.each([
  ['CRLF and a missing last newline', 'a\r\nb\r\nc', 'a\nb', 'a\nB', 'a\r\nB\r\nc'],
  ['CRLF for added lines', 'a\r\nb', 'b', 'b\nc\nd', 'a\r\nb\r\nc\r\nd'],
  ['mixed line ends', 'a\r\nb\nc\r\nd\n', 'a\nb\nc\nd', 'A\nb\nc\nD', 'A\r\nb\nc\r\nD\n'],
  ['LF when the client sends CRLF', 'a\nb\n', 'a\r\nb', 'a\r\nB', 'a\nB\n'],
  ['a BOM', '\ufeffa\n', 'a', 'b', '\ufeffb\n'],
  ['dollar signs as they are', 'a', 'a', "$& $1 $$ $'", "$& $1 $$ $'"],
  ['a character that shares half of itself with the new one', 'x😀y', '😀', '😁', 'x😁y'],
  ['no CR that the client removes on purpose', 'a\r\nb\r\n', 'a\r\nb\r\n', 'a\nb\n', 'a\nb\n'],
])('an edit keeps %s', (_, before, oldText, newText, after) => {
  expect(edit(before, oldText, newText).toString()).toBe(after)
})

test('in a Latin-1 file only the edited byte changes, and a character that it cannot hold is refused', () => {
  const file = Buffer.from('636166e90a783d310a', 'hex')
  expect(edit(file, 'x=1', 'x=2').toString('hex')).toBe('636166e90a783d320a')
  expect(() => edit(file, 'x=1', 'x=😀')).toThrow(/not UTF-8.*😀/)
})

test('text that occurs twice, even overlapping, is refused with its lines unless all are replaced', () => {
  expect(() => edit('x\ny\nx\n', 'x', 'z')).toThrow('2 times, at lines 1, 3')
  expect(() => edit('aaa', 'aa', 'b')).toThrow('2 times')
  expect(edit('x\r\ny\r\nx\r\n', 'x\n', 'z\nz\n', true).toString()).toBe('z\r\nz\r\ny\r\nz\r\nz\r\n')
})

test('an edit that does not match shows the nearest text', () => {
  const file = 'import a\n\nfunction total(items) {\n\treturn sum(items)\n}\n'
  expect(() => edit(file, 'function total(items) {\n  return sum(items)', '')).toThrow(
    'differs only in whitespace:\n3\tfunction total(items) {\n4\t\treturn sum(items)',
  )
  expect(() => edit(file, 'return summ(item)', '')).toThrow('The nearest text:\n4\t\treturn sum(items)')
  expect(() => edit(file, 'zzzz', '')).toThrow('Nothing in the file is like it')
})

test('a binary file, and an edit that would grow a file without bound, are refused', () => {
  expect(() => edit('a\0b', 'a', 'c')).toThrow('binary')
  expect(() => edit('a'.repeat(10_000), 'a', 'b'.repeat(10_000), true)).toThrow('beyond 16 MB')
})

test('in any encoding and with any line ends, every byte outside the edited lines stays', async () => {
  const line = fc.tuple(
    fc.string({ unit: fc.constantFrom('a', ' ', '\t', 'é', '$') }),
    fc.constantFrom('\n', '\r\n'),
  )
  const form = fc.constantFrom(
    { encoding: 'utf-8', bom: false },
    { encoding: 'utf-8', bom: true },
    { encoding: 'utf-16le', bom: true },
    { encoding: 'utf-16be', bom: true },
    { encoding: 'latin1', bom: false },
  )
  const property = fc.property(
    fc.array(line, { minLength: 1 }),
    fc.nat(),
    fc.nat(3),
    form,
    (lines, at, more, form) => {
      const first = at % lines.length
      const isEdited = (index) => index >= first && index <= first + more
      const file = (mark) =>
        encode(
          `é\n${lines.map(([text, end], index) => `<${index}>${isEdited(index) ? mark : ''}${text}${end}`).join('')}`,
          form,
        )
      const passage = (mark) =>
        lines.flatMap(([text], index) => (isEdited(index) ? `<${index}>${mark}${text}` : [])).join('\n')
      expect(edit(file(''), passage(''), passage('ü'))).toEqual(file('ü'))
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 500 })
})
