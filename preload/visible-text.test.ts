import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { excerpt, plainText, splitUnseen } from './visible-text.ts'

test.each([
  ['an escape code', 'a\x1b[2Jb', 'a[ESC][2Jb'],
  ['a direction override', 'gpj.\u202eexe', 'gpj.[U+202E]exe'],
  ['zero-width characters', 'r\u200b\u200dm', 'r[U+200B U+200D]m'],
  ['a space that is no space to a shell', 'rm\u00a0x', 'rm[U+00A0]x'],
  ['a blank letter', 'a\u3164b', 'a[U+3164]b'],
  ['a tag character', 'a\u{e0041}', 'a[U+E0041]'],
  ['half a surrogate pair', 'a\ud83d', 'a[U+D83D]'],
  ['a line break', 'a\r\nb', 'a[\\r \\n]b'],
  ['a tower of accents', `e${'\u0301'.repeat(5)}`, `e${'\u0301'.repeat(4)}[U+0301]`],
])('%s is named', (_, text, shown) => {
  expect(plainText(text)).toBe(shown)
})

test.each(['café', 'cafe\u0301', '日本語', 'שלום', '❤️', '👩‍💻'])('%s is left as it is', (text) => {
  expect(plainText(text)).toBe(text)
})

test('a block keeps its line breaks and tabs, and still names a carriage return', () => {
  expect(splitUnseen('a\n\tb\rc', true)).toEqual(['a\n\tb', '\\r', 'c'])
})

test('an excerpt keeps both ends, splits no character and counts exactly what it leaves out', async () => {
  await fc.assert(
    fc.property(
      fc.string({ unit: 'binary', minLength: 30, maxLength: 80 }),
      fc.integer({ min: 8, max: 29 }),
      (text, limit) => {
        const { head, omitted, tail } = excerpt(text, limit)
        expect(head.length + omitted + tail.length).toBe(text.length)
        expect(head && text.startsWith(head) && tail && text.endsWith(tail)).toBe(true)
        expect(head.isWellFormed() && tail.isWellFormed()).toBe(true)
      },
    ),
    { seed: 1 },
  )
})
