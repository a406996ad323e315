import { expect, test } from 'vitest'
import { coloured, hunksIn, sideBySide } from './hunks.ts'

const DIFF =
  '--- a.ts\n+++ a.ts\n@@ -1,4 +1,4 @@\n /* one\n-two */ let a\n-gone\n+2 */ const a\n same\n+++ more\n'

test('a diff keeps every line when it is coloured, and a comment spans lines', () => {
  const [{ range, lines }] = hunksIn(DIFF)
  expect(range).toEqual({ before: [1, 4], after: [1, 4] })
  const all = coloured(lines, 'src/a.ts')
  expect(all.map(({ tokens }) => tokens.map(({ text }) => text).join(''))).toEqual(
    lines.map(({ text }) => text),
  )
  expect(all[3].tokens).toContainEqual({ text: '2 */', kind: 'hljs-comment' })
  expect(all[3].tokens).toContainEqual({ text: 'const', kind: 'hljs-keyword' })
})

test('side by side, a removed line faces the line that replaced it', () => {
  expect(sideBySide(hunksIn(DIFF)[0].lines).map((pair) => pair.map((line) => line?.text))).toEqual([
    ['/* one', '/* one'],
    ['two */ let a', '2 */ const a'],
    ['gone', undefined],
    ['same', 'same'],
    [undefined, '++ more'],
  ])
})
